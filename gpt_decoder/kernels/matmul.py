"""The matrix product, in integers. In PyTorch: outputs = functional.linear(inputs, weight, bias)."""

from typing import Any

import numpy as np

from . import amx
from .aligned import LINE
from .byte_products import dot_bytes, dot_nibbles, finish_bytes, finish_nibbles, high_nibbles, low_nibbles
from .compiling import ADDS_PAIRS_IN_16_BITS, CPU_FAMILY, HAS_AMX, inlined, kernel
from .inputs import ROWS, Activations, compiled_bits_of
from .vectors import filled, load, load_bytes, prefetch_far, prefetch_once, store, unrolled, vectors
from .weights import GROUP, PLANES, TILE, Matrices

MANY_ROWS = 16  # From this many rows on, a product waits for arithmetic much more than for memory.
LAP = 4  # The inner loop takes this many turns at a time. See weights.Matrices for a turn.
LAP_BYTES = LAP * 4 * TILE // PLANES  # A lap reads this many bytes of each plane.
LEAD = 8192 // PLANES  # A thread prefetches the weights this many bytes ahead of its arithmetic, in each plane.
# A product of up to FEW_ROWS rows mostly waits for memory. The CPUs named here are then up to a fifth faster
# with a short lead and prefetch_once, which also leaves more of Python's data in their larger caches.
FEW_ROWS, FEW_ROWS_LEAD, _prefetch_for_few_rows = {
    "Zen 1 to 3": (3, 384, prefetch_once),
    "Zen 5": (1, 3328, prefetch_once),
}.get(CPU_FAMILY, (1, LEAD, prefetch_far))
SCALES_LEAD = 8  # The scales are prefetched this many groups ahead.


def _product(rows: int, bits: int, has_few_rows: bool) -> Any:
    """Return the loop for this number of rows and of bits. They are constants in it, so its sums stay in registers.

    `has_few_rows` is True if the whole product has at most FEW_ROWS rows. The loop then keeps a constant lead.
    """
    # An instruction that multiplies and adds is slow to give its result. So a single row has two sums, used in turn.
    chains = 2 if rows == 1 and not ADDS_PAIRS_IN_16_BITS else 1
    sum_count, laps = rows * chains, 2 * bits // LAP
    fetch = _prefetch_for_few_rows if has_few_rows else prefetch_far

    @inlined
    def add_row(row: int, weights: Any, values: Any, column: int, turn: int, sums: Any) -> None:
        chain, first = row * chains + turn, column + row * GROUP
        if bits == 8:
            sums[chain] = dot_bytes(values, (first,), weights, sums[chain])
        else:
            sums[chain] = dot_nibbles(values, (first,), low_nibbles(weights), sums[chain])
            sums[chain] = dot_nibbles(values, (first + GROUP // 2,), high_nibbles(weights), sums[chain])

    @inlined
    def add_turn(turn: int, planes: Any, start: int, ahead: int, values: Any, column: int, sums: Any) -> None:
        """Load the weights of four inputs, once, and add their products to the sums of every row."""
        plane, offset = turn % PLANES, turn // PLANES * 4 * TILE
        for line in range(offset, offset + 4 * TILE, LINE):
            fetch(planes, (plane, 0, 0, 0, 0, (start + FEW_ROWS_LEAD if has_few_rows else ahead) + line))
        weights = load_bytes(planes, (plane, 0, 0, 0, 0, start + offset), TILE)
        unrolled(rows, add_row, (weights, values, column + 4 * turn, turn % chains, sums))

    @inlined
    def add_group(row: int, sums: Any, inputs: Activations, block: int, slot: int, scales: Any, results: Any) -> None:
        """Turn a row's integer sums for one group into real numbers, and add them to its results."""
        products, place = _finished(sums[row * chains], bits), (block, np.uint64(slot + row))
        if chains == 2:
            products += _finished(sums[1], bits)
        results[row] += (products * inputs.scales[place] - inputs.excess[place]) * scales

    @inlined
    def product(
        matrices: Matrices, layer: int, tile: int, inputs: Activations, block: int, ahead: int, pace: int, outputs: Any
    ) -> None:
        """Compute one tile of output columns, for one block of rows.

        Unless it has few rows, prefetching starts at the byte `ahead`, and moves by `pace` bytes for each lap.
        """
        planes, scales, values = matrices.values[layer], matrices.scales[layer, tile], inputs.values[block]
        results, start = vectors(rows, filled(0.0, TILE)), tile * len(scales) * laps * LAP_BYTES
        for group in range(len(scales)):
            first_scale = group * TILE  # The rows of `scales` follow each other, so one index can cross them all.
            if has_few_rows:  # With so little arithmetic, even the wait for the scales is noticed.
                fetch(scales, (0, first_scale + SCALES_LEAD * TILE))
            sums, slot = vectors(sum_count, filled(0, TILE)), group * inputs.block_rows
            for lap in range(laps):
                unrolled(LAP, add_turn, (planes, start, ahead, values, slot * GROUP + lap * 4 * LAP, sums))
                start, ahead = start + LAP_BYTES, ahead + pace
            unrolled(rows, add_group, (sums, inputs, block, slot, load(scales, (0, first_scale), TILE), results))
        biases = load(matrices.biases, (layer, tile * TILE), TILE)
        for row in range(rows):
            store(outputs, (block * ROWS + row, tile * TILE), results[row] + biases)

    return product


@inlined
def _finished(sums: Any, bits: int) -> Any:
    """Without VNNI, the sums stay in 16 bits until a group ends. Multiplying by 1.0 turns them into floats."""
    return 1.0 * (finish_bytes(sums) if bits == 8 else finish_nibbles(sums))


def _up_to(most: int, has_few_rows: bool) -> Any:
    """Return a function that calls the right loop for any number of rows from 1 to `most`."""
    with_8_bits, with_4_bits = _product(most, 8, has_few_rows), _product(most, 4, has_few_rows)
    with_fewer_rows = _up_to(most - 1, has_few_rows) if most > 1 else inlined(lambda rows, bits, arguments: None)

    @inlined
    def choose(rows: int, bits: int, arguments: Any) -> None:
        if rows < most:
            with_fewer_rows(rows, bits, arguments)
        elif bits == 8:
            with_8_bits(*arguments)
        else:
            with_4_bits(*arguments)

    return choose


_multiply_block, _multiply_few_rows = _up_to(ROWS, has_few_rows=False), _up_to(FEW_ROWS, has_few_rows=True)
_multiply_with_amx = amx.multiply_tiles if HAS_AMX else inlined(lambda *arguments: None)  # It compiles only for AMX.


@inlined
def _tiles_before(share: int, shares: int, tiles: int, rows: int) -> int:
    """With many rows, each share is smaller than the one before, so that the threads finish at nearly the same time."""
    if rows < MANY_ROWS:
        return tiles * share // shares
    return tiles - tiles * (shares - share) ** 2 // shares**2


@kernel
def multiply(matrices: Matrices, layer: int, inputs: Activations, outputs: Any, share: int, shares: int) -> None:
    """Divide the output columns into `shares` parts, and compute one of them, for every row."""
    _, _, tiles, groups, turns, _, _ = matrices.values.shape
    first_tile = _tiles_before(share, shares, tiles, len(outputs))
    end_tile = _tiles_before(share + 1, shares, tiles, len(outputs))
    if HAS_AMX and len(outputs) > ROWS:
        _multiply_with_amx(matrices, layer, inputs, outputs, first_tile, end_tile)
        return
    blocks, tile_bytes = (len(outputs) + ROWS - 1) // ROWS, groups * turns * 4 * TILE
    for tile in range(first_tile, end_tile):
        for block in range(blocks):
            # With several blocks, each of them prefetches a part of the next tile, so that memory is never idle.
            ahead = tile * tile_bytes + (LEAD if blocks == 1 else tile_bytes + tile_bytes * block // blocks)
            arguments = (matrices, layer, tile, inputs, block, ahead, LAP_BYTES // blocks, outputs)
            if len(outputs) <= FEW_ROWS:
                _multiply_few_rows(len(outputs), compiled_bits_of(matrices), arguments)
            else:
                _multiply_block(len(outputs) - block * ROWS, compiled_bits_of(matrices), arguments)
