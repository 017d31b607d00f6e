"""The size of the cache in bytes."""

from collections.abc import Callable
from typing import Any

from .examine import Exercise, Made, examine
from .verdict import Verdict

ARGUMENTS = ("layers", "key_value_heads", "head_dim", "length")
SHAPES = [(1, 1, 1, 1), (1, 1, 2, 1), (1, 2, 8, 1), (1, 1, 4, 3), (3, 5, 16, 70), (30, 3, 64, 2048), (7, 8, 80, 11)]
MISTAKES = [
    ("keys_only",),
    ("float_size", "float_size/one", "float_size/bits"),
    ("no_int8_scale", "scale_per_number", "scale_size", "scale_size/half", "scale_per_token", "int8_ignored"),
]


def cache_size(layers: int, key_value_heads: int, head_dim: int, length: int, int8: bool, made: Made = ()) -> float:
    vectors = (1 if "keys_only" in made else 2) * layers * key_value_heads * length
    if not int8 or "int8_ignored" in made:
        sizes = {"float_size": 2, "float_size/one": 1, "float_size/bits": 32}
        return vectors * head_dim * next((sizes[mistake] for mistake in made if mistake in sizes), 4)
    scales = {
        "no_int8_scale": 0,
        "scale_per_number": head_dim / 4,
        "scale_size": 1,
        "scale_size/half": 2,
        "scale_per_token": 4 / key_value_heads,
    }
    return vectors * (head_dim + next((scales[mistake] for mistake in made if mistake in scales), 4))


def check_cache_bytes(mine: Callable[..., Any]) -> Verdict:
    """mine(layers, key_value_heads, head_dim, length, int8) is the size of a KVCache, in float32 or in int8."""
    cases = [dict(zip(ARGUMENTS, shape, strict=True), int8=int8) for shape in SHAPES for int8 in (False, True)]
    exact = {"absolute_tolerance": 1e-6, "relative_tolerance": 0.0}
    return examine(Exercise("cache_bytes", cases, cache_size, MISTAKES, (*ARGUMENTS, "int8"), **exact), mine)
