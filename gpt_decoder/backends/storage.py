"""The tensors that hold the keys and values of the cache's blocks."""

import math
from typing import Any

import numpy as np
import torch

from ..kernels.aligned import aligned_empty
from .batch import BLOCK_TOKENS, Layout

FIRST_BYTES = 2**25


class Storage:
    """The tensors grow as higher block numbers come into use, so a budget costs nothing until it is needed.

    states: [blocks, layers in a block, 2 (key, value), key/value heads, BLOCK_TOKENS, head_dim]
    scales: the same with 1 for head_dim when `dtype` is torch.int8, and otherwise empty

    The kernels keep the last two axes of the keys in the other order.
    """

    def __init__(self, config: Any, dtype: torch.dtype, device: torch.device, budget: int) -> None:
        self.layout, self.device = Layout.of(config), device
        shape: Any = (1, self.layout.block_layers, 2, config.num_key_value_heads, BLOCK_TOKENS)
        states = torch.empty(*shape, config.head_dim, dtype=dtype)
        scales = torch.empty(*shape, int(dtype == torch.int8), dtype=torch.float32)
        self.block_shape, self.dtype = tuple(states.shape[1:]), dtype
        self.block_bytes = states.nbytes + scales.nbytes
        self.token_bytes = self.block_bytes * len(self.layout.windows) // BLOCK_TOKENS
        self.most_blocks = budget // self.block_bytes
        self.tensors, self.blocks = (states[:0], scales[:0]), 0
        self.addresses = 0, 0  # The kernels need these at every step, and PyTorch is slow to give them.

    def reserve(self, blocks: int) -> None:
        if blocks > self.blocks:
            self._grow(blocks)

    @torch.inference_mode(False)  # A tensor made in inference mode could not be written to outside that mode.
    def _grow(self, blocks: int) -> None:
        held, size = self.blocks, max(blocks, self.most_blocks)
        # Each size is four times the last, so we copy rarely, and never more than a quarter of the budget.
        while size // 4 >= max(blocks, FIRST_BYTES // self.block_bytes):
            size //= 4
        states, scales = (_empty((size, *old.shape[1:]), old.dtype, self.device) for old in self.tensors)
        for new, old in zip((states, scales), self.tensors, strict=True):
            _writable(new)[:held] = _writable(old.to(self.device))
        self.tensors = states, scales
        self.addresses = states.data_ptr(), scales.data_ptr() if scales.numel() else 0
        self.blocks = size

    def copy_block(self, source: int, target: int) -> None:
        self.reserve(target + 1)
        for tensor in map(_writable, self.tensors):
            tensor[target] = tensor[source]


def _empty(shape: tuple[int, ...], dtype: torch.dtype, device: torch.device) -> torch.Tensor:
    """On the CPU we take the memory from NumPy, which asks Linux for pages of 2 MB. Fewer pages are faster to find."""
    size = math.prod(shape) * dtype.itemsize
    if device.type != "cpu" or size == 0:
        return torch.empty(shape, dtype=dtype, device=device)
    return torch.from_numpy(aligned_empty((size,), np.uint8)).view(dtype).view(shape)


def _writable(tensor: torch.Tensor) -> Any:
    """Copy with NumPy if possible. PyTorch would wake its threads, which then spin on the kernels' cores."""
    return tensor.numpy() if tensor.is_cpu and tensor.dtype != torch.bfloat16 else tensor
