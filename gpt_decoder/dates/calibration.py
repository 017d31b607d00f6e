"""Choosing the confidence below which a date is "unsure"."""

from collections.abc import Iterable
from random import Random

from .guard.check import check
from .judge import Options, judge
from .synthetic.generator import draw_example
from .translator import DateTranslator

OPTIONS = Options("DMY", partial=True)
EXAMPLES = 20_000
TOLERATED = 0.001  # the share of accepted dates that may be wrong
LOWEST = 0.5  # a transcript less likely than all the others together is never accepted


def lowest_safe_threshold(answers: Iterable[tuple[float, bool]]) -> float:
    """answers: the confidence of each date given, and whether it was right."""
    threshold, wrong = 1.0, 0
    for count, (confidence, right) in enumerate(sorted(answers, reverse=True), start=1):
        wrong += not right
        if wrong <= TOLERATED * count:
            threshold = confidence
    return round(max(threshold, LOWEST), 4)


def _is_right(iso: str, text: str, transcript: str) -> bool:
    """The guard completes a few transcripts, such as that of a range across New Year."""
    return iso == judge(transcript, 1.0, OPTIONS).iso or iso == check(text, transcript, 1.0).judged(OPTIONS).iso


def calibrate(translator: DateTranslator) -> float:
    """On generated examples, from a seed that training does not use."""
    random = Random("calibration")
    texts, transcripts = zip(*(draw_example(random) for _ in range(EXAMPLES)), strict=True)
    translator.threshold = 0.0
    results = translator.translate_many(texts, OPTIONS.order, partial=OPTIONS.partial)
    return lowest_safe_threshold(
        (result.confidence, _is_right(result.iso, text, transcript))
        for result, text, transcript in zip(results, texts, transcripts, strict=True)
        if result.iso
    )
