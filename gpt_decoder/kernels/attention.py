"""Attention over the cache. In PyTorch: model.attention.written_out_attention.

There is no mask to apply: each query is given the range of positions that it may see.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import inlined, kernel
from .vectors import exp, filled, largest, load, maximum, prefetch, store, total, unrolled, vectors

LANES = 16  # head_dim must be a multiple of this. It is also the number of tokens in a block of the cache.
QUERIES = 4  # This many queries share each load of a key or a value.


class Query(NamedTuple):
    """One head of one token. It sees the positions from `start` up to `end`."""

    vector: Any  # [head_dim]
    output: Any  # [head_dim]
    start: int
    end: int


class Pages(NamedTuple):
    """The keys, or the values, of one head of one layer of one sequence.

    A page of values is [LANES, head_dim]. A page of keys is transposed, so that each lane computes one key's score.
    """

    states: Any  # float32 or int8 [blocks, pages in a block, LANES * head_dim]: the whole cache
    scales: Any  # float32 [blocks or 0, pages in a block, LANES]
    table: Any  # For each group of LANES positions, the block that holds it.
    page: int  # The index of this head's page in each block.


@inlined
def _place(pages: Pages, position: int) -> tuple[int, int]:
    return pages.table[position // LANES], pages.page


@inlined
def _add_to_score(row: int, queries: Any, index: int, keys: Any, sums: Any) -> None:
    sums[row] += keys * queries[row].vector[np.uint64(index)]


@inlined
def _score(queries: Any, page: Any, following: Any, first: int, scores: Any) -> None:
    """Compute each query's dot products with a page of keys, which begins at position `first`."""
    sums = vectors(QUERIES, filled(0.0, LANES))
    for index in range(len(queries[0].vector)):
        prefetch(following, (index * LANES,))
        unrolled(QUERIES, _add_to_score, (queries, index, load(page, (index * LANES,), LANES), sums))
    for row in range(QUERIES):
        store(scores, (row, first), sums[row])


@inlined
def _add_to_output(row: int, weights: Any, position: int, values: Any, sums: Any) -> None:
    sums[row] += values * weights[row, np.uint64(position)]


@inlined
def _mix(queries: Any, page: Any, following: Any, first: int, start: int, end: int, weights: Any) -> None:
    """Add a page of values, which begins at position `first`, to each query's output, each times its weight."""
    head_dim = len(queries[0].output)
    for index in range(0, head_dim, LANES):
        sums = vectors(QUERIES, filled(0.0, LANES))
        for row in range(QUERIES):
            sums[row] = load(queries[row].output, (index,), LANES)
        for position in range(max(first, start), min(first + LANES, end)):
            prefetch(following, ((index + position - first) * LANES,))
            values = load(page, ((position - first) * head_dim + index,), LANES)
            unrolled(QUERIES, _add_to_output, (weights, position, values, sums))
        for row in range(QUERIES):
            store(queries[row].output, (index,), sums[row])


@inlined
def _fill(array: Any, start: int, end: int, value: float) -> None:
    for index in range(start, end):
        array[np.uint64(index)] = value


@kernel
def _softmax(scores: Any, start: int, end: int, scale: float) -> None:
    aligned = start // LANES * LANES
    _fill(scores, aligned, start, -np.inf)  # Mask the unused parts of the first and the last page.
    store(scores, (end,), filled(-np.inf, LANES))
    peaks, sums = load(scores, (aligned,), LANES), filled(0.0, LANES)
    for first in range(aligned, end, LANES):
        peaks = maximum(peaks, load(scores, (first,), LANES))
    peak = largest(peaks)
    for first in range(aligned, end, LANES):
        weights = exp((load(scores, (first,), LANES) - peak) * scale)
        store(scores, (first,), weights)
        sums += weights
    share = 1 / total(sums)
    for first in range(aligned, end, LANES):
        store(scores, (first,), load(scores, (first,), LANES) * share)


@inlined
def _rescale(scores: Any, pages: Pages, first: int) -> None:
    """Apply the scales of int8 keys or values to the scores, which is cheaper than dequantising the cache."""
    if len(pages.scales):
        scales = load(pages.scales[_place(pages, first)], (0,), LANES)
        for row in range(QUERIES):
            store(scores, (row, first), load(scores, (row, first), LANES) * scales)


@kernel
def attend(queries: Any, keys: Pages, values: Pages, scale: float, scores: Any) -> None:
    """Attend with QUERIES queries that read the same keys and values. scores: [QUERIES, the last end + LANES].

    A query may be given twice. Its output has the same bits whichever others come with it.
    """
    start, end = queries[0].start, queries[0].end
    for query in queries:
        start, end = min(start, query.start), max(end, query.end)
    aligned = start // LANES * LANES
    for first in range(aligned, end, LANES):
        following = keys.states[_place(keys, first + LANES) if first + LANES < end else _place(values, aligned)]
        _score(queries, keys.states[_place(keys, first)], following, first, scores)
        _rescale(scores, keys, first)
    for row, query in enumerate(queries):
        _softmax(scores[row], query.start, query.end, scale)
        _fill(scores[row], start, query.start, 0.0)  # Only the other queries see these positions.
        _fill(scores[row], query.end, end, 0.0)
        _fill(query.output, 0, len(query.output), 0.0)
    for first in range(aligned, end, LANES):
        following = values.states[_place(values, min(first + LANES, end - 1))]
        _rescale(scores, values, first)
        _mix(queries, values.states[_place(values, first)], following, first, start, end, scores)
