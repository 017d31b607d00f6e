"""A backend with a cache of its own, for one text at a time. A draft model runs this way."""

import numpy as np

from .backend import Backend
from .batch import Batch
from .storage import Storage

CHUNK_TOKENS = 128


class SingleText:
    def __init__(self, backend: Backend) -> None:
        self.backend, self.storage = backend, Storage(backend.config, backend.dtype, backend.device, budget=2**40)
        self.vocab_size, self.context = backend.config.vocab_size, backend.config.max_position_embeddings
        self.cached: list[int] = []

    def accepts(self, tokens: list[int], more: int) -> bool:
        """Return True if the model knows these tokens, and has room for `more` after them."""
        return max(tokens) < self.vocab_size and len(tokens) + more < self.context

    def logits_after(self, tokens: list[int]) -> np.ndarray:
        """Only the tokens after the prefix that this text shares with the previous one are computed."""
        pairs = enumerate(zip(self.cached, tokens[:-1], strict=False))
        shared = next((index for index, (old, new) in pairs if old != new), min(len(self.cached), len(tokens) - 1))
        for start in range(shared, len(tokens), CHUNK_TOKENS):
            self.cached = tokens[:start]  # This stays true if the forward pass is interrupted.
            end, batch = min(start + CHUNK_TOKENS, len(tokens)), Batch()
            table = self.storage.layout.consecutive_table(end)
            batch.add(tokens[start:end], start, table, len(tokens), wanted=int(end == len(tokens)))
            logits = self.backend.forward(batch, self.storage)
        self.cached = tokens
        return logits[0]
