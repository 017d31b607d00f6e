"""Scoring: follow a given continuation, and record the model's log-probability for each of its tokens."""

from collections.abc import Sequence

import numpy as np

from .candidates import Summarise
from .policy import TokenText
from .records import Candidate, Step


class Scorer:
    """A policy that chooses nothing. Its tokens are known in advance, so one forward pass scores many of them."""

    parents = (0,)

    def __init__(
        self,
        prompt: Sequence[int],
        continuation: list[int],
        token_text: TokenText,
        candidates: int,
        summarise: Summarise,
    ) -> None:
        self.sequences, self.forced_tokens, self.done = [list(prompt)], continuation, False
        self.token_text, self.candidates, self.summarise = token_text, candidates, summarise

    def advance(self, logits: np.ndarray) -> list[Step]:
        raw, token = logits[0], self.forced_tokens[0]
        total, likeliest = self.summarise(raw, self.candidates)
        candidates = tuple(
            Candidate(each, float(raw[each]) - total, None, None, self.token_text(each))
            for each in dict.fromkeys([*likeliest, token])
        )
        self.sequences, self.forced_tokens = [[*self.sequences[0], token]], self.forced_tokens[1:]
        self.done = not self.forced_tokens
        return [Step(token, float(raw[token]) - total, candidates)]
