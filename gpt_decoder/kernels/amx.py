"""The matrix product for many rows, on Intel's AMX. One of its instructions multiplies two matrices of 16 × 64 bytes.

The integer sums and the order of the float additions are those of matmul.py, so both give the same bits.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .aligned import LINE
from .byte_products import high_nibbles, low_nibbles
from .compiling import inlined, kernel
from .vectors import INT8, call_llvm, filled, load, load_bytes, prefetch, store, unrolled, vectors
from .weights import GROUP, PLANES, TILE, Matrices

SIDE = 16  # One instruction gives the sums of one group, for this many rows and this many output columns.
CHUNK = 16  # We unpack the weights of this many groups at a time, so that they stay in the CPU's nearest cache.
LAG = 2  # AMX is slow to deliver its sums, so we read them only after starting this many later products.
RING = 4  # The sums of this many products are kept. It must be more than LAG.
WEIGHT_VECTORS, SUM_VECTORS = CHUNK * SIDE, RING * SIDE
# What AMX needs to know of its eight registers: a format number, the bytes in a row of each, and their rows.
REGISTER_SHAPES = bytes([1] + [0] * 15 + [GROUP, 0] * 8 + [0] * 16 + [SIDE] * 8 + [0] * 8)


def _emit(builder: Any, instruction: str, *operands: Any) -> None:
    call_llvm(builder, f"llvm.x86.{instruction}", ir.VoidType(), *operands)


@intrinsic
def _acquire_registers(typing: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        _emit(builder, "ldtilecfg", context.insert_const_bytes(builder.module, REGISTER_SHAPES))

    return types.void(), generate


@intrinsic
def _release_registers(typing: Any) -> Any:
    return types.void(), lambda context, builder, signature, arguments: _emit(builder, "tilerelease")


@intrinsic
def _start_product(typing: Any, inputs_address: Any, weights: Any, sums: Any, step: Any) -> Any:
    """Multiply one group of inputs by the weights at place `step`, and write the sums to their place in the ring."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        step, stride, pointer = arguments[3], ir.IntType(64)(GROUP), INT8.as_pointer()

        def matrix_at(first_vector: Any, place: Any) -> Any:
            return builder.bitcast(builder.gep(first_vector, [builder.mul(place, place.type(SIDE))]), pointer)

        # Odd and even steps use different registers, so that a product does not wait for the previous one.
        with builder.if_else(builder.trunc(step, ir.IntType(1))) as branches:
            for turn, branch in enumerate(branches):
                result, left, right = (INT8(3 * turn + register) for register in range(3))
                with branch:
                    _emit(builder, "tilezero", result)
                    _emit(builder, "tileloaddt164", left, builder.inttoptr(arguments[0], pointer), stride)
                    _emit(builder, "tileloadd64", right, matrix_at(arguments[1], step), stride)
                    _emit(builder, "tdpbsud", result, left, right)
                    target = matrix_at(arguments[2], builder.urem(step, step.type(RING)))
                    _emit(builder, "tilestored64", result, target, stride)

    return types.void(types.uintp, weights, sums, types.intp), generate


@inlined
def _unpack(planes: Any, tile: int, half: int, groups: range, weights: Any) -> None:
    """Copy the weights of SIDE output columns to `weights`, one byte each and in the order of their inputs."""
    turns = planes.shape[3]
    for step, group in enumerate(groups):
        for turn in range(turns):
            for plane in range(PLANES):
                packed = load_bytes(planes, (plane, tile, group, turn, half, 0), SIDE)
                place = step * SIDE + turn * PLANES + plane
                if turns * PLANES == GROUP // 4:  # In int8, a turn holds four inputs.
                    weights[place] = packed
                else:
                    weights[place], weights[place + SIDE // 2] = low_nibbles(packed), high_nibbles(packed)


@inlined
def _add_group(row: int, sums: Any, step: int, inputs: Any, slot: Any, scales: Any, results: Any) -> None:
    """Turn a row's integer sums for one group into real numbers, and add them to its results."""
    products, place = sums[(step & (RING - 1)) * SIDE + row], (slot[0], np.uint64(slot[1] + row))
    results[row] += (products * inputs.scales[place] - inputs.excess[place]) * scales


@inlined
def _resume_row(row: int, outputs: Any, column: int, results: Any) -> None:
    if row < len(outputs):
        results[row] = load(outputs, (row, column), SIDE)


@inlined
def _save_row(row: int, outputs: Any, column: int, results: Any, biases: Any) -> None:
    if row < len(outputs):
        store(outputs, (row, column), results[row] + biases)


@inlined
def _multiply_chunk(
    matrices: Matrices, layer: int, column: int, groups: range, inputs: Any, outputs: Any, weights: Any, sums: Any
) -> None:
    """Add the products of some groups to SIDE columns of `outputs`. The last chunk also adds the biases."""
    tile, half = divmod(column, TILE)
    planes, scales = matrices.values[layer], matrices.scales[layer, tile]
    turns, blocks, is_last = planes.shape[3], (len(outputs) + SIDE - 1) // SIDE, groups.stop == len(scales)
    biases = load(matrices.biases, (layer, column), SIDE) if is_last else filled(0.0, SIDE)
    # Each product prefetches a small part of the next tile, so that memory is never idle.
    ahead, pace = (groups.start * TILE + len(groups) * half) * turns * 4, turns * 4 * SIDE // blocks
    _unpack(planes, tile, half, groups, weights)
    for block in range(blocks):
        results, rows = vectors(SIDE, filled(0.0, SIDE)), outputs[block * SIDE :]
        if groups.start:
            unrolled(SIDE, _resume_row, (rows, column, results))
        for step in range(len(groups) + LAG):
            if step < len(groups):
                address = inputs.values[block].ctypes.data + np.uint64((groups.start + step) * SIDE * GROUP)
                _start_product(address, weights, sums, step)
                for line in range(ahead, ahead + pace, LINE):
                    for plane in range(PLANES):
                        prefetch(planes, (plane, tile + 1, 0, 0, 0, line))
                ahead += pace
            if step >= LAG:
                group = groups.start + step - LAG
                group_scales, slot = load(scales, (group, half), SIDE), (block, group * SIDE)
                unrolled(SIDE, _add_group, (sums, step - LAG, inputs, slot, group_scales, results))
        unrolled(SIDE, _save_row, (rows, column, results, biases))


@kernel
def multiply_tiles(matrices: Matrices, layer: int, inputs: Any, outputs: Any, first_tile: int, end_tile: int) -> None:
    """Compute these tiles of output columns, for every row. `inputs` is an inputs.Activations."""
    weights, sums = vectors(WEIGHT_VECTORS, filled(0, SIDE)), vectors(SUM_VECTORS, filled(0, SIDE))
    group_count = matrices.scales.shape[2]
    _acquire_registers()
    for tile in range(first_tile, end_tile):
        for first_group in range(0, group_count, CHUNK):
            groups = range(first_group, min(first_group + CHUNK, group_count))
            for column in range(tile * TILE, (tile + 1) * TILE, SIDE):
                _multiply_chunk(matrices, layer, column, groups, inputs, outputs, weights, sums)
    _release_registers()
