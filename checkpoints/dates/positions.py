"""Rotary positions (RoPE): a query or key is turned by an angle that grows with its position."""

import math

import torch
from torch import Tensor

from .config import GPTDecoderConfig

Rotation = tuple[Tensor, Tensor]


def rotary_frequencies(config: GPTDecoderConfig, device: torch.device | str = "cpu") -> Tensor:
    """Radians per position for each pair of a head's dimensions: [head_dim / 2].

    Computed on demand, because from_pretrained leaves an unsaved buffer uninitialised.
    """
    assert config.head_dim is not None
    frequencies = 1.0 / config.rotary_base ** (
        torch.arange(0, config.head_dim, 2, device=device).float() / config.head_dim
    )
    scaling = config.rotary_scaling
    if not scaling:
        return frequencies
    slowed = frequencies / scaling["factor"]
    if scaling["rope_type"] == "linear":
        return slowed
    # Llama 3 slows only the pairs that turn few times over the context it was first trained on.
    turns = frequencies * scaling["original_max_position_embeddings"] / (2 * math.pi)
    low, high = scaling["low_freq_factor"], scaling["high_freq_factor"]
    return torch.lerp(slowed, frequencies, ((turns - low) / (high - low)).clamp(0, 1))


def rotation_at(position_ids: Tensor, config: GPTDecoderConfig) -> Rotation:
    """Cosines and sines for positions [batch, tokens]: each [batch, 1, tokens, head_dim / 2]."""
    angles = position_ids[:, None, :, None].float() * rotary_frequencies(config, position_ids.device)
    return angles.cos(), angles.sin()


def rotate(heads: Tensor, rotation: Rotation) -> Tensor:
    """Turn [batch, heads, tokens, head_dim]. Dimension i is paired with i + head_dim / 2."""
    cos, sin = (part.to(heads.dtype) for part in rotation)
    first, second = heads.chunk(2, dim=-1)
    return torch.cat((first * cos - second * sin, second * cos + first * sin), dim=-1)
