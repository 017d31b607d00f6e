"""The two limits of this machine: how fast it reads memory, and how fast it multiplies bytes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from measuring import seconds_of

from gpt_decoder.kernels.aligned import aligned_empty
from gpt_decoder.kernels.byte_products import dot_bytes
from gpt_decoder.kernels.compiling import inlined, kernel
from gpt_decoder.kernels.inputs import ROWS
from gpt_decoder.kernels.team import thread_count
from gpt_decoder.kernels.vectors import filled, load_bytes, store, unrolled, vectors
from gpt_decoder.kernels.weights import TILE

STEPS = 64  # The bytes of so many steps stay in the CPU's nearest cache.


def _best_seconds(work: Callable[[Any], object], parts: list[Any]) -> float:
    with ThreadPoolExecutor(len(parts)) as pool:
        return min(seconds_of(lambda: list(pool.map(work, parts))) for _ in range(10))


def read_bandwidth() -> float:
    """Bytes per second, with as many threads as the engines have, from buffers larger than the CPU's caches."""
    buffers = [np.ones(2**27, np.int32) for _ in range(thread_count())]
    return sum(buffer.nbytes for buffer in buffers) / _best_seconds(np.max, buffers)


@inlined
def _add_row(row: int, inputs: Any, step: int, weights: Any, sums: Any) -> None:
    sums[row] = dot_bytes(inputs, (step, 4 * row), weights, sums[row])


@kernel
def _only_products(inputs: Any, weights: Any, repeats: int, outputs: Any) -> None:
    sums = vectors(ROWS, filled(0, TILE))
    for _ in range(repeats):
        for step in range(STEPS):
            unrolled(ROWS, _add_row, (inputs, step, load_bytes(weights, (step, 0), TILE), sums))
    for row in range(ROWS):
        store(outputs, (row, 0), sums[row] * 1.0)


def peak_products() -> float:
    """Products of two bytes per second, in a loop that does nothing else, with the vector instructions that we choose.

    AMX is not counted, so a CPU that has it may read a prompt faster than this.
    """
    inputs, repeats = np.ones((STEPS, 4 * ROWS), np.int8), 200_000
    weights = aligned_empty((STEPS, 4 * TILE), np.uint8)
    weights.fill(1)
    outputs = [np.empty((ROWS, TILE), np.float32) for _ in range(thread_count())]
    seconds = _best_seconds(lambda each: _only_products(inputs, weights, repeats, each), outputs)
    return len(outputs) * repeats * STEPS * ROWS * 4 * TILE / seconds
