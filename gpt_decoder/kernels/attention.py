"""Attention over the cache. In PyTorch: model.attention.written_out_attention.

There is no mask to apply: each query is given the range of positions that it may see.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import HAS_WIDE_REGISTERS, inlined, kernel
from .vectors import exp, filled, largest, load, maximum, prefetch, store, total, unrolled, vectors

LANES = 16  # head_dim must be a multiple of this. It is also the number of tokens in a block of the cache.
QUERIES = 4  # This many queries share each load of a key or a value.
# A CPU needs about eight sums in progress to stay busy. If LANES floats fill only one register, each query has two.
SUMS = 2 if HAS_WIDE_REGISTERS else 1
SCORE_SUMS = SUMS * QUERIES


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
def _add_to_score(number: int, queries: Any, index: int, pages: Any, sums: Any) -> None:
    page, row = divmod(number, QUERIES)
    sums[number] += load(pages[page], (index * LANES,), LANES) * queries[row].vector[np.uint64(index)]


@inlined
def _two_pages(pages: Pages, first: int, end: int) -> Any:
    """Return the page at position `first`, and the next one. If there is no next one, the page is repeated."""
    return pages.states[_place(pages, first)], pages.states[_place(pages, min(first + LANES, end - 1))]


@inlined
def _score(queries: Any, pages: Any, following: Any, first: int, scores: Any) -> None:
    """Compute each query's dot products with SUMS pages of keys, which begin at position `first`."""
    sums = vectors(SCORE_SUMS, filled(0.0, LANES))
    for index in range(len(queries[0].vector)):
        for page in range(SUMS):
            prefetch(following[page], (index * LANES,))
        unrolled(SCORE_SUMS, _add_to_score, (queries, index, pages, sums))
    for page in range(SUMS):
        for row in range(QUERIES):
            store(scores, (row, first + page * LANES), sums[page * QUERIES + row])


@inlined
def _add_to_output(row: int, weights: Any, position: int, values: Any, sums: Any) -> None:
    sums[row] += values * weights[row, np.uint64(position)]


def _mixer(lanes: int) -> Any:
    """Return the loop that computes this many numbers of each output at a time. It must divide head_dim."""

    @inlined
    def mix(queries: Any, page: Any, following: Any, first: int, start: int, end: int, weights: Any) -> None:
        """Add a page of values, which begins at position `first`, to each query's output, each times its weight."""
        head_dim = len(queries[0].output)
        for index in range(0, head_dim, lanes):
            sums = vectors(QUERIES, filled(0.0, lanes))
            for row in range(QUERIES):
                sums[row] = load(queries[row].output, (index,), lanes)
            for position in range(max(first, start), min(first + LANES, end)):
                for line in range(0, lanes, LANES):
                    prefetch(following, (index * LANES + (position - first) * lanes + line,))
                values = load(page, ((position - first) * head_dim + index,), lanes)
                unrolled(QUERIES, _add_to_output, (weights, position, values, sums))
            for row in range(QUERIES):
                store(queries[row].output, (index,), sums[row])

    return mix


_mix, _mix_widely = _mixer(LANES), _mixer(SUMS * LANES)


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
    """Attend with QUERIES queries that read the same keys and values. scores: [QUERIES, their pages and one more].

    A query may be given twice. Its output has the same bits whichever others come with it.
    """
    start, end = queries[0].start, queries[0].end
    for query in queries:
        start, end = min(start, query.start), max(end, query.end)
    aligned = start // LANES * LANES
    for first in range(aligned, end, SUMS * LANES):
        after = first + SUMS * LANES
        following = _two_pages(keys, after, end) if after < end else _two_pages(values, aligned, end)
        _score(queries, _two_pages(keys, first, end), following, first, scores)
    for first in range(aligned, end, LANES):
        _rescale(scores, keys, first)
    for row, query in enumerate(queries):
        _softmax(scores[row], query.start, query.end, scale)
        _fill(scores[row], start, query.start, 0.0)  # Only the other queries see these positions.
        _fill(scores[row], query.end, end, 0.0)
        _fill(query.output, 0, len(query.output), 0.0)
    for first in range(aligned, end, LANES):
        page, following = _two_pages(values, first, end)
        _rescale(scores, values, first)
        if len(queries[0].output) % (SUMS * LANES):
            _mix(queries, page, following, first, start, end, scores)
        else:
            _mix_widely(queries, page, following, first, start, end, scores)
