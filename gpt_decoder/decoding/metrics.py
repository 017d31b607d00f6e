"""Figures that describe a generated text."""

import math
from collections.abc import Sequence

import numpy as np

from .filters import log_softmax


def perplexity(logprobs: Sequence[float]) -> float:
    """A perplexity of n is as if the model had hesitated among n equally likely tokens at each step."""
    return math.exp(min(700, -sum(logprobs) / len(logprobs)))


def distinct(token_ids: Sequence[int], size: int) -> float:
    """Return the share of the text's n-grams of `size` tokens that are distinct, or 1 if it has none."""
    ngrams = [tuple(token_ids[start : start + size]) for start in range(len(token_ids) - size + 1)]
    return len(set(ngrams)) / len(ngrams) if ngrams else 1.0


def repetition(token_ids: Sequence[int]) -> float:
    """Return the share of 4-grams that repeat an earlier one."""
    return 1 - distinct(token_ids, 4)


def kl_divergence(reference_logits: np.ndarray, logits: np.ndarray) -> float:
    """Return KL(reference ‖ other) in nats, as a mean over the rows of [positions, vocabulary]."""
    total = 0.0
    for reference_row, row in zip(reference_logits, logits, strict=True):
        reference = log_softmax(reference_row.astype(np.float64))
        total += float((np.exp(reference) * (reference - log_softmax(row.astype(np.float64)))).sum())
    return total / len(logits)
