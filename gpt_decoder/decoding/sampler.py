"""Choosing one token at a time: greedy decoding and sampling."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .chain import apply_chain, build_chain, removed_by
from .filters import Scores, best_tokens, log_total, softmax
from .records import Candidate, Step
from .sampling import RANGES, Sampling

CANDIDATES = 8  # rivals recorded for each token


def uniform_noise(tokens: np.ndarray, key: int) -> np.ndarray:
    """A uniform number in (0, 1) for each token, whichever others are asked about. The hash is SplitMix64."""
    bits = tokens.astype(np.uint64) * 0x9E3779B97F4A7C15 + key
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits >> 12).view(np.int64) + 0.5) * 2.0**-52


def draw(tokens: np.ndarray, scores: Scores, key: int) -> int:
    """The Gumbel-max trick: the token with the largest probability over exponential noise is an exact sample.

    Strategies that share a seed give a token the same noise, so they choose alike until a filter or the
    temperature changes the winner.
    """
    if len(tokens) == 1:
        return int(tokens[0])
    return int(tokens[(softmax(scores) / -np.log(uniform_noise(tokens, key))).argmax()])


class Sampler:
    """One sequence. Like BeamSearch, it replaces its lists rather than change them, so a shallow copy is a snapshot."""

    parents = [0]

    def __init__(
        self,
        prompt: Sequence[int],
        sampling: Sampling,
        end_tokens: Collection[int],
        grammar: Any = None,
        rivals: int = CANDIDATES,
    ) -> None:
        self.sampling, self.end_tokens, self.rivals = sampling, end_tokens, rivals
        self.prompt_length = len(prompt)
        self.chain = list(build_chain(sampling, len(prompt), end_tokens, grammar))
        self.sequences = [list(prompt)]
        self.seed = np.random.SeedSequence(sampling.seed)
        self.keys = np.empty(0, np.uint64)
        self.done = False

    def noise_key(self, generated: int) -> int:
        """It depends only on the seed and the position, so a step that is run again draws the same token."""
        if generated >= len(self.keys):
            self.keys = np.random.PCG64(self.seed).random_raw(2 * generated + 64)
        return int(self.keys[generated])

    def guess(self, logits: np.ndarray, history: list[int]) -> int:
        """The token that a draft model's logits give with the same noise, and so most often the same token.

        Only the built-in filters run: the caller's may count on seeing just the real text.
        """
        chain = [(name, apply) for name, apply in self.chain if name in RANGES]
        return self._choose(apply_chain(chain, logits[None], [history])[-1][1][0], history)[0]

    def advance(self, logits: np.ndarray) -> list[Step]:
        """logits: [1, vocabulary]. Returns the one new step."""
        history, raw = self.sequences[0], logits[0]
        stages = apply_chain(self.chain, logits, self.sequences)
        scores = stages[-1][1][0]
        token, kept = self._choose(scores, history)

        before, after = log_total(raw), log_total(kept)
        candidates = {
            rival: Candidate(
                rival, float(raw[rival]) - before, math.exp(float(scores[rival]) - after), removed_by(stages, 0, rival)
            )
            for rival in [*best_tokens(raw, self.rivals).tolist(), token]
        }
        self.sequences = [[*history, token]]
        self.done = token in self.end_tokens or len(history) - self.prompt_length + 1 == self.sampling.max_new_tokens
        return [Step(token, candidates[token].logprob, tuple(candidates.values()))]

    def _choose(self, scores: Scores, history: list[int]) -> tuple[int, Scores]:
        """The token, and the scores of those that it was drawn among."""
        if self.sampling.temperature == 0:
            token = int(scores.argmax())
            return token, scores[token : token + 1]
        survivors = np.flatnonzero(scores > -np.inf)
        kept = scores[survivors]
        return draw(survivors, kept, self.noise_key(len(history) - self.prompt_length)), kept
