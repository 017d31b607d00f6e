"""The int8 format of a weight matrix.

Inputs are taken in groups of 64, each with its own scale. One very large input would coarsen its whole
group, so weights and activations are first rotated by the same Hadamard matrix. That leaves every dot
product as it was, and spreads the large value over all 64.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .compiling import DOT_PRODUCT

GROUP = 64
TILE = 32 if DOT_PRODUCT == "avx512vnni" else 16  # outputs computed together: two registers of sums
ROWS_AT_ONCE = 256  # bounds the float32 copy made while packing

# Symmetric, and HADAMARD @ HADAMARD is GROUP times the identity.
HADAMARD = np.array([[(-1) ** (i & j).bit_count() for j in range(GROUP)] for i in range(GROUP)], np.float32)


class Matrices(NamedTuple):
    """The same matrix of every layer, padded with zeros, and laid out in the very order that the kernel reads it."""

    values: Any  # uint8 [layers, tiles, groups, GROUP / 4, TILE, 4]: the int8 value plus 128
    scales: Any  # bfloat16 held as int16 [layers, tiles, groups, TILE]
    biases: Any  # float32 [layers, tiles * TILE]
    input_scales: Any  # float32 [layers, groups * GROUP]: inputs are multiplied by these, and columns were divided


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def finite(weights: Tensor) -> Tensor:
    """Rounding to an integer would turn a NaN into some number, without a word."""
    if not weights.isfinite().all():
        raise ValueError("The model's weights are damaged: some are not finite numbers.")
    return weights


def empty_matrices(layers: int, outputs: int, inputs: int) -> Matrices:
    outputs, inputs = round_up(outputs, TILE), round_up(inputs, GROUP)
    shape = (layers, outputs // TILE, inputs // GROUP)
    return Matrices(
        torch.empty(*shape, GROUP // 4, TILE, 4, dtype=torch.uint8).numpy(),  # PyTorch aligns this to a cache line
        np.empty((*shape, TILE), np.int16),
        np.zeros((layers, outputs), np.float32),
        np.ones((layers, inputs), np.float32),
    )


def write_matrix(matrices: Matrices, layer: int, weight: Tensor) -> None:
    """Quantise one layer's weight, [outputs, inputs]. Its input scales must be set first."""
    input_scales = torch.from_numpy(matrices.input_scales[layer])
    for start in range(0, len(weight), ROWS_AT_ONCE):
        rows = weight[start : start + ROWS_AT_ONCE].float()
        rows = functional.pad(rows, (0, len(input_scales) - rows.shape[1], 0, -len(rows) % TILE)) / input_scales
        groups = rows.reshape(-1, TILE, len(input_scales) // GROUP, GROUP) @ torch.from_numpy(HADAMARD / GROUP)
        values, scales = _round_to_int8(groups)
        tiles = slice(start // TILE, (start + ROWS_AT_ONCE) // TILE)
        matrices.values[layer, tiles] = (
            values.view(torch.int32).permute(0, 2, 3, 1).contiguous()[..., None].view(torch.uint8)
        )
        matrices.scales[layer, tiles] = finite(scales)[..., 0].transpose(1, 2).view(torch.int16)


def _round_to_int8(groups: Tensor) -> tuple[Tensor, Tensor]:
    scales = (groups.abs().amax(dim=-1, keepdim=True) / 127).clamp_min(1e-20).bfloat16()
    return (groups / scales.float()).round_().clamp_(-128, 127).add_(128).to(torch.uint8), scales


def unpack_rows(matrices: Matrices, rows: np.ndarray) -> np.ndarray:
    """Rows of the first layer's matrix, as float32. This is how token embeddings are looked up."""
    tiles, lanes = np.divmod(rows, TILE)
    values = matrices.values[0][tiles, :, :, lanes].reshape(len(rows), -1, GROUP).astype(np.float32) - 128
    scales = (matrices.scales[0][tiles, :, lanes].astype(np.int32) << 16).view(np.float32)
    return ((values * scales[..., None]) @ HADAMARD).reshape(len(rows), -1) * matrices.input_scales[0]
