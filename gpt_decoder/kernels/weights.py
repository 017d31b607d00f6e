"""The int8 format of a weight matrix.

Inputs are taken in groups of 64, each with its own scale. One very large input would coarsen its whole
group, so weights and activations are first turned by the same Hadamard matrix. That leaves every dot
product as it was, and spreads the large value over all 64.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .compiling import DOT_PRODUCT

GROUP = 64
TILE = 32 if DOT_PRODUCT == "avx512vnni" else 16  # outputs computed together: two registers of sums
ROWS_AT_ONCE = 1024  # bounds the float32 copy made while packing

# Symmetric, and HADAMARD @ HADAMARD is GROUP times the identity.
HADAMARD = np.array([[(-1) ** (i & j).bit_count() for j in range(GROUP)] for i in range(GROUP)], np.float32)


class Matrices(NamedTuple):
    """The same matrix of every layer, laid out in the very order that the kernel reads it."""

    values: Any  # uint8 [layers, tiles, groups, GROUP / 4, TILE, 4]: the int8 value plus 128
    scales: Any  # bfloat16 held as int16 [layers, tiles, groups, TILE]
    biases: Any  # float32 [layers, tiles * TILE]


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def finite(weights: Tensor) -> Tensor:
    """Rounding to int8 would turn a NaN into some number, without a word."""
    if not weights.isfinite().all():
        raise ValueError("The model's weights are damaged: some are not finite numbers.")
    return weights


def pack(layers: Sequence[Sequence[Any]], input_gain: Tensor | None = None) -> Matrices:
    """For each layer, stack the given linear modules into one matrix, padded with zeros.

    With `input_gain`, the columns are multiplied by it, and the inputs must be divided by it.
    """
    if not layers:
        return Matrices(np.empty((0,) * 6, np.uint8), np.empty((0,) * 4, np.int16), np.empty((0, 0), np.float32))
    outputs = round_up(sum(len(linear.weight) for linear in layers[0]), TILE)
    inputs = round_up(layers[0][0].weight.shape[1], GROUP)
    shape = (len(layers), outputs // TILE, inputs // GROUP)
    values = torch.empty(*shape, GROUP // 4, TILE, 4, dtype=torch.uint8)  # PyTorch aligns this to a cache line
    scales = torch.empty(*shape, TILE, dtype=torch.bfloat16)
    biases = torch.zeros(len(layers), outputs)
    for layer, linears in enumerate(layers):
        weight = torch.cat([linear.weight for linear in linears]) if len(linears) > 1 else linears[0].weight
        if getattr(linears[0], "bias", None) is not None:
            biases[layer, : len(weight)] = torch.cat([linear.bias for linear in linears])
        for start in range(0, len(weight), ROWS_AT_ONCE):
            rows = weight[start : start + ROWS_AT_ONCE].float() * (1 if input_gain is None else input_gain)
            tiles = slice(start // TILE, (start + ROWS_AT_ONCE) // TILE)
            values[layer, tiles], scales[layer, tiles] = _quantise(rows, inputs)
    return Matrices(values.numpy(), finite(scales).view(torch.int16).numpy(), finite(biases).numpy())


def _quantise(rows: Tensor, inputs: int) -> tuple[Tensor, Tensor]:
    rows = torch.nn.functional.pad(rows, (0, inputs - rows.shape[1], 0, -len(rows) % TILE))
    groups = rows.reshape(-1, TILE, inputs // GROUP, GROUP) @ torch.from_numpy(HADAMARD / GROUP)
    scales = (groups.abs().amax(dim=-1, keepdim=True) / 127).clamp_min(1e-20).bfloat16()
    values = (groups / scales).round().clamp(-128, 127) + 128
    return values.unflatten(-1, (-1, 4)).permute(0, 2, 3, 1, 4), scales[..., 0].transpose(1, 2)


def unpack_rows(matrices: Matrices, rows: np.ndarray) -> np.ndarray:
    """Rows of the first layer's matrix, as float32. This is how token embeddings are looked up."""
    tiles, lanes = np.divmod(rows, TILE)
    values = matrices.values[0][tiles, :, :, lanes].reshape(len(rows), -1, GROUP).astype(np.float32) - 128
    scales = (matrices.scales[0][tiles, :, lanes].astype(np.int32) << 16).view(np.float32)
    return ((values * scales[..., None]) @ HADAMARD).reshape(len(rows), -1)
