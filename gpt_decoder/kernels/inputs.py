"""The int8 format of a matrix product's inputs. Like the weights, they are rotated and scaled in groups."""

from typing import Any, NamedTuple

import numpy as np
import torch

from . import amx
from .byte_products import prepare_inputs
from .compiling import ADDS_PAIRS_IN_16_BITS, DOT_PRODUCT, HAS_AMX, HAS_WIDE_REGISTERS, inlined, kernel
from .vectors import hadamard, largest, load, maximum, pair_sums, rounded, store, total
from .weights import GROUP, Matrices, bits_of

BYTE_OFFSET = 0.0 if DOT_PRODUCT == "dotprod" else 128.0  # This was added to each int8 weight, and must be cancelled.
NIBBLE_OFFSET = 7.5  # This was added to each int4 weight.
ROWS = 6 if HAS_WIDE_REGISTERS else 4  # The CPU has registers for the sums of this many rows.
BLOCK = amx.SIDE if HAS_AMX else ROWS  # The inputs of up to this many rows are stored together.

compiled_bits_of = inlined(bits_of)


class Activations(NamedTuple):
    """Rows of inputs in int8, in blocks of rows. A slot is one group of one row: group * block_rows + row."""

    values: Any  # int8 [blocks, slots * GROUP], as prepare_inputs gives them
    scales: Any  # float32 [blocks, slots]
    excess: Any  # float32 [blocks, slots]: what a slot's products, times its scale, gain from the weights' offset.
    block_rows: int  # A block has room for this many rows.


def empty_activations(rows: int, inputs: int) -> Activations:
    # A few rows get a block of their own size. In a larger one, they would be evenly spaced in memory, and so would
    # compete for the same few places in the CPU's cache. AMX takes more than ROWS rows, and relies on whole blocks.
    block_rows = rows if rows <= ROWS else BLOCK
    shape = (-(-rows // BLOCK), inputs // GROUP * block_rows)
    values = torch.empty(shape[0], shape[1] * GROUP, dtype=torch.int8, device="cpu").numpy()  # PyTorch aligns it.
    # AMX also multiplies the unused rows of the last block, where random bits could be slow subnormal numbers.
    return Activations(values, np.zeros(shape, np.float32), np.zeros(shape, np.float32), block_rows)


@kernel
def quantise(floats: Any, size: int, matrices: Matrices, layer: int, into: Activations, row: int) -> None:
    """Rotate each group of floats[:size] by the Hadamard matrix, and round it to int8, as an input of this matrix."""
    offset = BYTE_OFFSET if compiled_bits_of(matrices) == 8 else NIBBLE_OFFSET
    input_scales, padded = matrices.input_scales[layer], (size + GROUP - 1) // GROUP * GROUP
    for index in range(size, padded):
        floats[index] = 0.0
    for group in range(padded // GROUP):
        values = hadamard(load(floats, (group * GROUP,), GROUP) * load(input_scales, (group * GROUP,), GROUP))
        peaks = maximum(values, 0.0 - values)
        if ADDS_PAIRS_IN_16_BITS:  # Then the sum of two neighbouring inputs must fit in int8 too.
            pairs = pair_sums(values)
            peaks = maximum(peaks, maximum(pairs, 0.0 - pairs))
        scale = largest(peaks) / 127 + 1e-20
        values = rounded(values * (1 / scale))
        block, slot = row // BLOCK, group * into.block_rows + row % BLOCK
        store(into.values, (block, slot * GROUP), prepare_inputs(values))
        into.scales[block, slot] = scale
        into.excess[block, slot] = offset * total(values) * scale
