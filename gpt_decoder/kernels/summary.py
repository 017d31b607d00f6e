"""What a step's record needs from the whole vocabulary, in two passes. In NumPy: decoding.candidates.summarise."""

import math
from typing import Any

from .compiling import inlined
from .vectors import exp, largest, load, total

SPAN = 64  # This many logits are read at once.


@inlined
def _insert(logits: Any, token: int, best: Any) -> None:
    """Put the token in its place among the best so far. If two are equal, the earlier one stays ahead."""
    place = min(token, len(best))  # Tokens come in order, so `token` is also the number of those seen before.
    while place > 0 and logits[token] > logits[best[place - 1]]:
        if place < len(best):
            best[place] = best[place - 1]
        place -= 1
    if place < len(best):
        best[place] = token


def summarise(logits: Any, best: Any) -> float:
    """Fill `best`, which has room for at least one token, with the likeliest. Return log(sum(exp(logits)))."""
    whole_spans_end = len(logits) // SPAN * SPAN
    for start in range(0, len(logits), SPAN):
        if len(best) <= start < whole_spans_end and largest(load(logits, (start,), SPAN)) <= logits[best[-1]]:
            continue  # Most spans have no token that is good enough.
        for token in range(start, min(start + SPAN, len(logits))):
            _insert(logits, token, best)
    peak, exp_sum = logits[best[0]], 0.0  # This sum is in float64, since float32 would lose the smallest terms.
    for start in range(0, whole_spans_end, SPAN):
        exp_sum += total(exp(load(logits, (start,), SPAN) - peak))
    for token in range(whole_spans_end, len(logits)):
        exp_sum += math.exp(logits[token] - peak)
    return peak + math.log(exp_sum)
