"""The int8 and int4 formats of a weight matrix.

Inputs are taken in groups of 64, each with its own scale. One very large input would coarsen its whole
group, so weights and activations are first rotated by the same Hadamard matrix. That leaves every dot
product as it was, and spreads the large value over all 64.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .compiling import CPU_FAMILY, HAS_WIDE_REGISTERS

GROUP = 64
TILE = 32 if HAS_WIDE_REGISTERS else 16  # This many outputs are computed together, in two registers.
# A matrix is interleaved over this many regions of memory. Most cores read four streams faster than one,
# but Zen 5 is up to a tenth faster with a single stream, in pages of 2 MB.
PLANES = 1 if CPU_FAMILY == "Zen 5" else 4
WEIGHTS_AT_ONCE = 2**17  # Packing takes this many at a time, so that they stay in the CPU's cache.
INT4_STEPS = (0.29, 0.335, 0.38, 0.44)  # Each group tries these steps, as shares of its root mean square.

# This matrix is symmetric, and HADAMARD @ HADAMARD is GROUP times the identity.
HADAMARD = np.array([[(-1) ** (i & j).bit_count() for j in range(GROUP)] for i in range(GROUP)], np.float32)


class Matrices(NamedTuple):
    """The same matrix of every layer, padded with zeros, and laid out in the very order that the kernel reads it."""

    # uint8 [layers, PLANES, tiles, groups, turns, TILE, 4]. A turn holds four bytes for each output, and a group's
    # turns are dealt to the planes like cards. In int8, a byte is the value plus 128. In int4, it is two values plus
    # 7.5: its low half is for the group's first 32 inputs, and its high half for the others.
    values: Any
    scales: Any  # bfloat16 held as int16 [layers, tiles, groups, TILE]
    biases: Any  # float32 [layers, tiles * TILE]
    input_scales: Any  # float32 [layers, groups * GROUP]: inputs are multiplied by these, and columns were divided


def round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple


def finite(weights: Tensor) -> Tensor:
    """Refuse NaN and infinity, which rounding would silently turn into ordinary integers."""
    if not weights.isfinite().all():
        raise ValueError("The model's weights are damaged: some are not finite numbers.")
    return weights


def empty_matrices(layers: int, outputs: int, inputs: int, bits: int = 8) -> Matrices:
    outputs, inputs = round_up(outputs, TILE), round_up(inputs, GROUP)
    shape = (layers, outputs // TILE, inputs // GROUP)
    return Matrices(
        # PyTorch aligns this to a line of the CPU's cache.
        torch.empty(layers, PLANES, *shape[1:], 2 * bits // PLANES, TILE, 4, dtype=torch.uint8).numpy(),
        np.empty((*shape, TILE), np.int16),
        np.zeros((layers, outputs), np.float32),
        np.ones((layers, inputs), np.float32),
    )


def bits_of(matrices: Matrices) -> int:
    """A group has 16 turns in int8, and 8 in int4."""
    return matrices.values.shape[4] * PLANES // 2


def write_matrix(matrices: Matrices, layer: int, weight: Tensor) -> None:
    """Quantise one layer's weight, [outputs, inputs]. Its input scales must be set first."""
    input_scales, rotation = torch.from_numpy(matrices.input_scales[layer]), torch.from_numpy(HADAMARD / GROUP)
    count = round_up(WEIGHTS_AT_ONCE // len(input_scales) or 1, TILE)
    for start in range(0, len(weight), count):
        rows = weight[start : start + count].float()
        rows = functional.pad(rows, (0, len(input_scales) - rows.shape[1], 0, -len(rows) % TILE)) / input_scales
        groups = rows.reshape(-1, TILE, len(input_scales) // GROUP, GROUP) @ rotation
        values, scales = _round_to_int8(groups) if bits_of(matrices) == 8 else _round_to_int4(groups)
        tiles, fours = (
            slice(start // TILE, (start + count) // TILE),
            values.view(torch.int32).unflatten(-1, (-1, PLANES)),
        )
        matrices.values[layer, :, tiles].view(np.int32)[..., 0] = fours.permute(4, 0, 2, 3, 1).numpy()
        matrices.scales[layer, tiles] = finite(scales)[..., 0].transpose(1, 2).view(torch.int16)


def _round_to_int4(groups: Tensor) -> tuple[Tensor, Tensor]:
    """Round to 16 evenly spaced levels. Each group takes the step with the least error, even if that clips values."""
    size = groups.square().mean(dim=-1, keepdim=True).sqrt().clamp_min(1e-20)
    scales, best = size, torch.zeros_like(size)
    for share in INT4_STEPS:
        levels = (groups / (share * size)).floor_().clamp_(-8, 7).add_(0.5)
        match, energy = (levels * groups).sum(dim=-1, keepdim=True), levels.square_().sum(dim=-1, keepdim=True)
        fitted = match / energy  # This is the least-squares step for these levels.
        scales, best = torch.where(fitted * match > best, fitted, scales), torch.maximum(best, fitted * match)
    scales = scales.bfloat16()
    low, high = (groups / scales.float()).floor_().clamp_(-8, 7).add_(8).chunk(2, dim=-1)
    return low.add(high, alpha=16).to(torch.uint8), scales


def _round_to_int8(groups: Tensor) -> tuple[Tensor, Tensor]:
    scales = (groups.abs().amax(dim=-1, keepdim=True) / 127).clamp_min(1e-20).bfloat16()
    return (groups / scales.float()).round_().clamp_(-128, 127).add_(128).to(torch.uint8), scales
