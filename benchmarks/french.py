"""Each chat model on French questions that a twelve-year-old would get right: its score, its size and its speed."""

import argparse
import re
import tomllib
from pathlib import Path

from measuring import GRANITE, SMOLLM2, SMOLLM3, downloaded, machine, print_table, seconds_of

from gpt_decoder import Engine, Sampling
from gpt_decoder.chat.catalog import profile
from gpt_decoder.model.checkpoint import weight_files

QUESTIONS = tomllib.loads(Path(__file__).with_name("french_questions.toml").read_text(encoding="utf-8"))
ENGLISH = re.compile(r"\b(the|is|are|of|and|you|was)\b", re.IGNORECASE)
NO_THINKING = {"enable_thinking": False}


def row(contestant: str) -> list[str]:
    """As the French page asks, but greedy."""
    name, _, weights = contestant.partition(":")
    engine, system = Engine.from_pretrained(name, weights or "int8", draft="off"), profile(name).system_prompt.get("fr")
    prompts = [
        [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": each}]
        for each in QUESTIONS
    ]
    replies = engine.generate_many(
        prompts, Sampling(temperature=0, max_new_tokens=32), chat_template_kwargs=NO_THINKING
    )
    right = sum(
        bool(re.search(pattern, done.text, re.IGNORECASE))
        for pattern, done in zip(QUESTIONS.values(), replies, strict=True)
    )
    seconds = seconds_of(lambda: engine.generate("Il", Sampling(temperature=0, min_new_tokens=48, max_new_tokens=48)))
    return [
        f"{Path(name).name}, {engine.backend.weights}",
        f"{right} ({right / len(QUESTIONS):.0%})",
        str(sum(bool(ENGLISH.search(done.text)) for done in replies)),
        f"{sum(file.stat().st_size for file in weight_files(downloaded(name).folder)) / 1e9:.2f}",
        f"{engine.backend.decoder.nbytes / 1e9:.2f}",
        f"{48 / seconds:.0f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="*", default=[SMOLLM2, GRANITE, SMOLLM3, f"{SMOLLM3}:int4"], metavar="NAME[:WEIGHTS]"
    )
    print(machine())
    print_table(
        [
            "Model",
            f"Right of {len(QUESTIONS)}",
            "Replies in English",
            "Download (GB)",
            "Weights in memory (GB)",
            "Tokens/s",
        ],
        map(row, parser.parse_args().models),
    )
