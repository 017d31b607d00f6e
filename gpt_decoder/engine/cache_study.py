"""What the cache saves and what it costs: measured on a prompt, and worked out for any shape of model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..decoding.metrics import kl_divergence
from ..decoding.records import Step
from ..decoding.sampler import Sampler
from ..decoding.sampling import Sampling
from .engine import Engine
from .live import follow
from .prompts import Prompt


@dataclass(frozen=True)
class CacheRun:
    first_position: int
    seconds: list[float]  # for each token after the first
    bytes_held: int
    kl_from_float: float


class Replay(Sampler):
    """Keeps the logits. Given tokens to follow, it takes those, so that runs can be compared position by position."""

    def __init__(self, prompt: list[int], sampling: Sampling, tokens: list[int]) -> None:
        super().__init__(prompt, sampling, ())
        self.tokens = tokens
        self.logits: list[np.ndarray] = []

    def advance(self, logits: np.ndarray) -> list[Step]:
        steps = super().advance(logits)
        if self.tokens:
            self.sequences[0][-1] = self.tokens[len(self.logits)]
        self.logits.append(logits[0].copy())
        return steps


def study_cache(engine: Engine, prompt: Prompt, tokens: int) -> Iterator[dict[str, CacheRun]]:
    """Write the same greedy text with a float cache, an int8 one and none. Yields the results so far."""
    runs: dict[str, CacheRun] = {}
    reference: Replay | None = None
    for kind in ("float", "int8", "off"):
        request = engine._request(prompt, Sampling(temperature=0, max_new_tokens=tokens), cache=kind)
        start = len(request.prompt)
        request.end_tokens = ()
        request.policy = replay = Replay(
            request.prompt, request.sampling, reference.sequences[0][start:] if reference else []
        )
        for _ in follow(engine, [request]):
            yield runs
        reference = reference or replay
        held = 0 if kind == "off" else request.capacity * engine._scheduler.token_bytes[kind]
        divergence = kl_divergence(np.array(reference.logits), np.array(replay.logits))
        runs[kind] = CacheRun(start + 1, np.diff(request.times).tolist(), held, divergence)
    yield runs


def cache_bytes(layers: int, key_value_heads: int, head_dim: int, tokens: int, bytes_per_number: int) -> int:
    """A key and a value, for each layer, key/value head and token."""
    return 2 * layers * key_value_heads * head_dim * tokens * bytes_per_number
