"""A short training run that never sees a negation, and what becomes of negated dates with and without the guard."""

import argparse
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

from measuring import print_table

from gpt_decoder import DateTranslator
from gpt_decoder.dates.judge import DateResult, Options, judge
from gpt_decoder.dates.lexicon.names import fold
from gpt_decoder.dates.synthetic.generator import draw_example
from gpt_decoder.dates.train import train_dates
from gpt_decoder.training.presets import DATES

NEGATIONS = r"\b(pas|non|jamais|not|no|nicht|nao|niet)\b"
OPTIONS = Options("DMY", partial=True)
TEXTS = 1000


def negated_bounds() -> dict[str, str]:
    """Generated texts with a negation and an open end, and the date that each one means."""
    random, found = Random("negations"), dict[str, str]()
    while len(found) < TEXTS:
        text, transcript = draw_example(random)
        iso = judge(transcript, 1.0, OPTIONS).iso
        is_negated = re.search(
            rf"{NEGATIONS}(?! (ano|dia|seculo|minimo|maximo|verao|outono|inverno|\W*\d))", fold(text)
        )
        if iso and ".." in iso and iso[0] != "{" and is_negated:
            found[text] = iso
    return found


def outcome(result: DateResult, iso: str) -> str:
    return "Refused" if not result.iso else "Right" if result.iso == iso else "Wrong"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("base", help="a date model that was never taught negated bounds")
    parser.add_argument("output", type=Path, help="the folder of the short run")
    parser.add_argument("--steps", type=int, default=200)
    options = parser.parse_args()
    schedule = replace(DATES, steps=options.steps, learning_rate=1e-3)
    train_dates(options.output, schedule, base=options.base, without=NEGATIONS)

    translator, meant = DateTranslator.from_pretrained(options.output), negated_bounds()
    table = []
    for threshold in (translator.threshold, 0.0):
        translator.threshold = threshold
        readings = [reading for chunk in translator.read(list(meant)) for reading in chunk]
        confident = [each if each.confidence >= threshold else None for each in readings]
        alone = [judge(each.transcript, 1.0, OPTIONS) if each else DateResult("unsure") for each in confident]
        for name, results in {"no": alone, "yes": [each.judged(OPTIONS) for each in readings]}.items():
            counts = Counter(map(outcome, results, meant.values()))
            table.append([threshold, name, *(counts[each] for each in ("Right", "Refused", "Wrong"))])
        print(
            *(text for text, each in zip(meant, results, strict=True) if outcome(each, meant[text]) == "Wrong"),
            sep="\n",
        )
    print_table(["Threshold", "Guard", "Right", "Refused", "Wrong"], table)
