"""Calling an attention function that was registered with transformers' AttentionInterface."""

from collections.abc import Callable
from typing import Any

from torch import Tensor
from transformers.masking_utils import ALL_MASK_ATTENTION_FUNCTIONS, eager_mask

from .transformers_private import attention_name


def call_registered_attention(
    function: Callable[..., Any],
    module: Any,
    queries: Tensor,
    keys: Tensor,
    values: Tensor,
    mask: Tensor,
    **kwargs: Any,
) -> tuple[Tensor, Tensor | None]:
    """Call it as transformers' Llama does. Returns [batch, heads, tokens, head_dim], and the function's weights."""
    mask = _mask_in_its_format(mask, module.config, queries, keys)
    mixed, weights = function(module, queries, keys, values, mask, dropout=0.0, scaling=module.scaling, **kwargs)
    batch, heads, tokens, head_dim = queries.shape
    if mixed.shape not in ((batch, tokens, heads, head_dim), (batch, tokens, heads * head_dim)):
        raise ValueError(
            f"The attention function {attention_name(module.config)!r} returned the shape {list(mixed.shape)}. "
            f"It must return [batch, tokens, heads, head_dim], here {[batch, tokens, heads, head_dim]}."
        )
    return mixed.reshape(batch, tokens, heads, head_dim).transpose(1, 2), weights


def _mask_in_its_format(mask: Tensor, config: Any, queries: Tensor, keys: Tensor) -> Any:
    """Convert our mask with the function that has the same name in transformers' AttentionMaskInterface.

    Where there is none, Llama passes no mask, and so ignores padding and windows without a warning.
    We pass the mask of "eager" instead: numbers to add to the scores, 0 where a key is visible.
    """
    make_mask = ALL_MASK_ATTENTION_FUNCTIONS.get(attention_name(config), eager_mask)
    batch, query_count, key_count = len(queries), queries.shape[2], keys.shape[2]
    visible, first_query = mask.expand(batch, -1, query_count, key_count), key_count - query_count
    return make_mask(
        batch_size=batch,
        q_length=query_count,
        kv_length=key_count,
        q_offset=first_query,
        kv_offset=0,
        mask_function=lambda row, head, query, key: visible[row, head, query - first_query, key],
        attention_mask=None,
        allow_is_causal_skip=False,
        dtype=queries.dtype,
        config=config,
        device=queries.device,
    )
