"""The encoder-decoder: the same decoder, with cross-attention to a text that the encoder has processed."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache, GenerationMixin
from transformers.modeling_outputs import Seq2SeqLMOutput

from .config import GPTDecoderConfig
from .layers import Encoded
from .pretrained import GPTDecoderPreTrainedModel
from .stack import Encoder, GPTDecoderModel


class GPTDecoderForSeq2SeqLM(GPTDecoderPreTrainedModel, GenerationMixin):  # type: ignore[misc]
    _tied_weights_keys = {"lm_head.weight": "decoder.embed_tokens.weight"}
    accepts_loss_kwargs = False  # This tells Trainer that the loss is a plain mean over the batch.

    def __init__(self, config: GPTDecoderConfig) -> None:
        if not config.is_encoder_decoder:
            raise ValueError("This model has no encoder (num_encoder_layers is 0): use GPTDecoderForCausalLM.")
        super().__init__(config)
        self.encoder = Encoder(config)
        self.decoder = GPTDecoderModel(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        decoder_input_ids: Tensor | None = None,
        decoder_attention_mask: Tensor | None = None,
        encoder_outputs: Any = None,
        cache: Any = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        **kwargs: Any,
    ) -> Any:
        """input_ids: [batch, source tokens]. Returns logits [batch, target tokens, vocabulary]."""
        wanted = {"output_attentions": output_attentions, "output_hidden_states": output_hidden_states}
        if encoder_outputs is None:
            encoder_outputs = self.encoder(input_ids, attention_mask, **wanted)
        states = encoder_outputs[0]
        if attention_mask is None:
            attention_mask = torch.ones(states.shape[:2], device=states.device)
        if decoder_input_ids is None and labels is not None:
            decoder_input_ids = self.prepare_decoder_input_ids_from_labels(labels)
        hidden = self.decoder.embed(decoder_input_ids)

        if cache is None:
            cache = kwargs.get("past_key_values")
        if cache is None and use_cache:
            cache = self.new_cache(capacity=hidden.shape[1], rows=len(hidden))
        own, cross = (None, None) if cache is None else (cache.self_attention_cache, cache.cross_attention_cache)
        encoded = Encoded(states, attention_mask.bool()[:, None, None, :], cross)
        decoded = self.decoder(None, decoder_attention_mask, None, own, hidden, False, encoded=encoded, **wanted)
        logits = self.lm_head(decoded.last_hidden_state) / self.config.logits_scaling
        # The decoder's input is already one step behind the labels, so the loss does not shift them.
        loss: Any = None if labels is None else nn.functional.cross_entropy(logits.float().transpose(1, 2), labels)
        output = Seq2SeqLMOutput(
            loss=loss,
            logits=logits,
            cache=cache,
            decoder_hidden_states=decoded.hidden_states,
            decoder_attentions=decoded.attentions,
            cross_attentions=decoded.cross_attentions,
            encoder_last_hidden_state=states,
            encoder_hidden_states=getattr(encoder_outputs, "hidden_states", None),
            encoder_attentions=getattr(encoder_outputs, "attentions", None),
        )
        return output.to_tuple() if kwargs.get("return_dict") is False else output

    def prepare_decoder_input_ids_from_labels(self, labels: Tensor) -> Tensor:
        """Return the start token, followed by every label but the last (teacher forcing)."""
        start = self.config.decoder_start_token_id
        if start is None:
            raise ValueError("The config needs a decoder_start_token_id.")
        shifted = nn.functional.pad(labels[:, :-1], (1, 0), value=start)
        return shifted.masked_fill(shifted == -100, start)

    def new_cache(self, capacity: int, rows: int) -> EncoderDecoderCache:
        # The second cache takes its size from the source text, when cross-attention first fills it.
        return EncoderDecoderCache(super().new_cache(capacity, rows), super().new_cache(1, rows))

    def get_input_embeddings(self) -> nn.Module:
        return self.encoder.embed_tokens
