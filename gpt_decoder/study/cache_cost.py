"""What the cache saves and what it costs: measured on a prompt, and worked out for any shape of model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from ..decoding.filters import ban
from ..decoding.metrics import kl_divergence
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..engine.prompts import Prompt
from .live import follow


@dataclass(frozen=True)
class CacheRun:
    first_position: int
    seconds: list[float]  # for each token after the first
    bytes_held: int
    kl_from_float: float


class Replay:
    """A logits processor that keeps the logits, and forces these tokens, or else the best that is no end token."""

    def __init__(self, tokens: list[int], end_tokens: frozenset[int]) -> None:
        self.tokens, self.end_tokens = tokens, end_tokens
        self.logits: dict[int, np.ndarray] = {}  # by the length of the text

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        logits = self.logits[input_ids.shape[1]] = scores[0].numpy()
        if len(self.tokens) < len(self.logits):
            self.tokens.append(int(ban(logits, self.end_tokens).argmax()))
        forced = np.where(np.arange(len(logits)) == self.tokens[len(self.logits) - 1], logits, -np.inf)
        return torch.from_numpy(forced)[None]


def study_cache(engine: Engine, prompt: Prompt, tokens: int) -> Iterator[dict[str, CacheRun]]:
    """Write the same greedy text with a float cache, an int8 one and none. Yields the results so far."""
    results: dict[str, CacheRun] = {}
    logits: dict[str, np.ndarray] = {}
    text: list[int] = []
    for kind in ("float", "int8", "off"):
        twin, replay = engine.with_cache(kind), Replay(text, engine.end_tokens)
        run = twin.new_run(prompt, Sampling(temperature=0, max_new_tokens=tokens, logits_processors=[replay]))
        for _ in follow([run]):
            yield results
        logits[kind] = np.array(list(replay.logits.values()))
        held = 0 if kind == "off" else (len(run.prompt) + len(run.steps) - 1) * twin.storage.token_bytes
        divergence = kl_divergence(logits["float"], logits[kind])
        results[kind] = CacheRun(len(run.prompt) + 1, np.diff(run.progress.times).tolist(), held, divergence)
    yield results


def cache_bytes(layers: int, key_value_heads: int, head_dim: int, tokens: int, bytes_per_number: int) -> int:
    """A key and a value, for each layer, key/value head and token."""
    return 2 * layers * key_value_heads * head_dim * tokens * bytes_per_number
