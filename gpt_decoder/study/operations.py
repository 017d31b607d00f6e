"""Counting the multiplications that writing a text takes, with the cache and without."""

import math
from dataclasses import dataclass

import numpy as np

from ..model.config import GPTDecoderConfig


@dataclass(frozen=True)
class Operations:
    """For a whole text. Its exponent is k if a text half as long takes 2^k times fewer."""

    attention: float  # queries times keys, and weights times values
    rest: float  # every product with a matrix of weights
    attention_exponent: float
    rest_exponent: float
    total_exponent: float

    @property
    def total(self) -> float:
        return self.attention + self.rest


def _multiplications(config: GPTDecoderConfig, tokens: int, cached: bool) -> tuple[float, float]:
    """Attention's and the rest's, to write `tokens` tokens after a first one. A masked pair counts like any other."""
    assert config.head_dim and config.num_key_value_heads and config.intermediate_size
    lengths = np.arange(1, tokens + 1, dtype=float)  # of the text, at each step
    read = np.ones_like(lengths) if cached else lengths  # how many tokens each step reads
    query_size, key_size = config.num_attention_heads * config.head_dim, config.num_key_value_heads * config.head_dim
    windows = map(config.window_of, range(config.num_hidden_layers))
    pairs = sum((read * np.minimum(lengths, window or tokens)).sum() for window in windows)
    block = config.hidden_size * (2 * query_size + 2 * key_size + (2 + config.gated_mlp) * config.intermediate_size)
    head = config.hidden_size * config.vocab_size  # for the last position only
    return 2 * query_size * float(pairs), config.num_hidden_layers * block * float(read.sum()) + head * tokens


def count_operations(config: GPTDecoderConfig, tokens: int, cached: bool) -> Operations:
    half = max(1, tokens // 2)
    long, short = (
        (*counts, sum(counts)) for counts in (_multiplications(config, each, cached) for each in (tokens, half))
    )
    exponents = (math.log(more / fewer, tokens / half) for more, fewer in zip(long, short, strict=True))
    return Operations(long[0], long[1], *exponents)
