"""Attention: each token takes a weighted mean of the values of the tokens that its mask lets it see."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention_interface import call_registered_attention
from .cache import KVCache
from .config import GPTDecoderConfig
from .norms import make_head_norm
from .positions import Rotation, rotate
from .transformers_private import registered_attention


def repeat_heads(keys_or_values: Tensor, query_heads: int) -> Tensor:
    """In grouped-query attention, several query heads share one key/value head. Give each of them a copy."""
    return keys_or_values.repeat_interleave(query_heads // keys_or_values.shape[1], dim=1)


def written_out_attention(
    queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float
) -> tuple[Tensor, Tensor]:
    """Compute softmax(Q Kᵀ · scale) V, where scale is usually 1 / √head_dim.

    The model calls this with attn_implementation="eager" or output_attentions=True, and otherwise fused_attention.
    So to run your own changes to this function, call model.set_attn_implementation("eager").
    queries, keys, values: [batch, heads, tokens, head_dim]. Also returns the weights: [batch, heads, queries, keys].
    """
    keys, values = repeat_heads(keys, queries.shape[1]), repeat_heads(values, queries.shape[1])
    scores = queries @ keys.transpose(-2, -1) * scale
    scores = scores.masked_fill(~mask, float("-inf"))
    weights = scores.softmax(dim=-1, dtype=torch.float32).to(values.dtype)
    return weights @ values, weights


def fused_attention(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, scale: float) -> tuple[Tensor, None]:
    """Compute the same result with one PyTorch kernel ("sdpa"), which never stores all the weights at once."""
    if not queries.is_cpu:  # Given both a mask and enable_gqa, CUDA uses a slow kernel that does store them all.
        keys, values = repeat_heads(keys, queries.shape[1]), repeat_heads(values, queries.shape[1])
    grouped = queries.shape[1] != keys.shape[1]
    return functional.scaled_dot_product_attention(queries, keys, values, mask, scale=scale, enable_gqa=grouped), None


class Attention(nn.Module):
    """Self-attention: the new tokens attend to each other, and to the earlier tokens in the cache."""

    def __init__(self, config: GPTDecoderConfig, layer: int) -> None:
        super().__init__()
        assert config.head_dim is not None and config.num_key_value_heads is not None
        # These attributes have transformers' names, because a registered attention function may read them.
        self.config, self.layer_idx, self.is_causal = config, layer, config.is_causal
        self.head_dim, self.scaling = config.head_dim, config.attention_scale
        self.num_key_value_groups = config.num_attention_heads // config.num_key_value_heads

        query_size = config.num_attention_heads * config.head_dim
        key_size = config.num_key_value_heads * config.head_dim
        self.q_proj = nn.Linear(config.hidden_size, query_size, bias=config.qkv_bias)
        self.k_proj = nn.Linear(config.hidden_size, key_size, bias=config.qkv_bias)
        self.v_proj = nn.Linear(config.hidden_size, key_size, bias=config.qkv_bias)
        self.o_proj = nn.Linear(query_size, config.hidden_size, bias=config.attention_output_bias)
        self.q_norm, self.k_norm = make_head_norm(config), make_head_norm(config)

    def forward(
        self, hidden: Tensor, mask: Tensor, rotation: Rotation | None, cache: Any, written_out: bool, **kwargs: Any
    ) -> tuple[Tensor, Tensor | None]:
        """hidden: [batch, tokens, hidden_size]. Returns the same shape, and the attention weights if `written_out`."""
        queries = self.q_norm(self.split_heads(self.q_proj(hidden)))
        keys, values = self.keys_and_values(hidden)
        if rotation is not None:
            queries, keys = rotate(queries, rotation), rotate(keys, rotation)
        if cache is not None:
            keys, values = cache.update(keys, values, self.layer_idx)
        return self.attend(queries, keys, values, mask, written_out, **kwargs)

    def keys_and_values(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        return self.k_norm(self.split_heads(self.k_proj(hidden))), self.split_heads(self.v_proj(hidden))

    def split_heads(self, projected: Tensor) -> Tensor:
        """Reshape [batch, tokens, heads * head_dim] to [batch, heads, tokens, head_dim]."""
        return projected.unflatten(-1, (-1, self.head_dim)).transpose(1, 2)

    def attend(
        self, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor, written_out: bool, **kwargs: Any
    ) -> tuple[Tensor, Tensor | None]:
        if function := registered_attention(self.config):
            mixed, weights = call_registered_attention(function, self, queries, keys, values, mask, **kwargs)
        else:
            attention = written_out_attention if written_out else fused_attention
            mixed, weights = attention(queries, keys, values, mask, self.scaling)
        joined_heads = mixed.transpose(1, 2).flatten(2)
        return self.o_proj(joined_heads), weights


class CrossAttention(Attention):
    """The decoder's tokens attend to the encoder's output, whose keys and values are computed only once."""

    def forward(  # type: ignore[override]
        self, hidden: Tensor, mask: Tensor, encoded: Tensor, cache: KVCache | None, written_out: bool
    ) -> tuple[Tensor, Tensor | None]:
        queries = self.q_norm(self.split_heads(self.q_proj(hidden)))
        if cache is not None and cache.length:
            keys, values = cache.read(self.layer_idx, cache.length, queries.dtype).unbind(dim=1)
        else:
            keys, values = self.keys_and_values(encoded)
            if cache is not None:
                cache.update(keys, values, self.layer_idx)
        return self.attend(queries, keys, values, mask, written_out)
