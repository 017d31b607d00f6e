"""What drafts gain on real requests, greedy, beside llama.cpp with the same draft model."""

import argparse
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import httpx2
from measuring import SMOLLM2, SMOLLM2_LARGE, machine, print_table
from servers import gguf_file, llama_server

from gpt_decoder import Engine, Sampling
from gpt_decoder.kernels.team import thread_count

NOTE = (
    "Dear Ms Okafor, thank you for you're message of 4 May. The replacement pump was shiped this morning and "
    "should arive by Friday. Please keep the old one, since our driver will collect it next week."
)
CODE = "def average(xs):\n    total = 0\n    for x in xs:\n        total += x\n    return total / len(xs)"
RULES = (
    "Visitors must sign in at the front desk. Bicycles may be left in the courtyard between eight in the morning and "
    "six in the evening, provided that they are locked to the rack. Dogs are not allowed."
)
REQUESTS = {  # model-written
    "Editing or quoting": [
        f"Correct the spelling mistakes in this message:\n\n{NOTE}",
        f"Rename xs to values in this function:\n\n```python\n{CODE}\n```",
        f"{RULES}\n\nQuote the sentence that is about bicycles.",
    ],
    "Open chat": [
        "Why do leaves change colour in autumn?",
        "Suggest something to cook tonight with eggs and rice.",
        "What should I see during a weekend in Lisbon?",
    ],
}
NEW_TOKENS = 56
Speed = Callable[[list[int]], tuple[int, float]]  # the tokens after the first, and the seconds that they took


def ours(engine: Engine, prompt: list[int]) -> tuple[int, float]:
    run = engine.new_run(prompt, Sampling(temperature=0, max_new_tokens=NEW_TOKENS))
    tokens = len(list(run.stream())) - 1
    return tokens, tokens / run.tokens_per_second


def theirs(url: str, prompt: list[int]) -> tuple[int, float]:
    asked = {"prompt": prompt, "n_predict": NEW_TOKENS, "temperature": 0}
    timings = httpx2.post(f"{url}/completion", json=asked, timeout=600).json()["timings"]
    return timings["predicted_n"] - 1, timings["predicted_ms"] / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMOLLM2_LARGE)
    parser.add_argument("--draft", default=SMOLLM2, help="or none")
    parser.add_argument("--peer-drafts", type=int, nargs="*", default=[3, 7], help="llama.cpp's longest drafts, if any")
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    engine = Engine.from_pretrained(options.model, draft="off")
    print(f"{options.model} on {machine()}; {thread_count()} threads.")
    with ExitStack() as servers:
        speeds: dict[str, Speed] = {
            "No draft": partial(ours, engine),
            "Lookup": partial(ours, engine.with_cache("float", draft="lookup")),
        }
        if options.draft != "none":
            speeds["Draft model"] = partial(ours, engine.with_cache("float", draft=options.draft))
            for most in options.peer_drafts:
                drafting = (
                    "--spec-type",
                    "draft-simple",
                    "--model-draft",
                    gguf_file(options.draft),
                    "--spec-draft-n-max",
                    most,
                )
                url, _ = servers.enter_context(
                    llama_server(options.model, "--ctx-size", 512, "--parallel", 1, *drafting)
                )
                speeds[f"llama.cpp, drafts of up to {most}"] = partial(theirs, url)

        def row(title: str) -> list[str]:
            prompts = [engine.encode([{"role": "user", "content": text}]) for text in REQUESTS[title]]
            turns = [[speed(prompt) for speed in speeds.values()] for prompt in prompts * options.rounds]
            rates = [
                sum(count for count, _ in each) / sum(seconds for _, seconds in each)
                for each in zip(*turns, strict=True)
            ]
            return [title, *(f"{rate:.1f} (× {rate / rates[0]:.2f})" for rate in rates)]

        print_table(["Tokens per second", *speeds], map(row, REQUESTS))


if __name__ == "__main__":
    main()
