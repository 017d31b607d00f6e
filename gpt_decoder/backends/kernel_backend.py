"""Running a batch on the CPU kernels. Every index is checked here, because compiled code checks none."""

from typing import Any

import numpy as np
import torch

from ..kernels.attention import LANES
from ..kernels.decoder import Decoder
from ..kernels.packing import Weights
from ..kernels.stack import NONE
from ..kernels.step import Cache
from ..kernels.weights import bits_of
from .batch import BLOCK_TOKENS, Batch, Layout, blocks_for, first_visible_block
from .storage import Storage

assert BLOCK_TOKENS == LANES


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

    def forward(self, batch: Batch, storage: Storage) -> np.ndarray:
        self._check(batch)
        tables = np.zeros((len(batch.tables), len(self.layout.windows), blocks_for(max(batch.positions) + 1)), np.int64)
        for row, table in zip(tables, batch.tables, strict=True):
            row[:, : len(table[0])] = [blocks[: tables.shape[2]] for blocks in table]
        storage.reserve(int(tables.max()) + 1)
        states, scales = storage.tensors
        if states.shape[1:] != self.block_shape or states.dtype not in (torch.float32, torch.int8) or not states.is_cpu:
            raise ValueError("The cache must be on the CPU, in float32 or int8, and shaped for this model.")
        scales_at = scales.data_ptr() if states.dtype == torch.int8 else 0
        cache = Cache(states.data_ptr(), scales_at, self.block_shape[0], self.places, tables, NONE)
        token_ids, positions, sequences = np.array((batch.token_ids, batch.positions, batch.sequences), np.int64)
        return self.decoder.forward(token_ids, positions, sequences, batch.wanted, np.array(batch.text_lengths), cache)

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
