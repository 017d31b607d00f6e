"""The int8 matrix product. In PyTorch: outputs = functional.linear(inputs, weight, bias)."""

from typing import Any, NamedTuple

from .compiling import DOT_PRODUCT, inlined, kernel
from .vectors import (
    butterfly,
    dot_bytes,
    filled,
    fold,
    largest,
    load,
    load_bytes,
    maximum,
    prefetch,
    rounded,
    store,
    total,
)
from .weights import GROUP, TILE, Matrices

PAIRS_MUST_FIT = DOT_PRODUCT == "avx2"  # in int8, or its instruction would saturate: see vectors._dot_with_avx2
LINE = 64  # bytes that memory delivers at a time
LEAD = 2 * GROUP * TILE  # how many bytes ahead of its arithmetic a thread asks for weights


class Activations(NamedTuple):
    """Rows of inputs, in int8."""

    values: Any  # int8 [rows, inputs]
    scales: Any  # float32 [rows, groups]
    offsets: Any  # int32 [rows, groups]: cancels the 128 that was added to every weight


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
        into.offsets[row, group] = -128 * total(values)


@inlined
def _weights_at(values: Any, group: int, quad: int, ahead: tuple[int, int]) -> Any:
    """Also asks memory for later weights: from byte ahead[0] on, and ahead[1] bytes for each line that is used."""
    lines = 4 * TILE // LINE
    for line in range(lines):
        prefetch(values, (0, 0, 0, ahead[0] + ahead[1] * ((group * (GROUP // 4) + quad) * lines + line)))
    return load_bytes(values, (group, quad, 0, 0), TILE)


@inlined
def _one_row(values: Any, scales: Any, inputs: Activations, row: int, ahead: tuple[int, int]) -> Any:
    result = filled(0.0, TILE)
    for group in range(len(values)):
        sums = filled(inputs.offsets[row, group], TILE)
        for quad in range(GROUP // 4):
            weights = _weights_at(values, group, quad, ahead)
            sums = dot_bytes(inputs.values, (row, group * GROUP + 4 * quad), weights, sums)
        result += sums * (load(scales, (group, 0), TILE) * inputs.scales[row, group])
    return result


@inlined
def _four_rows(values: Any, scales: Any, inputs: Activations, rows: tuple[int, ...], ahead: tuple[int, int]) -> Any:
    """The same sums as _one_row, but each weight is loaded once for four rows."""
    a, b, c, d = rows
    result_a = result_b = result_c = result_d = filled(0.0, TILE)
    for group in range(len(values)):
        sums_a, sums_b = filled(inputs.offsets[a, group], TILE), filled(inputs.offsets[b, group], TILE)
        sums_c, sums_d = filled(inputs.offsets[c, group], TILE), filled(inputs.offsets[d, group], TILE)
        for quad in range(GROUP // 4):
            weights, column = _weights_at(values, group, quad, ahead), group * GROUP + 4 * quad
            sums_a = dot_bytes(inputs.values, (a, column), weights, sums_a)
            sums_b = dot_bytes(inputs.values, (b, column), weights, sums_b)
            sums_c = dot_bytes(inputs.values, (c, column), weights, sums_c)
            sums_d = dot_bytes(inputs.values, (d, column), weights, sums_d)
        scale = load(scales, (group, 0), TILE)
        result_a += sums_a * (scale * inputs.scales[a, group])
        result_b += sums_b * (scale * inputs.scales[b, group])
        result_c += sums_c * (scale * inputs.scales[c, group])
        result_d += sums_d * (scale * inputs.scales[d, group])
    return result_a, result_b, result_c, result_d


@kernel
def multiply(matrices: Matrices, layer: int, inputs: Activations, outputs: Any, share: int, shares: int) -> None:
    """Compute one of `shares` runs of output columns, for every row."""
    tiles, last = matrices.values.shape[1], len(outputs) - 1
    passes = last // 4 + 1
    for tile in range(tiles * share // shares, tiles * (share + 1) // shares):
        values, scales, column = matrices.values[layer, tile], matrices.scales[layer, tile], tile * TILE
        bias = load(matrices.biases, (layer, column), TILE)
        for row in range(0, last + 1, 4):
            # Each of several passes over this tile fetches a part of the next one, so that memory is never idle.
            ahead = (LEAD if passes == 1 else values.size + row // 4 * (values.size // passes), LINE // passes)
            if row == last:
                store(outputs, (row, column), _one_row(values, scales, inputs, row, ahead) + bias)
                continue
            results = _four_rows(values, scales, inputs, (row, row + 1, min(row + 2, last), min(row + 3, last)), ahead)
            for offset in range(min(4, last + 1 - row)):
                store(outputs, (row + offset, column), results[offset] + bias)
