"""Choosing one token at a time: greedy decoding and sampling."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from .filters import Scores, apply_filters, best_tokens, log_total, softmax
from .records import Candidate, Step
from .sampling import Sampling

CANDIDATES = 8  # rivals recorded for each token


def luck_of(tokens: np.ndarray, key: int) -> np.ndarray:
    """A uniform number in (0, 1) for each token, whichever others are asked about. The hash is SplitMix64."""
    bits = tokens.astype(np.uint64) * 0x9E3779B97F4A7C15 + key
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits >> 12).view(np.int64) + 0.5) * 2.0**-52


def draw(tokens: np.ndarray, scores: Scores, key: int) -> int:
    """Each token runs a race of random length, at a speed of its probability, and the first to finish is drawn.

    Strategies that share a seed give a token the same luck, so they choose alike until a filter or the
    temperature changes the winner.
    """
    if len(tokens) == 1:
        return int(tokens[0])
    return int(tokens[(softmax(scores) / -np.log(luck_of(tokens, key))).argmax()])


def removed_by(token: int, stages: Sequence[tuple[str, Scores]]) -> str | None:
    return next((name for name, scores in stages if scores[token] == -np.inf), None)


class Sampler:
    """One sequence, which owns its random generator."""

    def __init__(self, prompt: Sequence[int], sampling: Sampling, end_tokens: Collection[int]) -> None:
        self.sampling, self.end_tokens = sampling, end_tokens
        self.prompt_length = len(prompt)
        self.sequences = [list(prompt)]
        self.random = np.random.default_rng(sampling.seed)
        self.done = False

    def advance(self, logits: np.ndarray) -> list[Step]:
        """logits: [1, vocabulary]. Returns the one new step."""
        history, raw = self.sequences[0], logits[0]
        generated = len(history) - self.prompt_length
        stages = list(apply_filters(raw, self.sampling, history, generated, self.end_tokens))
        scores = stages[-1][1] if stages else raw
        survivors = np.flatnonzero(scores > -np.inf)
        kept = scores[survivors]
        token = draw(survivors, kept, self.random.bit_generator.random_raw())

        before, after = log_total(raw), log_total(kept)
        candidates = {
            rival: Candidate(
                rival, float(raw[rival]) - before, math.exp(float(scores[rival]) - after), removed_by(rival, stages)
            )
            for rival in [*best_tokens(raw, CANDIDATES).tolist(), token]
        }
        history.append(token)
        self.done = token in self.end_tokens or generated + 1 == self.sampling.max_new_tokens
        return [Step(token, candidates[token].logprob, tuple(candidates.values()))]
