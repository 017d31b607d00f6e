"""Which of the tokens that could have come next a step records."""

from typing import NamedTuple

import numpy as np

from .chain import Stage
from .filters import best_tokens
from .sampling import CONSTRAINTS


class CandidateCount(NamedTuple):
    likeliest: int = 8
    allowed: int = 0  # If a constraint forbids one of the likeliest, this many of the tokens that it allows are added.


USUAL_CANDIDATES = CandidateCount()


def likeliest_tokens(stages: list[Stage], row: int, count: CandidateCount) -> list[int]:
    """Return the tokens that a step records."""
    raw = stages[0].scores[row]
    best = best_tokens(raw, count.likeliest).tolist()
    for name, scores in stages:
        if count.allowed and name in CONSTRAINTS and np.isneginf(scores[row, best]).any():
            allowed = np.flatnonzero(scores[row] > -np.inf)
            best += allowed[best_tokens(raw[allowed], count.allowed)].tolist()
    return list(dict.fromkeys(best))
