"""Calling the compiled step for a packed stack of blocks. In PyTorch: model.stack.Stack."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..model.positions import rotary_frequencies
from .attention import LANES
from .compiling import compile_once
from .elementwise import ACTIVATIONS
from .matmul import empty_activations
from .packing import Weights
from .step import Batch, Cache, Model, step
from .team import run_together
from .weights import Matrices

NONE = np.empty(0, np.int64)
NO_CACHE = Cache(0, 0, 0, NONE.reshape(0, 2), NONE.reshape(0, 0, 0), NONE)


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Float32 rows that start on a cache line, so that no vector straddles two."""
    spare = np.empty(rows * columns + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


class Stack:
    def __init__(self, config: Any, weights: Weights, threads: int) -> None:
        # A plain copy: a transformers config is slow to read, and every step reads it.
        self.config, self.threads = SimpleNamespace(**config.to_dict(), long_text_from=config.long_text_from), threads
        layers = range(len(weights.qkv.values))
        # Layers with the same window share a rotation.
        examples = {config.window_of(layer): layer for layer in layers if config.is_rotary(layer)}
        kinds = [list(examples).index(config.window_of(layer)) if config.is_rotary(layer) else -1 for layer in layers]
        tables = [[rotary_frequencies(config, layer, long) for layer in examples.values()] for long in (False, True)]
        shape = (2, len(examples), 1, config.rotary_dim // 2)
        self.frequencies = np.array([[each.numpy() for each, _ in table] for table in tables], np.float32).reshape(
            shape
        )
        self.gains = np.array([gain for _, gain in tables[0]], np.float32).reshape(-1, 1, 1)
        self.model = Model(
            weights=weights,
            windows=np.array([config.window_of(layer) for layer in layers], np.int64),
            rotation_kinds=np.array(kinds, np.int64),
            heads=config.num_attention_heads,
            key_value_heads=config.num_key_value_heads,
            head_dim=config.head_dim,
            intermediate_size=config.intermediate_size,
            activation=ACTIVATIONS.index(config.hidden_act),
            eps=float(config.norm_eps),
            attention_scale=float(config.attention_scale),
            residual_multiplier=float(config.residual_multiplier),
            centre=config.norm_type == "layer",
            gated=config.gated_mlp,
            parallel=config.parallel_residual,
        )
        self.matrices = [field for field in weights if isinstance(field, Matrices) and field is not weights.embeddings]
        self.inputs = max(matrices.input_scales.shape[1] for matrices in self.matrices)
        self.outputs = max(matrices.biases.shape[1] for matrices in self.matrices if matrices is not weights.head)
        example = self._batch(np.zeros((0, config.hidden_size), np.float32), NONE, NONE, [], NO_CACHE, NO_CACHE, NONE)
        self.step = compile_once(step, (self.model, example, np.zeros(1, np.int64), 0))

    @property
    def nbytes(self) -> int:
        """The bytes of weights that every step reads."""
        return sum(array.nbytes for matrices in self.matrices for array in matrices)

    def run(
        self,
        embedded: np.ndarray,
        positions: np.ndarray,
        sequences: np.ndarray,
        wanted: Sequence[int],
        text_lengths: np.ndarray,
        own: Cache,
        cross: Cache = NO_CACHE,
    ) -> np.ndarray:
        """The head's outputs for the `wanted` tokens. See step.Batch. The caller has checked every index."""
        batch = self._batch(embedded, positions, sequences, wanted, own, cross, text_lengths)
        run_together(lambda counters, thread: self.step(self.model, batch, counters, thread), self.threads)
        return batch.logits

    def _batch(
        self,
        embedded: np.ndarray,
        positions: np.ndarray,
        sequences: np.ndarray,
        wanted: Sequence[int],
        own: Cache,
        cross: Cache,
        text_lengths: np.ndarray,
    ) -> Batch:
        model, config, count = self.model, self.config, len(embedded)
        hidden = embedded * np.float32(config.embedding_multiplier)
        if len(model.weights.positions):
            hidden += model.weights.positions[positions]
        is_long = (text_lengths[sequences] >= config.long_text_from).astype(int) if config.long_text_from else 0
        angles = positions.astype(np.float32)[:, None, None, None] * self.frequencies[is_long]
        group_heads = model.heads // model.key_value_heads
        longest = (max(own.tables.shape[2], cross.tables.shape[2]) + 1) * LANES
        return Batch(
            hidden=hidden,
            positions=positions,
            sequences=sequences,
            own=own,
            cross=cross,
            rotations=np.ascontiguousarray(np.concatenate((np.cos(angles), np.sin(angles)), axis=2) * self.gains),
            wanted=np.array(wanted, np.int64),
            logits=_aligned(len(wanted), model.weights.head.biases.shape[1]),
            wide=_aligned(count, self.outputs + LANES),
            floats=_aligned(count, self.inputs),
            quantised=empty_activations(count, self.inputs),
            scores=_aligned(self.threads * group_heads, longest).reshape(self.threads, group_heads, longest),
        )
