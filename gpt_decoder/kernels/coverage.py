"""Which models the kernels can run. Whatever is not listed here sends a model to PyTorch."""

from typing import Any

import torch
from transformers import PreTrainedConfig

from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.config import GPTDecoderConfig
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from ..model.transformers_private import attention_name, registered_attention
from .modifications import edited_code, modified_module

# The settings that the kernels implement for any value, ...
IMPLEMENTED = """
    vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads head_dim
    max_position_embeddings norm_eps rotary_base rotary_scaling rotary_fraction layers_without_rotary attention_windows
    window_rotary_base gated_mlp qkv_bias attention_output_bias mlp_bias qk_norm output_norms parallel_residual
    embedding_multiplier attention_multiplier residual_multiplier logits_scaling tie_word_embeddings
    num_encoder_layers encoder_conv_width
"""
# ... those that they implement for some, ...
IMPLEMENTED_VALUES = {
    "is_causal": (True,),
    "norm_type": ("rms", "layer", "rms_plus_one"),
    "position_type": ("rotary", "learned"),
    "hidden_act": ("silu", "gelu_tanh", "gelu"),
}
# ... and those that change no logit at inference.
INERT = """
    format_version dropout initializer_range use_cache pad_token_id bos_token_id eos_token_id decoder_start_token_id
    auto_map confidence_threshold
"""
NOT_WITH_AN_ENCODER = ("qk_norm", "output_norms")
HEAD_MULTIPLE = 16


def config_not_covered(config: GPTDecoderConfig) -> str | None:
    """Return the reason why the kernels cannot run a model of this config, if there is one."""
    if registered_attention(config):
        return f"they do not implement attn_implementation={attention_name(config)!r}"
    accepted = {*IMPLEMENTED.split(), *INERT.split(), *PreTrainedConfig().to_dict()}
    for name, value in config.to_dict().items():
        if name not in accepted and value not in IMPLEMENTED_VALUES.get(name, ()):
            return f"they do not implement {name}={value!r}"
        if name in NOT_WITH_AN_ENCODER and value and config.is_encoder_decoder:
            return f"they do not implement {name} with an encoder"
    if (config.head_dim or 0) % HEAD_MULTIPLE:
        return f"head_dim {config.head_dim} is not a multiple of {HEAD_MULTIPLE}"
    return None


def model_not_covered(model: Any) -> str | None:
    """The same for a model in memory, which may have been changed since it was built."""
    if reason := config_not_covered(model.config):
        return reason
    if model.device.type != "cpu":
        return "it is not on the CPU"
    if any(hasattr(module, "get_base_layer") for module in model.modules()):  # peft's layers have this method.
        return "it has adapters that are not merged"
    with torch.device("meta"):
        expected = (GPTDecoderForSeq2SeqLM if model.config.is_encoder_decoder else GPTDecoderForCausalLM)(model.config)
    if change := modified_module(model, expected) or edited_code():
        return change
    held, described = ({name: weight.shape for name, weight in each.state_dict().items()} for each in (model, expected))
    return None if held == described else "its weights are not those that its config describes"


def bits_for(config: Any, matrix: str, bits: int) -> int:
    """Keys and values suffer most from rounding. With grouped-query attention they are few, and keep eight bits."""
    return 8 if matrix == "qkv" and config.num_key_value_heads < config.num_attention_heads else bits


def packed_bytes(config: Any, parameters: int, bits: int) -> int:
    """Estimate the size of the packed weights. The head and the embeddings always have eight bits."""
    tables = config.vocab_size * config.hidden_size * (1 if config.tie_word_embeddings else 2)
    heads = config.num_attention_heads + 2 * config.num_key_value_heads
    qkv = config.num_hidden_layers * heads * config.head_dim * config.hidden_size
    total_bits = 8 * tables + bits_for(config, "qkv", bits) * qkv + bits * (parameters - tables - qkv)
    return total_bits // 8 + parameters // 32  # Every 64 weights also have a scale of two bytes.
