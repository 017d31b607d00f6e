"""Choosing the next token: greedy decoding and sampling."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from .chain import apply_chain, build_chain
from .filters import Scores, softmax
from .sampling import Sampling


def uniform_noise(tokens: np.ndarray, key: int) -> np.ndarray:
    """Return a uniform random number in (0, 1) for each token. It depends only on the token's id and on the key.

    The numbers come from a hash function, SplitMix64, so a token that a filter removed costs nothing.
    """
    bits = tokens.astype(np.uint64) * 0x9E3779B97F4A7C15 + key
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return ((bits >> 12).view(np.int64) + 0.5) * 2.0**-52


def draw(tokens: np.ndarray, scores: Scores, key: int) -> int:
    """Sample one of the tokens with the Gumbel-max trick: divide each probability by noise, and take the largest.

    This is an exact sample. Strategies that share a seed give a token the same noise, so they choose the same
    tokens until a filter or the temperature changes the winner.
    """
    if len(tokens) == 1:
        return int(tokens[0])
    exponential_noise = -np.log(uniform_noise(tokens, key))
    return int(tokens[(softmax(scores) / exponential_noise).argmax()])


class Sampler:
    """Filters the logits and draws a token. The result depends only on the logits, the text so far and the seed."""

    def __init__(
        self, sampling: Sampling, prompt_length: int, end_tokens: Collection[int], grammar: Any = None
    ) -> None:
        self.sampling, self.prompt_length = sampling, prompt_length
        self.chain = list(build_chain(sampling, prompt_length, end_tokens, grammar))
        self.seed = np.random.SeedSequence(sampling.seed)
        self.keys = np.empty(0, np.uint64)

    def sample(self, logits: Scores, history: Sequence[int]) -> int:
        """logits: [vocabulary]. history: the prompt and the tokens generated so far."""
        last_stage = apply_chain(self.chain, logits[None], [history])[-1]
        return self.choose(last_stage.scores[0], history)[0]

    def choose(self, scores: Scores, history: Sequence[int]) -> tuple[int, Scores]:
        """Choose from the filtered scores. Returns the token, and the scores of the tokens that it was drawn from."""
        if self.sampling.temperature == 0:
            token = int(scores.argmax())
            return token, scores[token : token + 1]
        survivors = np.flatnonzero(scores > -np.inf)
        kept = scores[survivors]
        return draw(survivors, kept, self.noise_key(len(history) - self.prompt_length)), kept

    def noise_key(self, generated: int) -> int:
        """The key depends only on the seed and the position, so a step that is run again draws the same token."""
        if generated >= len(self.keys):
            self.keys = np.random.PCG64(self.seed).random_raw(2 * generated + 64)
        return int(self.keys[generated])
