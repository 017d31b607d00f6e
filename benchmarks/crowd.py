"""Thirty visitors at once against the real app, and the speed of a reply in a browser."""

import argparse
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from measuring import SMOLLM2, in_turns, machine, print_table, ratio, seconds_of, spread
from playwright.sync_api import sync_playwright
from visitors import Answer, App, running_app

from gpt_decoder import Engine, Sampling
from gpt_decoder.chat.catalog import GRANITE, profile
from gpt_decoder.chat.replies import fit_conversation
from gpt_decoder.decoding.records import Step
from gpt_decoder.ui.limits import CHAT_CONTEXT_TOKENS

TOPICS = ("bees", "volcanoes", "chess", "the Moon", "bread", "trains", "rivers", "music", "glass", "sleep")
MESSAGES = [
    shape.format(topic)
    for shape, topic in product(("Tell me about {}.", "Write a story about {}.", "Teach a child about {}."), TOPICS)
]
CHAT = {"seed": "1", "max_new_tokens": 128}
STORY = "Now a new task. Write a very long story about a dragon, in ten chapters, starting with “Once upon a time”."
EARLIER_REPLY = (
    "Here is what matters **most**:\n\n1. Begin with what you can see.\n2. Count it, and write the number down.\n\n"
    "```python\ndef count(things):\n    return len(things)\n```\n\nThen try again the next day, and compare."
)
STORE = "(all) => Object.entries(all).map(([key, value]) => localStorage['gpt-decoder:' + key] = JSON.stringify(value))"
# Sends the message, and times the reply from its first piece on the page to the frame that shows its last.
WATCH_REPLY = """() => new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(document.querySelector("#talk").innerText)), 60_000);
    const list = document.querySelector("#exchanges"), index = list.children.length;
    let first;
    new MutationObserver(() => {
        const tokens = parseInt(list.children[index]?.querySelector(".figures")?.textContent);
        if (tokens) first ??= { tokens, time: performance.now() };
        if (!tokens || !list.querySelector("[data-action=retry]")) return;
        requestAnimationFrame(() => resolve(1000 * (tokens - first.tokens) / (performance.now() - first.time)));
    }).observe(list, { subtree: true, childList: true, characterData: true });
    document.querySelector("[data-action=send]").click();
})"""


def at_once(visits: list[Callable[[], Answer]]) -> tuple[list[Answer], float]:
    with ThreadPoolExecutor(len(visits)) as pool:
        start = time.perf_counter()
        return list(pool.map(lambda visit: visit(), visits)), time.perf_counter() - start


def content(answer: Answer) -> object:
    """Without the speeds, which differ from run to run."""
    value = answer.data and answer.data[0]
    return [column["text"] for column in value.values()] if isinstance(value, dict) and "greedy" in value else value


def crowd(title: str, visits: list[Callable[[], Answer]], engine: Engine) -> list[object]:
    together, seconds = at_once(visits)
    alone = [visit() for visit in visits]
    errors = sum(answer.error is not None for answer in together + alone)
    strays = sum(content(one) != content(other) for one, other in zip(together, alone, strict=True))
    replies = [answer for answer in together if isinstance(content(answer), str)]
    median, worst = np.percentile([answer.first_text_seconds for answer in replies], [50, 95])
    throughput = ""
    if len(replies) == len(visits):
        tokens, lone_seconds = (
            sum(len(engine.tokenizer.encode(content(each))) for each in replies),
            sum(each.seconds for each in alone),
        )
        throughput = f"{tokens / seconds:.0f} against {tokens / lone_seconds:.0f}: {lone_seconds / seconds:.2f}"
    return [title, errors, strays, f"{median:.2f}", f"{worst:.2f}", throughput]


def beside_long_jobs(app: App) -> None:
    rows = "date\n" + "".join(f"{day} mars {year}\n" for year in range(1200, 2100) for day in range(1, 29))
    jobs = [
        partial(app.convert, "long.csv", rows.encode()),
        partial(app.call, "compare", "Once upon a time", num_beams=8, max_new_tokens=128),
        partial(app.study, "cache", "The river runs past the old mill. " * 10, SMOLLM2),
    ]
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(job) for job in jobs]
        time.sleep(2)
        date, chat = app.call("translate_date", "le 3 mars 2021"), app.call("chat", MESSAGES[0], max_new_tokens=32)
        unfinished = sum(not job.done() for job in running)
    assert not any(each.error for each in (date, chat, *(job.result() for job in running)))
    print(
        f"\nBeside a file, 8 beams and a run with no cache ({unfinished} still running): a date in "
        f"{date.seconds:.2f} s; a first token in {chat.first_text_seconds:.2f} s, and 32 in {chat.seconds:.1f} s."
    )


def browser_speed(app: App, engine: Engine, model: str, exchanges: int, rounds: int) -> list[object]:
    """The same reply from the engine and in the page, after so many questions and answers."""
    known, questions = profile(model), MESSAGES[:exchanges]
    conversation = {"exchanges": [{"question": each, "reply": {"text": EARLIER_REPLY}} for each in questions]}
    stored = {"conversation.long": conversation, "chat.open": "long", "chat.seed": "1", "chat.message": STORY}
    texts = [*(text for question in questions for text in (question, EARLIER_REPLY)), STORY]
    messages = [{"role": "system", "content": known.system_prompt["en"]}] if known.system_prompt else []
    messages += [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]
    sampling = Sampling(temperature=known.temperature, top_p=known.top_p, seed=1)
    prompt, _ = fit_conversation(engine, messages, CHAT_CONTEXT_TOKENS - sampling.max_new_tokens)
    steps: list[Step] = []

    def in_engine() -> float:
        stream = engine.stream(prompt, sampling)
        steps[:] = [next(stream)]
        seconds = seconds_of(lambda: steps.extend(stream))
        return (len(steps) - 1) / seconds

    def in_browser() -> float:
        page = browser.new_page(locale="en")
        page.goto(f"{app.url}/robots.txt")  # the page's own address, before its scripts have read the storage
        page.evaluate(STORE, stored)
        page.goto(app.url)
        page.wait_for_selector("#about .hint")
        page.wait_for_function(f"document.querySelectorAll('.markdown').length === {exchanges}")
        time.sleep(1)
        speed = page.evaluate(WATCH_REPLY)
        assert page.locator(".figures").last.inner_text().startswith(f"{len(steps)} tokens"), "The replies differ."
        page.close()
        return speed

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        made, shown = in_turns({"engine": in_engine, "browser": in_browser}, rounds).values()
    return [2 * exchanges, len(steps), spread(shown, 1), spread(made, 1), f"{ratio(shown, made):.2f}"]


def crowds(app: App, engine: Engine) -> None:
    app.call("compare", "This loads GPT-2", max_new_tokens=1)
    chats = [partial(app.call, "chat", message, **CHAT) for message in MESSAGES]
    mixed = [partial(app.call, "chat", f"Why do people like {topic}?", **CHAT) for topic in TOPICS]
    mixed += [partial(app.call, "compare", f"The best thing about {topic} is") for topic in TOPICS]
    mixed += [partial(app.call, "translate_date", f"le {day} mars 2021") for day in range(2, 12)]
    print_table(
        [
            "Thirty visitors",
            "Errors",
            "Answers unlike the lone one",
            "First token, median (s)",
            "95th percentile",
            "Tokens/s, against a lone visitor's",
        ],
        (crowd(title, visits, engine) for title, visits in (("All chatting", chats), ("Over the three tabs", mixed))),
    )
    beside_long_jobs(app)
    print(f"The app's memory peaked at {app.memory('VmHWM'):,} MB.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["browser", "crowd"])
    parser.add_argument("--model", default=GRANITE)
    parser.add_argument("--rounds", type=int, default=5, help="of the browser's speed")
    arguments = parser.parse_args()
    print(f"{machine()}, {arguments.model}")
    with running_app(arguments.model) as app:
        engine = Engine.from_pretrained(arguments.model)
        if arguments.only != "crowd":
            print_table(
                ["Earlier messages", "Tokens", "Tokens/s in Chromium", "From the engine", "Ratio"],
                (browser_speed(app, engine, arguments.model, exchanges, arguments.rounds) for exchanges in (0, 25)),
            )
        if arguments.only != "browser":
            crowds(app, engine)
