"""A stack of blocks, from token ids to one vector per token."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.compiler import is_compiling
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as StackOutput

from .cache import KVCache
from .changes import SETTINGS_READ_ONCE, check_cache_slots, warn_of_late_settings
from .checkpoint import NOT_WEIGHTS
from .config import GPTDecoderConfig
from .layers import Block, Encoded
from .masks import as_booleans, causal_mask, check_attention_mask, not_padding, same_document, within_window
from .norms import make_norm
from .positions import Rotation, rotation_at
from .pretrained import GPTDecoderPreTrainedModel
from .transformers_private import attention_name, registered_attention


class Stack(GPTDecoderPreTrainedModel):
    """The parts that an encoder and a decoder share: embeddings, blocks and a final norm. Only their masks differ."""

    def __init__(self, config: GPTDecoderConfig, depth: int, cross_attention: bool) -> None:
        super().__init__(config)
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        learned = config.position_type == "learned"
        self.embed_positions = nn.Embedding(config.max_position_embeddings, config.hidden_size) if learned else None
        self.layers = nn.ModuleList(Block(config, layer, cross_attention) for layer in range(depth))
        self.norm = make_norm(config)
        self.settings_when_built = {name: getattr(config, name) for name in SETTINGS_READ_ONCE}

    def embed(self, input_ids: Tensor | None) -> Tensor:
        if input_ids is None or input_ids.numel() == 0:
            raise ValueError("input_ids is empty.")
        # A compiled graph cannot branch on a tensor's values, so torch.compile skips this check.
        if not is_compiling() and (input_ids.min() < 0 or input_ids.max() >= self.config.vocab_size):
            raise ValueError(f"input_ids holds a token id outside 0 to {self.config.vocab_size - 1}.")
        return self.embed_tokens(input_ids)

    def run_blocks(
        self,
        hidden: Tensor,
        masks: dict[int, Tensor],
        position_ids: Tensor,
        text_lengths: Tensor,
        cache: Any = None,
        encoded: Encoded | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> StackOutput:
        """hidden: the token embeddings. masks: one mask for each size of sliding window, where 0 means no window."""
        context = self.config.max_position_embeddings
        if not is_compiling() and position_ids.max() >= context:
            raise ValueError(f"The text is longer than the model's context of {context} tokens.")
        hidden = hidden * self.config.embedding_multiplier
        if self.embed_positions is not None:
            hidden = hidden + self.embed_positions(position_ids)

        output_attentions = output_attentions or self.config.output_attentions
        output_hidden_states = output_hidden_states or self.config.output_hidden_states
        written_out = output_attentions or attention_name(self.config) == "eager"
        kwargs = kwargs | {"position_ids": position_ids} if registered_attention(self.config) else {}
        states: Any = ()
        attentions: Any = ()
        cross_attentions: Any = ()
        rotations: dict[int, Rotation] = {}  # Layers with the same window share one rotation.
        for layer, block in enumerate(self.layers):
            window, rotary = self.config.window_of(layer), self.config.is_rotary(layer)
            if rotary and window not in rotations:
                rotations[window] = rotation_at(position_ids, text_lengths, self.config, layer)
            rotation = rotations[window] if rotary else None
            if output_hidden_states:
                states += (hidden,)
            hidden, weights, cross_weights = block(
                hidden, masks[window], rotation, encoded, written_out, cache=cache, **kwargs
            )
            if output_attentions:
                attentions += (weights,)
                cross_attentions += () if encoded is None else (cross_weights,)
        output: Any = self.norm(hidden)
        return StackOutput(
            last_hidden_state=output,
            cache=cache,
            hidden_states=states + (output,) if states else None,
            attentions=attentions or None,
            cross_attentions=cross_attentions or None,
        )


class GPTDecoderModel(Stack):
    """The decoder without its output head. Each token attends to itself and to the tokens before it."""

    _keys_to_ignore_on_load_unexpected = [NOT_WEIGHTS, r"^lm_head\."]

    def __init__(self, config: GPTDecoderConfig) -> None:
        super().__init__(config, config.num_hidden_layers, cross_attention=config.is_encoder_decoder)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Any = None,
        inputs_embeds: Tensor | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        text_lengths: Tensor | None = None,
        encoded: Encoded | None = None,
        **kwargs: Any,
    ) -> Any:
        """input_ids: [batch, new tokens]. attention_mask: [batch, cached + new tokens], 0 on padding.

        text_lengths: [batch], the whole length of a prompt that is prefilled in chunks. Only LongRoPE depends on it.
        """
        if cache is None:  # Older code passes the cache as past_key_values.
            cache = kwargs.get("past_key_values")
        hidden = self.embed(input_ids) if inputs_embeds is None else inputs_embeds
        rows, count = hidden.shape[:2]
        past_length = 0 if cache is None else cache.get_seq_length()
        key_count = count if cache is None else cache.get_mask_sizes(count, 0)[0]
        if attention_mask is not None and not is_compiling():
            check_attention_mask(attention_mask, rows, {int(past_length) + count, key_count})
        if not is_compiling():
            warn_of_late_settings(self.config, self.settings_when_built)
            if past_length:
                check_cache_slots(self.layers)
        if not self.config.is_causal and past_length:
            raise ValueError("With is_causal=False each new token changes the earlier ones, so they cannot be cached.")

        query_index = past_length + torch.arange(count, device=hidden.device)[:, None]
        key_index = torch.arange(key_count, device=hidden.device)
        masks = self.masks(query_index, key_index, attention_mask, position_ids if cache is None else None)
        if position_ids is None and attention_mask is not None and attention_mask.ndim == 2:
            all_positions = (attention_mask.long().cumsum(dim=1) - 1).clamp_min(0)  # Padding takes no position.
            position_ids = all_positions[:, query_index[:, 0]]
        elif position_ids is None:
            position_ids = query_index.T
        if text_lengths is None:
            text_lengths = position_ids.amax(dim=1) + 1
        if use_cache is None:
            use_cache = self.config.use_cache and not self.training
        if cache is None and use_cache and self.config.is_causal:
            cache = self.new_cache(capacity=count, rows=rows)
        output = self.run_blocks(
            hidden, masks, position_ids, text_lengths, cache, encoded, output_attentions, output_hidden_states, **kwargs
        )
        if isinstance(cache, KVCache):  # The last layer usually does this, but somebody may have removed it.
            cache.length = past_length + count
        return output.to_tuple() if kwargs.get("return_dict") is False else output

    def masks(
        self, query_index: Tensor, key_index: Tensor, attention_mask: Tensor | None, position_ids: Tensor | None
    ) -> dict[int, Tensor]:
        """Build the masks once for all the layers: one for each size of sliding window, where 0 means no window."""
        mask = causal_mask(query_index, key_index)
        if not self.config.is_causal:
            mask = torch.ones_like(mask)
        if attention_mask is not None and attention_mask.ndim == 4:
            mask = as_booleans(attention_mask)  # The caller gave a whole mask, which replaces ours.
        elif attention_mask is not None:
            mask = mask & not_padding(attention_mask, len(key_index))
        elif position_ids is not None:
            mask = mask & same_document(position_ids)
        windows = set(self.config.attention_windows or ()) - {0}
        masks = {0: mask} | {window: mask & within_window(query_index, key_index, window) for window in windows}
        # A softmax over no key is NaN, which would spread to real tokens. So a token that sees no key sees itself.
        itself = key_index == query_index
        return {window: each | (itself & ~each.any(dim=-1, keepdim=True)) for window, each in masks.items()}


class Encoder(Stack):
    """An encoder has no causal mask: each token attends to all the others."""

    def __init__(self, config: GPTDecoderConfig) -> None:
        super().__init__(config, config.num_encoder_layers, cross_attention=False)
        # This convolution mixes neighbouring characters, so that the first block already sees parts of words.
        self.convolution = nn.Conv1d(config.hidden_size, config.hidden_size, config.encoder_conv_width, padding="same")
        self.post_init()

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> StackOutput:
        real = torch.ones_like(input_ids, dtype=torch.bool) if attention_mask is None else attention_mask.bool()
        hidden = self.embed(input_ids) * real[..., None]
        hidden = hidden + nn.functional.gelu(self.convolution(hidden.transpose(1, 2))).transpose(1, 2)
        position_ids = (real.cumsum(dim=1) - 1).clamp_min(0)
        masks = {0: real[:, None, None, :]}
        return self.run_blocks(
            hidden, masks, position_ids, real.sum(dim=1), None, None, output_attentions, output_hidden_states
        )
