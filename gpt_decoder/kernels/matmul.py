"""The matrix product, in integers. In PyTorch: outputs = functional.linear(inputs, weight, bias)."""

from typing import Any, NamedTuple

import numpy as np

from .compiling import DOT_PRODUCT, inlined, kernel
from .vectors import (
    butterfly,
    dot_bytes,
    dot_nibbles,
    filled,
    finish_nibbles,
    fold,
    high_nibbles,
    largest,
    load,
    load_bytes,
    low_nibbles,
    maximum,
    prefetch,
    rounded,
    store,
    total,
)
from .weights import GROUP, PLANES, TILE, Matrices

PAIRS_MUST_FIT = DOT_PRODUCT == "avx2"  # in int8, or its instruction would saturate: see vectors._multiply_pairs
BYTE_OFFSET = 0.0 if DOT_PRODUCT == "dotprod" else 128.0  # what was added to each weight, and is still to cancel
LINE = 64  # bytes that memory delivers at a time
LEAD = 512  # how many bytes ahead of its arithmetic a thread asks for weights, in each plane


class Activations(NamedTuple):
    """Rows of inputs, in int8."""

    values: Any  # int8 [rows, inputs]
    scales: Any  # float32 [rows, groups]
    sums: Any  # float32 [rows, groups]: of the values, to cancel what was added to every weight


@kernel
def quantise(floats: Any, size: int, input_scales: Any, into: Activations, row: int) -> None:
    """Rotate each group of floats[:size] by the Hadamard matrix, and round it to int8."""
    padded = (size + GROUP - 1) // GROUP * GROUP
    for index in range(size, padded):
        floats[index] = 0.0
    for group in range(padded // GROUP):
        values = load(floats, (group * GROUP,), GROUP) * load(input_scales, (group * GROUP,), GROUP)
        for _ in range(6):  # log2(GROUP) butterflies multiply by HADAMARD
            values = butterfly(values)
        peaks = maximum(values, 0.0 - values)
        if PAIRS_MUST_FIT:
            peaks = maximum(peaks, fold(values, 0.0 - values, 1))
        scale = largest(peaks) / 127 + 1e-20
        values = rounded(values * (1 / scale))
        store(into.values, (row, group * GROUP), values)
        into.scales[row, group] = scale
        into.sums[row, group] = total(values)


@inlined
def _weights_at(planes: Any, group: int, turn: int, bits: int, ahead: tuple[int, int]) -> Any:
    """One turn's bytes of a group, whose number counts from the matrix's first.

    Also asks memory for later ones: from byte ahead[0] of a plane on, and ahead[1] bytes for each line that is used.
    """
    plane, start = turn % PLANES, (group * (bits // 2) + turn // PLANES) * 4 * TILE
    for line in range(4 * TILE // LINE):
        prefetch(planes, (plane, 0, 0, 0, 0, ahead[0] + ahead[1] * (start // LINE + line)))
    return load_bytes(planes, (plane, 0, 0, 0, 0, start), TILE)


@inlined
def _add_products(inputs: Activations, row: int, column: int, weights: Any, sums: Any, bits: int) -> Any:
    if bits == 8:
        return dot_bytes(inputs.values, (row, column), weights, sums)
    sums = dot_nibbles(inputs.values, (row, column), low_nibbles(weights), sums)
    return dot_nibbles(inputs.values, (row, column + GROUP // 2), high_nibbles(weights), sums)


@inlined
def _finished(sums: Any, bits: int) -> Any:
    """Return the sums as 32-bit integers. With 4-bit weights, AVX2 keeps them in 16 bits until the end of a group."""
    return sums if bits == 8 else finish_nibbles(sums)


@inlined
def _scaled(inputs: Activations, row: int, group: int, products: Any, scales: Any, bits: int) -> Any:
    """Turn a group's integer dot products into real numbers."""
    offset = BYTE_OFFSET if bits == 8 else 7.5
    return (products - np.float32(offset) * inputs.sums[row, group]) * (scales * inputs.scales[row, group])


@inlined
def _one_row(planes: Any, scales: Any, tile: int, inputs: Activations, row: int, ahead: Any, bits: int) -> Any:
    """Even and odd planes have separate sums, so that a product need not wait for the result of the previous one."""
    result = filled(0.0, TILE)
    for group in range(len(scales)):
        even = odd = filled(0, TILE)
        for lap in range(2 * bits // PLANES):
            for plane in range(0, PLANES, 2):
                turn = lap * PLANES + plane
                weights = _weights_at(planes, tile * len(scales) + group, turn, bits, ahead)
                even = _add_products(inputs, row, group * GROUP + 4 * turn, weights, even, bits)
                weights = _weights_at(planes, tile * len(scales) + group, turn + 1, bits, ahead)
                odd = _add_products(inputs, row, group * GROUP + 4 * (turn + 1), weights, odd, bits)
        products = _finished(even, bits) + _finished(odd, bits)
        result += _scaled(inputs, row, group, products, load(scales, (group, 0), TILE), bits)
    return result


@inlined
def _four_rows(planes: Any, scales: Any, tile: int, inputs: Activations, rows: Any, ahead: Any, bits: int) -> Any:
    """The same sums as _one_row, but each weight is loaded once for four rows."""
    a, b, c, d = rows
    result_a = result_b = result_c = result_d = filled(0.0, TILE)
    for group in range(len(scales)):
        sums_a = sums_b = sums_c = sums_d = filled(0, TILE)
        for lap in range(2 * bits // PLANES):
            for plane in range(PLANES):
                turn = lap * PLANES + plane
                weights = _weights_at(planes, tile * len(scales) + group, turn, bits, ahead)
                column = group * GROUP + 4 * turn
                sums_a = _add_products(inputs, a, column, weights, sums_a, bits)
                sums_b = _add_products(inputs, b, column, weights, sums_b, bits)
                sums_c = _add_products(inputs, c, column, weights, sums_c, bits)
                sums_d = _add_products(inputs, d, column, weights, sums_d, bits)
        scale = load(scales, (group, 0), TILE)
        result_a += _scaled(inputs, a, group, _finished(sums_a, bits), scale, bits)
        result_b += _scaled(inputs, b, group, _finished(sums_b, bits), scale, bits)
        result_c += _scaled(inputs, c, group, _finished(sums_c, bits), scale, bits)
        result_d += _scaled(inputs, d, group, _finished(sums_d, bits), scale, bits)
    return result_a, result_b, result_c, result_d


@inlined
def _multiply_tile(matrices: Matrices, layer: int, tile: int, inputs: Activations, outputs: Any, bits: int) -> None:
    planes, scales, column = matrices.values[layer], matrices.scales[layer, tile], tile * TILE
    bias, last = load(matrices.biases, (layer, column), TILE), len(outputs) - 1
    passes, size = last // 4 + 1, len(scales) * bits * 2 * TILE
    pace = LINE // passes
    for row in range(0, last + 1, 4):
        # Each of several passes over this tile fetches a part of the next one, so that memory is never idle.
        first = (tile + 1) * size + row // 4 * (size // passes) - pace * (tile * size // LINE)
        ahead = (LEAD if passes == 1 else first, pace)
        if row == last:
            store(outputs, (row, column), _one_row(planes, scales, tile, inputs, row, ahead, bits) + bias)
            continue
        rows = (row, row + 1, min(row + 2, last), min(row + 3, last))
        results = _four_rows(planes, scales, tile, inputs, rows, ahead, bits)
        for offset in range(min(4, last + 1 - row)):
            store(outputs, (row + offset, column), results[offset] + bias)


@kernel
def multiply(matrices: Matrices, layer: int, inputs: Activations, outputs: Any, share: int, shares: int) -> None:
    """Compute one of `shares` runs of output columns, for every row."""
    tiles = matrices.values.shape[2]
    for tile in range(tiles * share // shares, tiles * (share + 1) // shares):
        if matrices.values.shape[4] == 4:  # with a constant, each format gets a loop of its own
            _multiply_tile(matrices, layer, tile, inputs, outputs, 8)
        else:
            _multiply_tile(matrices, layer, tile, inputs, outputs, 4)
