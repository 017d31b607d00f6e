"""After Holtzman et al. (2020), "The Curious Case of Neural Text Degeneration": GPT-2 small continues Wikipedia."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from measuring import GPT2, print_table

from gpt_decoder import Engine, Sampling
from gpt_decoder.decoding import metrics
from gpt_decoder.text.completion import Completion

PROMPT_TOKENS, NEW_TOKENS = 40, 160
STRATEGIES: dict[str, dict[str, Any]] = {
    "Greedy": {"temperature": 0},
    "Beam search, 4": {"num_beams": 4},
    "Pure sampling": {},
    "Temperature 0.9": {"temperature": 0.9},
    "Top-k 40": {"top_k": 40},
    "Top-p 0.95": {"top_p": 0.95},
}


def untokenized(line: str) -> str:
    """WikiText puts spaces around punctuation, which would make the human text look far less likely."""
    line = re.sub(r" @(.)@ ", r"\1", line.strip())
    return re.sub(r'" (.*?) "', r'"\1"', re.sub(r" ([,.;:!?%)]|'s)|(\() ", r"\1\2", line))


def ends_in_a_loop(token_ids: list[int]) -> bool:
    """Whether it ends with one phrase, of two tokens or more, three times over."""
    return any(token_ids[-3 * size :] == token_ids[-size:] * 3 for size in range(2, len(token_ids) // 3 + 1))


def row(name: str, texts: list[Completion]) -> list[str]:
    return [
        name,
        f"{metrics.perplexity([logprob for done in texts for logprob in done.logprobs]):.1f}",
        f"{np.mean([ends_in_a_loop(done.token_ids) for done in texts]):.0%}",
        f"{np.mean([metrics.repetition(done.token_ids) for done in texts]):.1%}",
    ]


def rows(text: str, count: int) -> Iterator[list[str]]:
    engine, length = Engine.from_pretrained(GPT2), PROMPT_TOKENS + NEW_TOKENS
    paragraphs = [engine.tokenizer.encode(untokenized(line))[:length] for line in text.splitlines()]
    paragraphs = [paragraph for paragraph in paragraphs if len(paragraph) == length]
    paragraphs = paragraphs[:: len(paragraphs) // count][:count]

    yield row("Human", [engine.score(each[:PROMPT_TOKENS], [each[PROMPT_TOKENS:]])[0] for each in paragraphs])
    for name, settings in STRATEGIES.items():
        samplings = [Sampling(max_new_tokens=NEW_TOKENS, seed=seed, **settings) for seed in range(len(paragraphs))]
        yield row(name, engine.generate_many([each[:PROMPT_TOKENS] for each in paragraphs], samplings))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="wiki.test.raw")
    parser.add_argument("--prompts", type=int, default=48)
    options = parser.parse_args()
    print_table(
        ["Text", "Perplexity", "Ends in a loop", "Repeated 4-grams"],
        rows(options.text.read_text("utf-8"), options.prompts),
    )
