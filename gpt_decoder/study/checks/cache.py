"""The key/value cache: what it keeps, the positions that it gives, and attention over it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ...display.language import say
from .attention import attention_case, attention_exercise
from .examine import Exercise, Made, examine_all
from .failures import written_result
from .heads import numbered
from .verdict import Verdict

# The number of new tokens at each call, and then (batch, heads, head_dim).
CALLS = [
    ([1], (1, 1, 1)),
    ([1, 1], (1, 1, 1)),
    ([2, 1], (1, 1, 1)),
    ([1, 1, 1], (1, 1, 1)),
    ([1, 2, 1], (1, 2, 2)),
    ([3, 1, 4, 1, 2], (2, 3, 5)),
    ([70, 1, 1, 90, 1], (1, 2, 64)),
]
# Each is (batch, heads, queries, head_dim, cached tokens).
ATTENTION_SHAPES = [(1, 1, 2, 1, 0), (1, 1, 1, 1, 1), (1, 1, 2, 2, 1), (1, 2, 1, 3, 4), (2, 3, 4, 8, 0)]
ATTENTION_SHAPES += [(2, 2, 3, 5, 6), (1, 4, 1, 64, 140)]


class Cache:
    """One layer's keys and values."""

    def __init__(self, made: Made = ()) -> None:
        self.made = made
        self.chunks: list[Tensor] = []  # each is [2 (key, value), batch, heads, tokens, head_dim]

    def positions(self, count: int) -> Tensor:
        start = sum(chunk.shape[3] for chunk in self.chunks)
        starts = {
            "positions_restart": 0,
            "positions_count_calls": len(self.chunks),
            "positions_count_calls/last": self.chunks[-1].shape[3] if self.chunks else 0,
            "positions_off_by_one": start + 1,
            "positions_off_by_one/back": max(start - 1, 0),
            "positions_wrong_axis": self.chunks[0].shape[2] if self.chunks else 0,
        }
        start = next((starts[mistake] for mistake in self.made if mistake in starts), start)
        return torch.arange(0 if "positions_all" in self.made else start, start + count)

    def update(self, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        self.chunks.append(torch.stack((key, value)))
        forms = {
            "cache_forgets": self.chunks[-1:],
            "cache_forgets/all_but_last": self.chunks[-2:],
            "cache_forgets/all_but_first": [*self.chunks[:-1][:1], self.chunks[-1]],
            "cache_order": self.chunks[::-1],
            "cache_twice": [self.chunks[0], *self.chunks],
        }
        chunks = next((forms[mistake] for mistake in self.made if mistake in forms), self.chunks)
        axis = 2 if "cache_axis" in self.made else 4 if "cache_axis/last" in self.made else 3
        keys, values = torch.cat(chunks, dim=axis)
        if "cache_swapped" in self.made:
            return values, keys
        if "cache_keys_only" in self.made:
            return keys, value
        return keys, keys if "cache_swapped/keys_twice" in self.made else values


def _stored(new_cache: Callable[[], Any], keys: list[Tensor], values: list[Tensor]) -> dict[str, Any]:
    """What `update` returns the last time, when it is given these keys and values in turn."""
    cache = new_cache()
    for key, value in zip(keys, values, strict=True):
        cache.positions(key.shape[2])
        result = written_result(cache.update(key, value))
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise TypeError("update(key, value) -> (keys, values)")
    return {"keys": result[0], "values": result[1]}


def _positions(new_cache: Callable[[], Any], counts: list[int]) -> dict[str, Any]:
    """What `positions` returns before each `update`."""
    cache, found = new_cache(), {}
    for call, count in enumerate(counts):
        positions = written_result(cache.positions(count))
        found[f"positions[{call}]"] = positions.tolist() if torch.is_tensor(positions) else positions
        cache.update(torch.zeros(1, 2, count, 3), torch.zeros(1, 2, count, 3))
    return found


def _caches_are_one(new_cache: Callable[[], Any]) -> bool:
    """A list made in the body of the class, or a global one, belongs to every layer at once."""
    with suppress(Exception):
        first, second = new_cache(), new_cache()
        lengths = [cache.update(numbered(1, 1, 1, 1), numbered(1, 1, 1, 1))[0].shape[2] for cache in (first, second)]
        return lengths[1] > lengths[0]
    return False


def check_cache(my_cache: Callable[[], Any], my_attention: Callable[..., Any]) -> Verdict:
    """my_cache() makes one layer's cache, and my_attention accepts fewer queries than keys: the last positions.

    cache.positions(count): the positions of the next `count` tokens, from 0. It is called before each update.
    cache.update(key, value): appends [batch, heads, new tokens, head_dim], and returns all the keys and values.
    """
    if _caches_are_one(my_cache):
        return Verdict("update", "wrong", ("cache_shared",), (say("mistake.cache_shared"),))
    cases = []
    for counts, (batch, heads, head_dim) in CALLS:
        keys = [chunk.clone() for chunk in numbered(batch, heads, sum(counts), head_dim).split(counts, dim=2)]
        cases.append({"keys": keys, "values": [-key for key in keys]})
    forgetting = ("cache_forgets", "cache_forgets/all_but_last", "cache_forgets/all_but_first")
    storing = Exercise(
        "update",
        cases,
        lambda keys, values, made=(): _stored(partial(Cache, made), keys, values),
        [
            (*forgetting, "cache_order", "cache_twice"),
            ("cache_axis", "cache_axis/last"),
            ("cache_swapped", "cache_swapped/keys_twice", "cache_keys_only"),
        ],
    )
    miscounted = ("positions_count_calls", "positions_count_calls/last", "positions_wrong_axis", "positions_all")
    numbering = Exercise(
        "positions",
        [{"counts": counts} for counts, _ in CALLS],
        lambda counts, made=(): _positions(partial(Cache, made), counts),
        [("positions_restart", "positions_off_by_one", "positions_off_by_one/back", *miscounted)],
    )
    return examine_all(
        "cache",
        (storing, partial(_stored, my_cache)),
        (numbering, partial(_positions, my_cache)),
        attention_exercise("cached_attention", [attention_case(*shape) for shape in ATTENTION_SHAPES], my_attention),
    )
