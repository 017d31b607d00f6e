"""Thirty visitors at once against the real app, and the speed of a reply in a browser."""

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

TOPICS = ("bees", "volcanoes", "chess", "the Moon", "bread", "trains", "rivers", "music", "glass", "sleep")
MESSAGES = [
    shape.format(topic)
    for shape, topic in product(("Tell me about {}.", "Write a story about {}.", "Teach a child about {}."), TOPICS)
]
CHAT = {"seed": "1", "max_new_tokens": 128}
# Sends the message, and times the reply from its first piece on the page to its last.
WATCH_REPLY = """() => new Promise((resolve) => {
    const box = document.querySelector("#conversation");
    let first;
    new MutationObserver(() => {
        const now = { tokens: Number(box.textContent.match(/(\\d+) tokens? ·/)?.[1]), time: performance.now() };
        if (now.tokens) first ??= now;
        if (!box.textContent.includes("length limit")) return;
        resolve(1000 * (now.tokens - first.tokens) / (now.time - first.time));
    }).observe(box, { subtree: true, childList: true, characterData: true });
    [...document.querySelectorAll("button")].find((button) => button.textContent.trim() === "Send").click();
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
        partial(app.call, "on_measure", "The river runs past the old mill. " * 10, SMOLLM2, "en"),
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


def browser_speed(app: App, engine: Engine) -> None:
    message = "Write a very long story about a dragon."
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()

        def in_browser() -> float:
            page.goto(app.url)
            page.get_by_text("More settings").first.click()
            page.get_by_role("textbox", name="Seed").fill("1")
            page.locator("#message textarea").fill(message)
            time.sleep(1)
            speed = page.evaluate(WATCH_REPLY)
            page.goto("about:blank")
            return speed

        def in_engine() -> float:
            stream = engine.stream([{"role": "user", "content": message}], Sampling(temperature=0.7, top_p=0.9, seed=1))
            next(stream)
            steps: list[object] = []
            seconds = seconds_of(lambda: steps.extend(stream))
            assert len(steps) == 255, "The page is watched until the length limit, so the reply must reach it."
            return len(steps) / seconds

        made, shown = in_turns({"engine": in_engine, "browser": in_browser}, rounds=5).values()
    print(f"\nTokens/s in Chromium: {spread(shown)}; from the engine: {spread(made)}; ratio {ratio(shown, made):.2f}.")


if __name__ == "__main__":
    print(machine())
    with running_app() as app:
        engine = Engine.from_pretrained(SMOLLM2)
        browser_speed(app, engine)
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
            (
                crowd(title, visits, engine)
                for title, visits in (("All chatting", chats), ("Over the three tabs", mixed))
            ),
        )
        beside_long_jobs(app)
