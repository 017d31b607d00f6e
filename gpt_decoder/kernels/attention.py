"""One token's attention over its cache. In PyTorch: model.attention.written_out_attention.

There is no mask to apply: the token is given the range of positions that it may see, and reads no other.
"""

from typing import Any, NamedTuple

import numpy as np

from .compiling import inlined, kernel
from .vectors import exp, filled, fold, largest, load, maximum, prefetch, store, total

LANES = 16  # head_dim must be a multiple of this. It is also the number of tokens in a block of the cache.
WIDE = 64  # In real models, head_dim is a multiple of this. Taking so many numbers at once is about twice as fast.


class Pages(NamedTuple):
    """The keys, or the values, of one head of one layer of one sequence."""

    states: Any  # float32 or int8 [blocks, pages in a block, LANES, head_dim]: the whole cache
    scales: Any  # float32 [blocks or 0, pages in a block, LANES]
    table: Any  # For each group of LANES positions, the block that holds it.
    page: int  # The index of this head's page in each block.


@inlined
def _four_dots(query: Any, keys: Any, first: int, width: int) -> Any:
    """Return the query's dot products with every fourth key from `first`, each still spread over four lanes."""
    a = b = c = d = filled(0.0, LANES)
    for start in range(0, len(query), width):
        for offset in range(0, width, LANES):
            index = start + offset
            part = load(query, (index,), LANES)
            a += part * load(keys, (first, index), LANES)
            b += part * load(keys, (first + 4, index), LANES)
            c += part * load(keys, (first + 8, index), LANES)
            d += part * load(keys, (first + 12, index), LANES)
    return fold(fold(a, c, 8), fold(b, d, 8), 4)


@inlined
def _dots(query: Any, keys: Any, width: int) -> Any:
    """Return the query's dot products with a page of keys, one in each lane."""
    evens = fold(_four_dots(query, keys, 0, width), _four_dots(query, keys, 2, width), 2)
    odds = fold(_four_dots(query, keys, 1, width), _four_dots(query, keys, 3, width), 2)
    return fold(evens, odds, 1)


@inlined
def _mix(weights: Any, values: Any, first: int, start: int, end: int, output: Any, width: int) -> None:
    """Add a page of values, which begins at position `first`, to `output`, each times its weight."""
    for index in range(0, len(output), width):
        mixed = load(output, (index,), width)
        for position in range(max(first, start), min(first + LANES, end)):
            mixed += load(values, (position - first, index), width) * weights[np.uint64(position)]
        store(output, (index,), mixed)


@inlined
def _place(pages: Pages, position: int) -> tuple[int, int]:
    return pages.table[position // LANES], pages.page


@inlined
def _prefetch_part(page: Any, part: int, parts: int) -> None:
    """Prefetch one part of a page. Prefetching all of it at once would stall the arithmetic."""
    for index in range(part * 64 // page.itemsize, page.size, parts * 64 // page.itemsize):
        prefetch(page, (0, index))


@kernel
def _softmax(scores: Any, start: int, end: int, scale: float) -> None:
    aligned = start // LANES * LANES
    for position in range(aligned, start):  # Mask the unused parts of the first and the last page.
        scores[position] = -np.inf
    for position in range(end, end + LANES):
        scores[position] = -np.inf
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
def _rescale(scores: Any, head: int, pages: Pages, first: int) -> None:
    """Apply the scales of int8 keys or values to the scores, which is cheaper than dequantising the cache."""
    if len(pages.scales):
        scales = load(pages.scales[_place(pages, first)], (0,), LANES)
        store(scores, (head, first), load(scores, (head, first), LANES) * scales)


@kernel
def attend(
    queries: Any, keys: Pages, values: Pages, start: int, end: int, scale: float, scores: Any, outputs: Any
) -> None:
    """Attend with all the query heads that share one key/value head, so that the cache is read only once.

    They see the positions from `start` up to `end`. queries, outputs: [heads, head_dim]. scores: [heads, end + LANES].
    """
    heads, head_dim = queries.shape
    wide, aligned = head_dim % WIDE == 0, start // LANES * LANES
    for first in range(aligned, end, LANES):
        page = keys.states[_place(keys, first)]
        following = keys.states[_place(keys, first + LANES) if first + LANES < end else _place(values, aligned)]
        for head in range(heads):
            _prefetch_part(following, head, heads)
            store(
                scores, (head, first), _dots(queries[head], page, WIDE) if wide else _dots(queries[head], page, LANES)
            )
            _rescale(scores, head, keys, first)
    for head in range(heads):
        _softmax(scores[head], start, end, scale)
        for index in range(head_dim):
            outputs[head, index] = 0.0
    for first in range(aligned, end, LANES):
        page = values.states[_place(values, first)]
        following = values.states[_place(values, min(first + LANES, end - 1))]
        for head in range(heads):
            _prefetch_part(following, head, heads)
            _rescale(scores, head, values, first)
            if wide:
                _mix(scores[head], page, first, start, end, outputs[head], WIDE)
            else:
                _mix(scores[head], page, first, start, end, outputs[head], LANES)
