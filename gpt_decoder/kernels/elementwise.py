"""The small per-token operations between the matrix products."""

from typing import Any

import numpy as np

from .attention import LANES
from .compiling import inlined, kernel
from .vectors import exp, load, maximum, store

ACTIVATIONS = ("silu", "gelu_tanh", "gelu")
SILU, GELU_TANH, GELU = range(3)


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
    """model.positions.rotate, in place. rotation: [2 (cos, sin), rotated pairs]."""
    half = rotation.shape[1]
    for index in range(half):
        first, second, cos, sin = head[index], head[half + index], rotation[0, index], rotation[1, index]
        head[index], head[half + index] = first * cos - second * sin, second * cos + first * sin


@kernel
def add_scaled(source: Any, multiplier: float, target: Any) -> None:
    for index in range(len(target)):
        target[index] += np.float32(multiplier) * source[index]


@inlined
def _gelu(x: Any) -> Any:
    """x · Φ(x). The normal distribution's tail is formula 26.2.17 of Abramowitz and Stegun, exact to 1e-7."""
    size = maximum(x, 0.0 - x)
    t = 1.0 / (1.0 + 0.2316419 * size)
    series = t * (0.319381530 + t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))))
    return maximum(x, 0.0) - size * series * 0.3989422804 * exp(-0.5 * x * x)


@kernel
def activate(wide: Any, size: int, gated: bool, activation: int, target: Any) -> None:
    """Compute the activation of wide[:size], times wide[size:] if gated."""
    for index in range(0, size, LANES):
        x = load(wide, (index,), LANES)
        if activation == GELU:
            activated = _gelu(x)
        else:  # SiLU and GELU's tanh approximation both have the form x · sigmoid(inner).
            inner = x * (1.5957691216 + 0.0713548163 * x * x) if activation == GELU_TANH else x
            activated = x / (1.0 + exp(0.0 - inner))
        store(target, (index,), activated * load(wide, (size + index,), LANES) if gated else activated)


@kernel
def round_to_int8(source: Any, target: Any) -> np.float32:
    """Quantise a key or a value, as KVCache.update does. Returns the scale."""
    peak = np.float32(1e-30)
    for value in source:
        peak = max(peak, abs(value))
    scale = peak / np.float32(127)
    for index in range(len(source)):
        target[index] = np.rint(source[index] / scale)
    return scale
