"""The GPT decoder: given some tokens, a score for every token that could come next."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin
from transformers.modeling_outputs import CausalLMOutputWithPast
from transformers.models.auto.modeling_auto import MODEL_FOR_CAUSAL_LM_MAPPING_NAMES

from .config import GPTDecoderConfig
from .pretrained import GPTDecoderPreTrainedModel
from .stack import GPTDecoderModel

# With label smoothing, Trainer shifts the labels only for the classes in this table.
# A class that is not in it would learn to copy its input.
MODEL_FOR_CAUSAL_LM_MAPPING_NAMES[GPTDecoderConfig.model_type] = "GPTDecoderForCausalLM"


class GPTDecoderForCausalLM(GPTDecoderPreTrainedModel, GenerationMixin):  # type: ignore[misc]
    _tied_weights_keys = {"lm_head.weight": "model.embed_tokens.weight"}

    def __init__(self, config: GPTDecoderConfig) -> None:
        if config.is_encoder_decoder:
            raise ValueError("This is an encoder-decoder, not a text generator: use GPTDecoderForSeq2SeqLM.")
        super().__init__(config)
        self.model = GPTDecoderModel(config)
        self.lm_head = nn.Linear(config.hidden_size, config.vocab_size, bias=False)
        self.post_init()

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        position_ids: Tensor | None = None,
        cache: Any = None,
        inputs_embeds: Tensor | None = None,
        labels: Tensor | None = None,
        use_cache: bool | None = None,
        logits_to_keep: int | Tensor = 0,
        output_attentions: bool | None = None,
        output_hidden_states: bool | None = None,
        text_lengths: Tensor | None = None,
        **kwargs: Any,
    ) -> Any:
        """input_ids: [batch, tokens]. Returns logits [batch, tokens, vocabulary].

        With `labels`, usually input_ids again, the loss is the mean cross-entropy of each position's
        logits against the next label. Labels of -100 are left out.
        """
        if cache is None:  # Older code passes the cache as past_key_values.
            cache = kwargs.pop("past_key_values", None)
        decoded = self.model(
            input_ids,
            attention_mask,
            position_ids,
            cache,
            inputs_embeds,
            use_cache,
            output_attentions,
            output_hidden_states,
            text_lengths,
            **kwargs | {"return_dict": True},
        )
        # Generation needs only the last position's logits, and the output head is the largest matrix. 0 keeps all.
        kept = logits_to_keep if torch.is_tensor(logits_to_keep) else slice(-logits_to_keep, None)
        logits = self.lm_head(decoded.last_hidden_state[:, kept])
        if self.config.logits_scaling != 1:
            logits = logits / self.config.logits_scaling
        loss = None if labels is None else self.loss_function(logits, labels, self.config.vocab_size, **kwargs)
        output = CausalLMOutputWithPast(
            loss=loss,
            logits=logits,
            cache=decoded.cache,
            hidden_states=decoded.hidden_states,
            attentions=decoded.attentions,
        )
        return output.to_tuple() if kwargs.get("return_dict") is False else output

    def prepare_inputs_for_generation(  # type: ignore[override]
        self, input_ids: Tensor, inputs_embeds: Tensor | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        """transformers' generate() calls this. It empties the cache when a text crosses LongRoPE's threshold."""
        threshold, cache, positions = self.config.long_text_from, kwargs.get("cache"), kwargs.get("position_ids")
        if threshold and cache is not None and positions is not None and (cached := cache.get_seq_length()):
            was_long, is_long = (positions[:, index] + 1 >= threshold for index in (cached - 1, -1))
            if (is_long & ~was_long).any():
                cache.crop(-cached)
                kwargs["next_sequence_length"] = None
        return super().prepare_inputs_for_generation(input_ids, inputs_embeds=inputs_embeds, **kwargs)  # type: ignore[arg-type]

    def save_pretrained(self, *args: Any, **kwargs: Any) -> None:
        """Also list the model without its head in auto_map, so that AutoModel can load this checkpoint."""
        self.config.auto_map = getattr(self.config, "auto_map", {}) | {"AutoModel": "stack.GPTDecoderModel"}
        super().save_pretrained(*args, **kwargs)

    def get_input_embeddings(self) -> nn.Module:
        return self.model.embed_tokens

    def set_input_embeddings(self, value: Any) -> None:
        self.model.embed_tokens = value
