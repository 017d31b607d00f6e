"""Calling the compiled step for a packed stack of blocks. In PyTorch: model.stack.Stack."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..model.positions import rotary_frequencies
from .aligned import aligned_empty
from .attention import LANES, QUERIES
from .compiling import Compiled
from .elementwise import ACTIVATIONS
from .inputs import empty_activations
from .packing import Weights
from .step import Batch, Cache, Model, step
from .team import run_together
from .weights import Matrices, round_up

NONE = np.empty(0, np.int64)
NO_CACHE = Cache(0, 0, 0, NONE.reshape(0, 2), NONE.reshape(0, 0, 0), NONE)
REUSED_ROWS = 8  # Steps of up to this many tokens are so short that allocating their buffers would be noticed.


def _new_buffers(rows: int, inputs: int, outputs: int, scores: tuple[int, int, int]) -> tuple[Any, ...]:
    """Return the last four fields of step.Batch, which hold nothing from one step to the next."""
    wide, floats = aligned_empty((rows, outputs + LANES), np.float32), aligned_empty((rows, inputs), np.float32)
    return wide, floats, empty_activations(rows, inputs), aligned_empty(scores, np.float32)


@lru_cache(maxsize=16)
def _reused_buffers(thread: int, sizes: Any) -> tuple[Any, ...]:
    return _new_buffers(*sizes)


class Stack:
    def __init__(self, config: Any, weights: Weights, threads: int) -> None:
        # We keep a plain copy of the config, because every step reads it and transformers' class is slow to read.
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
        self.rotation_table = np.empty((1, 0), np.float32)  # [short or long text, positions, kinds, 2, rotated pairs]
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
        self.step = Compiled(step, (self.model, example, np.zeros(1, np.int64), 0))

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
        """Return the head's outputs for the `wanted` tokens. See step.Batch.

        The caller has checked every index, and has no more use for `embedded`, which the step overwrites.
        """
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
        hidden = np.ascontiguousarray(embedded, np.float32)
        if config.embedding_multiplier != 1:
            hidden *= float(config.embedding_multiplier)
        if len(model.weights.positions):
            hidden += model.weights.positions[positions]
        longest = round_up((max(own.tables.shape[2], cross.tables.shape[2]) + 1) * LANES, 256)
        sizes = (count, self.inputs, self.outputs, (self.threads, QUERIES, longest))
        # The key holds the thread, because two threads may run this stack at once and must not share buffers.
        buffers = _reused_buffers(threading.get_ident(), sizes) if count <= REUSED_ROWS else _new_buffers(*sizes)
        rotations = self._rotations(positions, text_lengths, sequences)
        logits = np.empty((len(wanted), model.weights.head.biases.shape[1]), np.float32)
        return Batch(hidden, positions, sequences, own, cross, rotations, np.array(wanted, np.int64), logits, *buffers)

    def _rotations(self, positions: np.ndarray, text_lengths: np.ndarray, sequences: np.ndarray) -> np.ndarray:
        """Look up the cosines and sines of each token, in a table that doubles when a position is beyond its end."""
        table, needed, threshold = (
            self.rotation_table,
            max(positions.tolist(), default=0) + 1,
            self.config.long_text_from,
        )
        if needed > table.shape[1]:
            frequencies = self.frequencies[: 2 if threshold else 1, None]
            angles = np.arange(2 * needed, dtype=np.float32)[:, None, None, None] * frequencies
            table = self.rotation_table = np.concatenate((np.cos(angles), np.sin(angles)), axis=3) * self.gains
        if threshold:
            return np.ascontiguousarray(table[(text_lengths[sequences] >= threshold).astype(int), positions])
        return table[0].take(positions, axis=0)
