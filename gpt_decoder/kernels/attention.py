"""One token's attention over its cache. In PyTorch: model.attention.written_out_attention.

There is no mask to apply: the token is given only the keys up to its own position.
"""

from typing import Any

import numpy as np

from .compiling import inlined, kernel
from .vectors import exp, filled, fold, largest, load, maximum, prefetch, store, total

LANES = 16  # head_dim must be a multiple of this; it is also the number of keys taken at a time
WIDE = 64  # real models' heads are a multiple of this, which is about twice as fast to take at a time


@inlined
def _four_dots(query: Any, keys: Any, first: int, last: int, width: int) -> Any:
    """The query's dot products with every fourth key from `first`, each still spread over four lanes."""
    a = b = c = d = filled(0.0, LANES)
    for start in range(0, len(query), width):
        for offset in range(0, width, LANES):
            index = start + offset
            part = load(query, (index,), LANES)
            a += part * load(keys, (min(first, last), index), LANES)
            b += part * load(keys, (min(first + 4, last), index), LANES)
            c += part * load(keys, (min(first + 8, last), index), LANES)
            d += part * load(keys, (min(first + 12, last), index), LANES)
    return fold(fold(a, c, 8), fold(b, d, 8), 4)


@inlined
def _dots(query: Any, keys: Any, first: int, width: int) -> Any:
    """The query's dot products with LANES keys, one in each lane."""
    last = len(keys) - 1
    evens = fold(_four_dots(query, keys, first, last, width), _four_dots(query, keys, first + 2, last, width), 2)
    odds = fold(_four_dots(query, keys, first + 1, last, width), _four_dots(query, keys, first + 3, last, width), 2)
    return fold(evens, odds, 1)


@inlined
def _mix(weights: Any, values: Any, first: int, output: Any, width: int) -> None:
    """Add LANES values to `output`, each times its weight."""
    for index in range(0, len(output), width):
        mixed = load(output, (index,), width)
        for position in range(first, min(first + LANES, len(values))):
            mixed += load(values, (position, index), width) * weights[np.uint64(position)]
        store(output, (index,), mixed)


@inlined
def _prefetch_block(rows: Any, first: int) -> None:
    for index in range(0, LANES * rows.shape[1], 64 // rows.itemsize):
        prefetch(rows, (first, index))


@kernel
def _softmax(scores: Any, length: int, scale: float) -> None:
    for position in range(length, length + LANES):
        scores[position] = -np.inf
    peaks, sums = load(scores, (0,), LANES), filled(0.0, LANES)
    for first in range(0, length, LANES):
        peaks = maximum(peaks, load(scores, (first,), LANES))
    peak = largest(peaks)
    for first in range(0, length, LANES):
        weights = exp((load(scores, (first,), LANES) - peak) * scale)
        store(scores, (first,), weights)
        sums += weights
    share = 1 / total(sums)
    for first in range(0, length, LANES):
        store(scores, (first,), load(scores, (first,), LANES) * share)


@kernel
def _rescale(scores: Any, scales: Any, length: int) -> None:
    """An int8 key or value is never expanded: its scale goes on the one number that multiplies it."""
    for head in range(len(scores)):
        for position in range(min(length, len(scales))):
            scores[head, position] *= scales[position]


@kernel
def attend(queries: Any, keys: Any, values: Any, key_scales: Any, value_scales: Any, scores: Any, outputs: Any) -> None:
    """The query heads that share one key/value head, so that the cache is read once for all of them.

    queries, outputs: [heads, head_dim]        keys, values: [length, head_dim], float32 or int8
    scores: [heads, length + LANES or more]    key_scales, value_scales: [length], or empty for float32
    """
    length, head_dim = keys.shape
    wide = head_dim % WIDE == 0
    for first in range(0, length, LANES):
        _prefetch_block(keys, first + 2 * LANES)
        for head in range(len(queries)):
            dots = _dots(queries[head], keys, first, WIDE) if wide else _dots(queries[head], keys, first, LANES)
            store(scores, (head, first), dots)
    _prefetch_block(values, 0)
    _rescale(scores, key_scales, length)
    for head in range(len(queries)):
        _softmax(scores[head], length, head_dim**-0.5)
        for index in range(head_dim):
            outputs[head, index] = 0.0
    _rescale(scores, value_scales, length)
    for first in range(0, length, LANES):
        _prefetch_block(values, first + 2 * LANES)
        for head in range(len(queries)):
            if wide:
                _mix(scores[head], values, first, outputs[head], WIDE)
            else:
                _mix(scores[head], values, first, outputs[head], LANES)
