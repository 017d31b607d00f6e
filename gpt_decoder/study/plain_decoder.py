"""french-tiny as a frame around the workshop's exercises. Each part is ours, unless the student gives their own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ..model.positions import rotate, rotation_at
from .checks.attention import attention
from .checks.block import Block
from .checks.cache import Cache
from .checks.failures import written_result
from .checks.heads import merge, share, split


@dataclass(frozen=True)
class Parts:
    attention: Callable[..., Any] = attention
    split: Callable[..., Any] = split
    share: Callable[..., Any] = share
    merge: Callable[..., Any] = merge
    cache: Callable[..., Any] = Cache
    block: Callable[..., Any] = Block


class SelfAttention(nn.Module):
    def __init__(self, weights: nn.Module, config: Any, parts: Parts) -> None:
        super().__init__()
        self.weights: Any = weights
        self.config, self.parts = config, parts

    def forward(self, x: Tensor, cache: Any = None) -> Tensor:
        weights, config, parts = self.weights, self.config, self.parts
        cache = parts.cache() if cache is None else cache
        positions = torch.as_tensor(written_result(cache.positions(x.shape[1])))[None]
        rotation = rotation_at(positions, positions[:, -1] + 1, config, layer=0)
        query, key, value = (
            written_result(parts.split(projection(x), config.head_dim))
            for projection in (weights.q_proj, weights.k_proj, weights.v_proj)
        )
        cached = written_result(cache.update(rotate(key, rotation), value))
        keys, values = (written_result(parts.share(each, config.num_attention_heads)) for each in cached)
        mixed = written_result(parts.attention(rotate(query, rotation), keys, values))
        return weights.o_proj(written_result(parts.merge(mixed[0] if isinstance(mixed, tuple) else mixed)))


class PlainDecoder(nn.Module):
    def __init__(self, model: Any, parts: Parts) -> None:
        """`model` gives only its layers of weights: no forward pass of gpt_decoder.model runs here."""
        super().__init__()
        self.embedding, self.norm, self.head = model.model.embed_tokens, model.model.norm, model.lm_head
        self.parts = parts
        self.blocks = nn.ModuleList(
            parts.block(
                layer.input_layernorm,
                SelfAttention(layer.self_attn, model.config, parts),
                layer.post_attention_layernorm,
                layer.mlp.gate_proj,
                layer.mlp.up_proj,
                layer.mlp.down_proj,
            )
            for layer in model.model.layers
        )

    def new_cache(self) -> list[Any]:
        return [self.parts.cache() for _ in self.blocks]

    def forward(self, token_ids: Tensor, cache: list[Any] | None = None) -> Tensor:
        x = self.embedding(token_ids)
        for block, layer_cache in zip(self.blocks, cache or self.new_cache(), strict=True):
            x = written_result(block(x, layer_cache))
        return self.head(self.norm(x))
