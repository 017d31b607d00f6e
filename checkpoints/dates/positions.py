"""Rotary positions (RoPE): a query or key is rotated by an angle that grows with its position.

RoPE scaling lowers some of the frequencies, so that a model accepts longer texts than it was first trained on.
"""

import math
from typing import Any

import torch
from torch import Tensor

from .config import GPTDecoderConfig

Rotation = tuple[Tensor, Tensor]


def rotary_frequencies(config: GPTDecoderConfig, layer: int, long_text: bool = False) -> tuple[Tensor, float]:
    """Return the radians per position for each pair of a head's dimensions, and a gain for the cosines and sines.

    We compute them at each call, because from_pretrained would leave a buffer that is not saved uninitialised.
    """
    base, scaling = config.rotary_base, config.rotary_scaling
    if config.window_of(layer) and config.window_rotary_base:
        base, scaling = config.window_rotary_base, None
    size = config.rotary_dim
    frequencies = 1.0 / base ** (torch.arange(0, size, 2, device="cpu").float() / size)
    if not scaling:
        return frequencies, 1.0
    if scaling["rope_type"] == "linear":
        return frequencies / scaling["factor"], 1.0
    original = scaling["original_max_position_embeddings"]
    factor = scaling.get("factor") or config.max_position_embeddings / original
    if scaling["rope_type"] == "llama3":  # Llama 3 slows only the pairs that make few turns over the context.
        rotations = frequencies * original / (2 * math.pi)
        low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
        return torch.lerp(frequencies / factor, frequencies, ((rotations - low) / (high - low)).clamp(0, 1)), 1.0
    if scaling["rope_type"] == "yarn":
        frequencies, gain = _yarn(frequencies, base, factor, scaling)
    else:  # LongRoPE has a factor for each pair, and one list of factors for short texts and another for long ones.
        frequencies = frequencies / torch.tensor(scaling["long_factor" if long_text else "short_factor"], device="cpu")
        gain = math.sqrt(1 + math.log(max(factor, 1)) / math.log(original))
    return frequencies, scaling.get("attention_factor") or gain


def _yarn(frequencies: Tensor, base: float, factor: float, scaling: dict[str, Any]) -> tuple[Tensor, float]:
    """YaRN keeps the fast pairs and slows the slow ones. In between, it interpolates by the index of the pair."""
    pairs, original = len(frequencies), scaling["original_max_position_embeddings"]

    def pair_with(rotations: float) -> float:
        return pairs * math.log(original / (2 * math.pi * rotations), base)

    def gain(strength: float) -> float:
        return 1 + 0.1 * strength * math.log(max(factor, 1))

    first, last = pair_with(scaling.get("beta_fast") or 32), pair_with(scaling.get("beta_slow") or 1)
    if scaling.get("truncate", True):
        first, last = math.floor(first), math.ceil(last)
    first, last = max(first, 0), min(last, 2 * pairs - 1)
    ramp = ((torch.arange(pairs, device="cpu") - first) / (last - first or 0.001)).clamp(0, 1)
    above, below = scaling.get("mscale"), scaling.get("mscale_all_dim")
    overall = gain(above) / gain(below) if above and below else gain(1)
    return torch.lerp(frequencies, frequencies / factor, ramp), overall


def rotation_at(position_ids: Tensor, text_lengths: Tensor, config: GPTDecoderConfig, layer: int) -> Rotation:
    """position_ids: [batch, tokens]. Returns the cosines and the sines, each [batch, 1, tokens, rotated pairs]."""
    frequencies, gain = rotary_frequencies(config, layer)
    frequencies = frequencies.to(position_ids.device)
    if config.long_text_from:
        long = rotary_frequencies(config, layer, long_text=True)[0].to(position_ids.device)
        frequencies = torch.where(text_lengths[:, None, None, None] >= config.long_text_from, long, frequencies)
    angles = position_ids[:, None, :, None].float() * frequencies
    return gain * angles.cos(), gain * angles.sin()


def rotate(heads: Tensor, rotation: Rotation) -> Tensor:
    """Rotate [batch, heads, tokens, head_dim]. Dimension i is paired with i + pairs; any others are unchanged."""
    cos, sin = (part.to(heads.dtype) for part in rotation)
    pairs = cos.shape[-1]
    first, second, rest = heads.tensor_split([pairs, 2 * pairs], dim=-1)
    return torch.cat((first * cos - second * sin, second * cos + first * sin, rest), dim=-1)
