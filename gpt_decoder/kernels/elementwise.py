"""The small per-token operations between the matrix products."""

from typing import Any

import numpy as np

from .attention import LANES
from .compiling import kernel
from .vectors import exp, load, store


@kernel
def normalise(source: Any, norm: Any, centre: bool, eps: float, target: Any) -> None:
    """nn.LayerNorm if `centre`, and otherwise nn.RMSNorm. norm: [2 (weight, bias), size]."""
    size = norm.shape[1]
    mean = squares = np.float32(0)
    if centre:
        for index in range(size):
            mean += source[index]
        mean /= np.float32(size)
    for index in range(size):
        squares += (source[index] - mean) ** 2
    scale = np.float32(1 / np.sqrt(squares / size + eps))
    for index in range(size):
        target[index] = (source[index] - mean) * scale * norm[0, index] + norm[1, index]


@kernel
def rotate(head: Any, rotation: Any) -> None:
    """model.positions.rotate, in place. rotation: [2 (cos, sin), head_dim / 2]."""
    half = rotation.shape[1]
    for index in range(half):
        first, second, cos, sin = head[index], head[half + index], rotation[0, index], rotation[1, index]
        head[index], head[half + index] = first * cos - second * sin, second * cos + first * sin


@kernel
def activate(wide: Any, size: int, gated: bool, gelu: bool, target: Any) -> None:
    """SiLU or GELU (tanh form) of wide[:size], times wide[size:] if gated. Both are x · sigmoid(something)."""
    for index in range(0, size, LANES):
        x = load(wide, (index,), LANES)
        inner = x * (1.5957691216 + 0.0713548163 * x * x) if gelu else x
        bent = x / (1.0 + exp(0.0 - inner))
        store(target, (index,), bent * load(wide, (size + index,), LANES) if gated else bent)


@kernel
def round_to_int8(source: Any, target: Any) -> np.float32:
    """As KVCache.update stores a key or a value. Returns the scale."""
    peak = np.float32(1e-30)
    for value in source:
        peak = max(peak, abs(value))
    scale = peak / np.float32(127)
    for index in range(len(source)):
        target[index] = np.rint(source[index] / scale)
    return scale
