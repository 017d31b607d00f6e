"""Which of the tokens that could have come next a step records."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .chain import Stage
from .filters import Scores, best_tokens, log_sum_exp
from .sampling import CONSTRAINTS


class CandidateCount(NamedTuple):
    likeliest: int = 8
    allowed: int = 0  # If a constraint forbids one of the likeliest, this many of the tokens that it allows are added.


USUAL_CANDIDATES = CandidateCount()
Summarise = Callable[[Scores, int], tuple[float, list[int]]]  # `summarise`, or a backend's faster version of it.


def summarise(logits: Scores, count: int) -> tuple[float, list[int]]:
    """Return the number to subtract from a logit to get its log-probability, and the `count` likeliest tokens."""
    return log_sum_exp(logits), best_tokens(logits, count).tolist()


def with_allowed_tokens(likeliest: list[int], stages: list[Stage], row: int, count: int) -> list[int]:
    """If a constraint forbids one of the likeliest tokens, add the `count` best of those that it allows."""
    if count == 0:
        return likeliest
    raw, tokens = stages[0].scores[row], likeliest[:]
    for name, scores in stages:
        if name in CONSTRAINTS and np.isneginf(scores[row, tokens]).any():
            allowed = np.flatnonzero(scores[row] > -np.inf)
            tokens += allowed[best_tokens(raw[allowed], count)].tolist()
    return list(dict.fromkeys(tokens))
