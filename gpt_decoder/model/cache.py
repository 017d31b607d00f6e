"""The KV cache stores the keys and values of earlier tokens, so that the model computes them only once."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import Cache

from .config import GPTDecoderConfig


def round_to_int8(states: Tensor) -> tuple[Tensor, Tensor]:
    """Quantise each key or value. Returns integers from -127 to 127, and the scale to multiply them by."""
    scales = states.float().abs().amax(dim=-1, keepdim=True).clamp_min(1e-30) / 127
    return (states / scales).round(), scales


class KVCache(Cache):
    """Keys and values of `rows` sequences of equal length, with room for `capacity` tokens each.

    states: [rows, layers, 2 (key, value), key/value heads, capacity, head_dim]
    scales: the same with 1 for head_dim when `dtype` is torch.int8, and otherwise empty
    """

    is_croppable = True

    def __init__(
        self,
        config: GPTDecoderConfig,
        capacity: int,
        rows: int = 1,
        dtype: torch.dtype = torch.float32,
        device: torch.device | str = "cpu",
    ) -> None:
        if capacity < 1 or rows < 1:
            raise ValueError(f"capacity and rows must be at least 1, not {capacity} and {rows}.")
        super().__init__(layers=[])
        assert config.head_dim is not None
        shape: Any = (rows, config.num_hidden_layers, 2, config.num_key_value_heads, capacity)
        self.states = torch.empty(*shape, config.head_dim, dtype=dtype, device=device)
        self.scales = torch.empty(*shape, int(dtype == torch.int8), dtype=torch.float32, device=device)
        self.length = 0

    @property
    def rows(self) -> int:
        return self.states.shape[0]

    @property
    def capacity(self) -> int:
        return self.states.shape[4]

    @property
    def nbytes(self) -> int:
        """The memory that the cache has allocated, including the part that is still empty."""
        return self.states.nbytes + self.scales.nbytes

    def update(self, keys: Tensor, values: Tensor, layer: int, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        """Append one layer's new keys and values, [rows, heads, tokens, head_dim], and return all of them."""
        if len(keys) != self.rows:
            raise ValueError(f"The cache has {self.rows} rows, and the batch has {len(keys)}.")
        start, end = self.length, self.length + keys.shape[2]
        if end > self.capacity:  # A caller of forward() does not say how long the text will be, so the cache grows.
            self._become(self.fork(capacity=max(end, 2 * self.capacity)))
        new = torch.stack((keys, values), dim=1)
        stored = new.detach().to(self.states.device)  # With a device_map, this layer may be on another device.
        if self.states.dtype == torch.int8:
            stored, self.scales[:, layer, :, :, start:end] = round_to_int8(stored)
        self.states[:, layer, :, :, start:end] = stored
        if layer == len(self) - 1:  # Only the last layer moves the length, so a failed forward pass adds nothing.
            self.length = end
        if torch.is_grad_enabled():
            # The stored copy has no gradient, so training uses the new tensors themselves.
            both = torch.cat((self.read(layer, start, new.dtype).to(new.device), new), dim=3)
        else:
            both = self.read(layer, end, new.dtype).to(new.device)
        return both[:, 0], both[:, 1]

    def read(self, layer: int, length: int, dtype: torch.dtype) -> Tensor:
        """Return one layer's first `length` keys and values: [rows, 2, heads, length, head_dim]."""
        states = self.states[:, layer, :, :, :length]
        if states.dtype == torch.int8:
            states = states * self.scales[:, layer, :, :, :length]
        return states.to(dtype)

    def fork(
        self, rows: Sequence[int] | None = None, capacity: int | None = None, length: int | None = None
    ) -> "KVCache":
        """Return an independent copy of the first `length` tokens of these rows. A row may be listed twice."""
        rows = range(self.rows) if rows is None else rows
        capacity = self.capacity if capacity is None else capacity
        length = self.length if length is None else length
        if not 0 <= length <= min(self.length, capacity):
            raise ValueError(f"Cannot copy length {length} of {self.length} tokens into a capacity of {capacity}.")
        other = copy.copy(self)
        other.length = length
        other.states, other.scales = (
            old.new_empty(len(rows), *old.shape[1:4], capacity, old.shape[5]) for old in (self.states, self.scales)
        )
        for new, old in ((other.states, self.states), (other.scales, self.scales)):
            new[..., :length, :] = old[list(rows), ..., :length, :]
        return other

    def reorder(self, rows: Sequence[int], start: int = 0) -> None:
        """Copy row rows[i] into row i, for beam search. The tokens before `start` must be the same in both rows."""
        if len(rows) != self.rows:
            raise ValueError(f"rows must name one source for each of the {self.rows} rows.")
        targets = [target for target, source in enumerate(rows) if target != source]
        sources = [rows[target] for target in targets]
        for storage in (self.states, self.scales):
            storage[targets, ..., start : self.length, :] = storage[sources, ..., start : self.length, :]

    def trim(self, length: int) -> None:
        """Forget all but the first `length` tokens."""
        if not 0 <= length <= self.length:
            raise ValueError(f"length must be between 0 and {self.length}, not {length}.")
        self.length = length

    def _become(self, other: "KVCache") -> None:
        self.states, self.scales = other.states, other.scales

    # The methods below are the same operations, under the names that transformers' generate() calls.

    def __len__(self) -> int:
        return self.states.shape[1]

    def __repr__(self) -> str:
        return f"KVCache(rows={self.rows}, length={self.length}, capacity={self.capacity}, nbytes={self.nbytes})"

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self.length

    def get_max_length(self, layer_idx: int | None = None) -> int:
        return self.capacity

    def get_mask_sizes(self, query_length: int, layer_idx: int) -> tuple[int, int]:
        return self.length + query_length, 0

    def reorder_cache(self, beam_idx: Tensor) -> None:
        self.reorder(beam_idx.tolist())

    def crop(self, tokens_to_remove: int) -> None:
        if tokens_to_remove > 0:
            raise ValueError("crop takes minus the number of tokens to drop; trim takes a length to keep.")
        self.trim(max(0, self.length + int(tokens_to_remove)))

    def reset(self) -> None:
        self.trim(0)

    def batch_repeat_interleave(self, repeats: int) -> None:
        self._become(self.fork([row for row in range(self.rows) for _ in range(repeats)]))

    def batch_select_indices(self, indices: Tensor) -> None:
        self._become(self.fork(torch.arange(self.rows)[indices.cpu()].tolist()))
