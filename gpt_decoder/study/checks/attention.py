"""Causal attention, and its mask."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from .examine import Case, Exercise, Made, examine, random_tensor
from .verdict import Verdict

# Each is (batch, heads, length, head_dim).
SHAPES = [(1, 1, 2, 1), (1, 1, 2, 2), (1, 1, 3, 2), (1, 2, 2, 1), (2, 1, 2, 1), (1, 1, 1, 3), (2, 3, 5, 4)]
SHAPES += [(3, 3, 3, 3), (2, 2, 8, 16), (1, 4, 13, 64), (1, 1, 140, 6)]

MASK_SHAPES = ("no_mask", "mask_ahead", "mask_behind", "mask_reversed", "mask_inverted", "mask_diagonal")
MASK_USES = ("mask_after_softmax", "mask_after_softmax/infinite", "mask_with_zero", "mask_added", "mask_by_value")
SCALES = ("no_scale", "wrong_scale/divided_by_size", "wrong_scale/measured", "scale_after_softmax")
# A mask of -1e9 rather than -inf gives other results wherever a softmax finds only hidden scores.
SOFTMAX_AXES = {"softmax_axis": -2, "softmax_axis/heads": 1, "softmax_axis/batch": 0}
SOFTMAX_AXES |= {f"{name}/finite": axis for name, axis in SOFTMAX_AXES.items() if axis >= 0}


def causal_mask(queries: int, keys: int | None = None, made: Made = ()) -> Tensor:
    """[queries, keys], True where a query may see a key. The queries are the last of the positions."""
    keys = keys or queries
    past = 0 if "mask_restarts" in made else keys - queries
    distance = past + torch.arange(queries)[:, None] - torch.arange(keys)
    masks = {
        "no_mask": distance > -keys,
        "mask_ahead": distance >= -1,
        "mask_behind": distance > 0,
        "mask_reversed": distance <= 0,
        "mask_inverted": distance < 0,
        "mask_diagonal": distance == 0,
        "mask_additive": torch.where(distance >= 0, 0.0, -torch.inf),
    }
    return next((masks[name] for mistake in made if (name := mistake.partition("/")[0]) in masks), distance >= 0)


def attention(query: Tensor, key: Tensor, value: Tensor, made: Made = (), measured_scale: float = 1) -> Tensor:
    size, seen = query.shape[-1], causal_mask(query.shape[-2], key.shape[-2], made)
    scales = dict(zip(SCALES, (1, 1 / size, measured_scale, 1), strict=True))
    scores = key @ query.mT if "swapped" in made else query @ key.mT
    scores = scores * next((scales[mistake] for mistake in made if mistake in scales), size**-0.5)
    if "mask_with_zero" in made:
        scores = scores * seen
    elif "mask_added" in made:
        scores = scores + seen
    elif "mask_by_value" in made:
        scores = scores.masked_fill(scores * seen == 0, -torch.inf)
    elif not any(mistake.startswith("mask_after_softmax") for mistake in made):
        scores = scores.masked_fill(~seen, -1e9 if any("/finite" in mistake for mistake in made) else -torch.inf)
    axis = next((SOFTMAX_AXES[mistake] for mistake in made if mistake in SOFTMAX_AXES), -1)
    weights = scores.softmax(axis)
    if "no_softmax" in made or "no_softmax/infinite" in made:
        weights = scores.masked_fill(~seen, 0 if "no_softmax" in made else -torch.inf)
    if any("/zeroed" in mistake for mistake in made):  # PyTorch's fused attention gives 0 for a row with no key
        weights = weights.nan_to_num()
    if "mask_after_softmax" in made or "mask_after_softmax/infinite" in made:
        weights = weights.masked_fill(~seen, 0 if "mask_after_softmax" in made else -torch.inf)
    if "scale_after_softmax" in made:
        weights = weights * size**-0.5
    if "weights_returned" in made:
        return weights
    return weights @ (key if "keys_as_values" in made else value)


def attention_case(batch: int, heads: int, queries: int, head_dim: int, past: int = 0) -> Case:
    lengths = {"query": queries, "key": past + queries, "value": past + queries}
    return {
        name: random_tensor(batch, heads, length, head_dim, seed=seed)
        for seed, (name, length) in enumerate(lengths.items(), start=1)
    }


def _output_of(mine: Callable[..., Any]) -> Callable[..., Any]:
    """Many courses return the weights too, after the output."""
    return lambda *tensors: result[0] if isinstance(result := mine(*tensors), tuple) and result else result


def _scale_of(answer: Callable[..., Any], query: Tensor, key: Tensor) -> float:
    """If the last query scores 2 with one key and 1 with another, their weights are in the ratio exp(scale)."""
    with suppress(Exception):
        weights, keys = [], torch.zeros_like(key)
        keys[..., 0], keys[..., 0, 0] = 1, 2
        for position in (0, 1):
            values = torch.zeros_like(key)
            values[..., position, :] = 1
            weights.append(answer(keys[:, :, -query.shape[2] :].clone(), keys.clone(), values)[0, 0, -1, 0])
        return float((weights[0] / weights[1]).log())
    return 1.0


def attention_exercise(name: str, cases: Sequence[Case], mine: Callable[..., Any]) -> tuple[Exercise, Any]:
    answer = _output_of(mine)
    scales = {(case["query"].shape, case["key"].shape): _scale_of(answer, case["query"], case["key"]) for case in cases}

    def solution(query: Tensor, key: Tensor, value: Tensor, made: Made = ()) -> Tensor:
        return attention(query, key, value, made, scales[query.shape, key.shape])

    empty_rows = [f"{mask}/{form}" for mask in ("mask_behind", "mask_inverted") for form in ("finite", "zeroed")]
    mistakes = [
        ("mask_restarts", *MASK_SHAPES, *empty_rows),
        MASK_USES,
        SCALES,
        (*SOFTMAX_AXES, "no_softmax", "no_softmax/infinite"),
        ("swapped",),
        ("keys_as_values", "weights_returned"),
    ]
    return Exercise(name, cases, solution, mistakes, needed=("query", "key", "value")), answer


def check_attention(mine: Callable[..., Any]) -> Verdict:
    """mine(query, key, value) is causal attention. All three, and the result, are [batch, heads, length, head_dim]."""
    cases = [attention_case(*shape) for shape in SHAPES]
    cases.insert(3, cases[2] | {"query": torch.zeros(SHAPES[2])})  # a score of 0 is not a masked one
    return examine(*attention_exercise("attention", cases, mine))


def check_mask(mine: Callable[..., Any]) -> Verdict:
    """mine(length) is a boolean tensor [length, length], true where the row's position may see the column's."""
    cases = [{"length": length} for length in (2, 3, 1, 7, 12, 40, 300)]
    mistakes = [(*MASK_SHAPES, "mask_additive")]
    return examine(Exercise("mask", cases, causal_mask, mistakes, needed=("length",)), mine)
