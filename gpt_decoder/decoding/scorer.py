"""Scoring: following a given continuation, and noting how likely the model finds each of its tokens."""

from collections.abc import Sequence

import numpy as np

from .filters import best_tokens, log_total
from .records import Candidate, Step


class Scorer:
    """It takes a Sampler's place. Its tokens are known in advance, so a step checks many of them, like a draft."""

    parents = [0]

    def __init__(self, prompt: Sequence[int], continuation: list[int], rivals: int = 0) -> None:
        self.sequences, self.remaining, self.rivals = [list(prompt)], continuation, rivals
        self.done = False

    def advance(self, logits: np.ndarray) -> list[Step]:
        token, total = self.remaining[0], log_total(logits[0])
        recorded = dict.fromkeys([*(best_tokens(logits[0], self.rivals).tolist() if self.rivals else ()), token])
        candidates = tuple(Candidate(each, float(logits[0, each]) - total, None, None) for each in recorded)
        self.sequences, self.remaining = [[*self.sequences[0], token]], self.remaining[1:]
        self.done = not self.remaining
        return [Step(token, float(logits[0, token]) - total, candidates)]
