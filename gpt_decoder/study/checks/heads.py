"""The split into heads, the sharing of key/value heads between query heads, and the merge."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .examine import Exercise, Made, examine_all
from .verdict import Verdict

# Each is (batch, heads, length, head_dim).
SHAPES = [(1, 2, 1, 1), (1, 2, 2, 1), (1, 2, 1, 2), (1, 2, 2, 2), (2, 1, 2, 3), (3, 4, 5, 6), (1, 3, 9, 64)]
GROUPS = [2, 1, 3, 2, 4, 3, 2]  # for each shape, the query heads that share one key/value head


def split(x: Tensor, head_dim: int, made: Made = ()) -> Tensor:
    batch, length, _ = x.shape
    if "split_by_reshape" in made:
        return x.reshape(batch, -1, length, head_dim)
    if "split_interleaved" in made:
        return x.reshape(batch, length, head_dim, -1).permute(0, 3, 1, 2)
    heads = (
        x.reshape(batch, length, head_dim, -1) if "size_as_count" in made else x.reshape(batch, length, -1, head_dim)
    )
    return heads if "heads_not_moved" in made else heads.transpose(1, 2)


def share(x: Tensor, heads: int, made: Made = ()) -> Tensor:
    group = heads if "too_many_copies" in made else 1 if "not_shared" in made else heads // x.shape[1]
    if "shared_in_turn" in made:
        return x.repeat(1, group, 1, 1)
    if "first_head_only" in made:
        return x[:, :1].expand(-1, heads, -1, -1)
    return x.repeat_interleave(group, dim=2 if "tokens_repeated" in made else 1)


def merge(x: Tensor, made: Made = ()) -> Tensor:
    batch, _, length, _ = x.shape
    if "heads_averaged" in made or "heads_averaged/sum" in made:
        return x.mean(dim=1) if "heads_averaged" in made else x.sum(dim=1)
    if "split_interleaved" in made:
        return x.permute(0, 2, 3, 1).reshape(batch, length, -1)
    return (x if "merged_by_reshape" in made else x.transpose(1, 2)).reshape(batch, length, -1)


def numbered(*shape: int) -> Tensor:
    """Every number is different, so a student can see where each one went."""
    return torch.arange(1.0, math.prod(shape) + 1).view(shape)


def check_heads(my_split: Callable[..., Any], my_share: Callable[..., Any], my_merge: Callable[..., Any]) -> Verdict:
    """Three functions, of which the last undoes the first.

    my_split(x, head_dim): [batch, length, heads * head_dim] to [batch, heads, length, head_dim].
    my_share(x, heads): repeats each key/value head for the neighbouring query heads that share it, up to `heads`.
    my_merge(x): [batch, heads, length, head_dim] to [batch, length, heads * head_dim].
    """
    splitting = Exercise(
        "split",
        [{"x": numbered(batch, length, heads * size), "head_dim": size} for batch, heads, length, size in SHAPES],
        split,
        [("split_by_reshape", "split_interleaved", "size_as_count"), ("heads_not_moved",)],
        needed=("x",),
    )
    sharing = Exercise(
        "share",
        [{"x": numbered(*shape), "heads": shape[1] * group} for shape, group in zip(SHAPES, GROUPS, strict=True)],
        share,
        [("not_shared", "too_many_copies"), ("shared_in_turn", "first_head_only", "tokens_repeated")],
        needed=("x", "heads"),
    )
    merging = Exercise(
        "merge",
        [{"x": numbered(*shape)} for shape in SHAPES],
        merge,
        [("merged_by_reshape", "split_interleaved", "heads_averaged", "heads_averaged/sum")],
        needed=("x",),
    )
    return examine_all("heads", (splitting, my_split), (sharing, my_share), (merging, my_merge))
