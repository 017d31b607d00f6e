"""A stack of blocks, from token ids to one vector per token."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers.modeling_outputs import BaseModelOutputWithPastAndCrossAttentions as StackOutput

from .attention import causal_mask, within_window
from .config import GPTDecoderConfig
from .layers import Block, Encoded
from .norms import make_norm
from .positions import Rotation, rotation_at
from .transformers_private import attention_is_eager


class Stack(nn.Module):
    """What an encoder and a decoder have in common. They differ in their mask."""

    def __init__(self, config: GPTDecoderConfig, depth: int, cross_attention: bool) -> None:
        super().__init__()
        self.config = config
        self.embed_tokens = nn.Embedding(config.vocab_size, config.hidden_size)
        learned = config.position_type == "learned"
        self.embed_positions = nn.Embedding(config.max_position_embeddings, config.hidden_size) if learned else None
        self.layers = nn.ModuleList(Block(config, layer, cross_attention) for layer in range(depth))
        self.norm = make_norm(config)

    def embed(self, input_ids: Tensor | None) -> Tensor:
        if input_ids is None or input_ids.numel() == 0:
            raise ValueError("input_ids is empty.")
        if input_ids.min() < 0 or input_ids.max() >= self.config.vocab_size:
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
    ) -> StackOutput:
        """masks: one for each size of window, where 0 is no window."""
        context = self.config.max_position_embeddings
        if position_ids.max() >= context:
            raise ValueError(f"The text is longer than the model's context of {context} tokens.")
        hidden = hidden * self.config.embedding_multiplier
        if self.embed_positions is not None:
            hidden = hidden + self.embed_positions(position_ids)

        output_attentions = output_attentions or self.config.output_attentions
        output_hidden_states = output_hidden_states or self.config.output_hidden_states
        written_out = output_attentions or attention_is_eager(self.config)
        states: Any = ()
        attentions: Any = ()
        cross_attentions: Any = ()
        rotations: dict[int, Rotation] = {}  # layers with the same window share theirs
        for layer, block in enumerate(self.layers):
            window, rotary = self.config.window_of(layer), self.config.is_rotary(layer)
            if rotary and window not in rotations:
                rotations[window] = rotation_at(position_ids, text_lengths, self.config, layer)
            rotation = rotations[window] if rotary else None
            if output_hidden_states:
                states += (hidden,)
            hidden, weights, cross_weights = block(hidden, masks[window], rotation, cache, encoded, written_out)
            if output_attentions:
                attentions += (weights,)
                cross_attentions += () if encoded is None else (cross_weights,)
        output: Any = self.norm(hidden)
        return StackOutput(
            last_hidden_state=output,
            hidden_states=states + (output,) if states else None,
            attentions=attentions or None,
            cross_attentions=cross_attentions or None,
        )


class Decoder(Stack):
    """Each token sees itself and those before it."""

    def __init__(self, config: GPTDecoderConfig) -> None:
        super().__init__(config, config.num_hidden_layers, cross_attention=config.is_encoder_decoder)

    def forward(
        self,
        hidden: Tensor,
        attention_mask: Tensor | None,
        position_ids: Tensor | None,
        cache: Any,
        encoded: Encoded | None = None,
        text_lengths: Tensor | None = None,
        **outputs: bool | None,
    ) -> StackOutput:
        """hidden: the new tokens' embeddings. attention_mask: [batch, cached + new tokens], 0 on padding.

        text_lengths: [batch], for a text that is read in pieces. Only LongRoPE depends on it.
        """
        count = hidden.shape[1]
        past_length = 0 if cache is None else int(cache.get_seq_length())
        key_count = count if cache is None else cache.get_mask_sizes(count, 0)[0]
        if attention_mask is not None and attention_mask.ndim == 4:  # generate() builds one for a static cache
            mask = attention_mask if attention_mask.dtype == torch.bool else attention_mask == 0
            attention_mask = None
        elif attention_mask is not None and attention_mask.shape[1] != key_count:
            raise ValueError(f"attention_mask must cover the cached and the new tokens: {key_count} in all.")
        else:
            mask = causal_mask(count, key_count, past_length, attention_mask, hidden.device)  # once, for all layers
        if position_ids is None and attention_mask is not None:  # padding takes up no position
            position_ids = (attention_mask.long().cumsum(dim=1) - 1).clamp_min(0)[:, -count:]
        elif position_ids is None:
            position_ids = past_length + torch.arange(count, device=hidden.device)[None]
        if text_lengths is None:
            text_lengths = position_ids.amax(dim=1) + 1
        windows = set(self.config.attention_windows or ()) - {0}
        masks = {0: mask} | {window: within_window(mask, past_length, window) for window in windows}
        return self.run_blocks(hidden, masks, position_ids, text_lengths, cache, encoded, **outputs)


class Encoder(Stack):
    """Each token sees all the others."""

    main_input_name = "input_ids"

    def __init__(self, config: GPTDecoderConfig) -> None:
        super().__init__(config, config.num_encoder_layers, cross_attention=False)
        # Mixing neighbouring characters first lets the very first block see pieces of words.
        self.convolution = nn.Conv1d(config.hidden_size, config.hidden_size, config.encoder_conv_width, padding="same")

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
