"""Running a batch on the CPU kernels. Every index is checked here, because compiled code checks none."""

from typing import Any

import numpy as np
import torch

from ..kernels.attention import LANES
from ..kernels.compiling import Compiled
from ..kernels.decoder import Decoder
from ..kernels.packing import Weights
from ..kernels.stack import NONE
from ..kernels.step import Cache
from ..kernels.summary import summarise
from ..kernels.weights import bits_of
from .batch import BLOCK_TOKENS, Batch, Layout, blocks_for, first_visible_block
from .storage import Storage

assert BLOCK_TOKENS == LANES
CACHE_TYPES = torch.float32, torch.int8


class KernelBackend:
    dtype, device = torch.float32, torch.device("cpu")
    may_change = False  # The packed weights are a copy.

    def __init__(self, config: Any, generation_config: Any, packed: Weights, remark: str = "") -> None:
        self.config, self.generation_config, self.decoder = config, generation_config, Decoder(config, packed)
        self.weights = f"int{bits_of(packed.down)}"
        self.path = f"{self.weights} kernels{remark}"
        self.layout = Layout.of(config)
        self.places = np.array(self.layout.places, np.int64)
        self.block_shape = (self.layout.block_layers, 2, config.num_key_value_heads, BLOCK_TOKENS, config.head_dim)
        self._summarise = Compiled(summarise, (np.empty(0, np.float32), NONE))

    def forward(self, batch: Batch, storage: Storage) -> np.ndarray:
        self._check(batch)
        if (storage.block_shape, storage.device) != (self.block_shape, self.device) or storage.dtype not in CACHE_TYPES:
            raise ValueError("The cache must be on the CPU, in float32 or int8, and shaped for this model.")
        width = blocks_for(max(batch.positions) + 1)
        tables = [[blocks[:width] + [0] * (width - len(blocks)) for blocks in table] for table in batch.tables]
        storage.reserve(max(max(blocks) for table in tables for blocks in table) + 1)
        token_ids, positions, sequences, lengths, padded = (
            np.array(values, np.int64)
            for values in (batch.token_ids, batch.positions, batch.sequences, batch.text_lengths, tables)
        )
        cache = Cache(*storage.addresses, self.block_shape[0], self.places, padded, NONE)
        return self.decoder.forward(token_ids, positions, sequences, batch.wanted, lengths, cache)

    def summarise(self, logits: np.ndarray, count: int) -> tuple[float, list[int]]:
        best = np.empty(min(count or 1, len(logits)), np.int64)  # The kernel needs the best token even for the total.
        total = self._summarise(np.ascontiguousarray(logits, np.float32), best)
        return total, best.tolist()[:count]

    def _check(self, batch: Batch) -> None:
        config = self.decoder.config
        for name, values, limit in (
            ("token id", batch.token_ids, config.vocab_size),
            ("position", batch.positions, config.max_position_embeddings),
            ("sequence", batch.sequences, len(batch.tables)),
            ("wanted token", batch.wanted or [0], len(batch.token_ids)),
        ):
            if not values or min(values) < 0 or max(values) >= limit:
                raise ValueError(f"A {name} is missing, or outside 0 to {limit - 1}.")
        firsts = dict(zip(batch.sequences[::-1], batch.positions[::-1], strict=True))
        for sequence, last in dict(zip(batch.sequences, batch.positions, strict=True)).items():
            for window, blocks in zip(self.layout.windows, batch.tables[sequence], strict=True):
                if (
                    len(blocks) * BLOCK_TOKENS <= last
                    or min(blocks[first_visible_block(window, firsts[sequence]) :]) < 0
                ):
                    raise ValueError("A sequence lacks a block that its tokens read or write.")
