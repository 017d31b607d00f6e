"""Our model as one of transformers' own architectures, which vLLM and llama.cpp's converter read.

Each family's config is filled in from ours, and translated back. A family fits if nothing was lost on the way.
"""

import contextlib
from dataclasses import fields
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig

from ..model.checkpoint import convert_weight
from ..model.config import GPTDecoderConfig
from ..model.families import SAME_NAME, Settings, translate_config

CHANGE_NO_LOGIT = {"format_version", "dropout", "use_cache", "encoder_conv_width", "decoder_start_token_id"}
MULTIPLIERS = ("embedding_multiplier", "residual_multiplier", "logits_scaling")


def _candidates(ours: GPTDecoderConfig) -> dict[str, Settings]:
    """The nearest config of each family, the most widely read first."""
    windows = [ours.window_of(layer) for layer in range(ours.num_hidden_layers)]
    window = max(windows) or None
    by_layer = {
        "sliding_window": window,
        "layer_types": ["sliding_attention" if each else "full_attention" for each in windows],
    }
    activation = "gelu_pytorch_tanh" if ours.hidden_act == "gelu_tanh" else ours.hidden_act
    rope = {"rope_type": "default", "rope_theta": float(ours.rotary_base)} | (ours.rotary_scaling or {})
    partial_rope = rope | {"partial_rotary_factor": float(ours.rotary_fraction)}
    shape = {
        "intermediate_size": ours.intermediate_size,
        "num_key_value_heads": ours.num_key_value_heads,
        "head_dim": ours.head_dim,
        "rms_norm_eps": ours.norm_eps,
    }
    plain = shape | {"hidden_act": activation, "rope_parameters": rope}
    biased = plain | {"attention_bias": ours.qkv_bias}
    llama = biased | {"mlp_bias": ours.mlp_bias}
    original = rope.get("original_max_position_embeddings", ours.max_position_embeddings)
    phi3 = {
        "phi3": plain
        | {"rope_parameters": partial_rope, "sliding_window": window, "original_max_position_embeddings": original}
    }
    window_rope = {"rope_type": "default", "rope_theta": float(ours.window_rotary_base or ours.rotary_base)}
    return {
        **(phi3 if ours.long_text_from else {}),  # only Phi-3 reads a text again when LongRoPE switches
        "llama": llama,
        "mistral": plain | {"sliding_window": window},
        "qwen2": plain | by_layer | {"use_sliding_window": bool(window)},
        "qwen3": biased | by_layer | {"use_sliding_window": bool(window)},
        "granite": llama
        | {name: float(getattr(ours, name)) for name in MULTIPLIERS}
        | {"attention_multiplier": ours.attention_scale},
        "smollm3": llama
        | by_layer
        | {
            "use_sliding_window": bool(window),
            "no_rope_layers": [int(ours.is_rotary(layer)) for layer in range(len(windows))],
        },
        **phi3,
        "gemma3_text": shape
        | by_layer
        | {
            "sliding_window": window or ours.max_position_embeddings,
            "attention_bias": ours.qkv_bias,
            "hidden_activation": activation,
            "query_pre_attn_scalar": round(ours.attention_scale**-2),
            "rope_parameters": {"full_attention": rope, "sliding_attention": window_rope},
        },
        "gpt_neox": {
            "intermediate_size": ours.intermediate_size,
            "layer_norm_eps": ours.norm_eps,
            "hidden_act": activation,
            "attention_bias": ours.qkv_bias,
            "use_parallel_residual": ours.parallel_residual,
            "rope_parameters": partial_rope,
        },
        "gpt2": {
            "n_inner": ours.intermediate_size,
            "layer_norm_epsilon": ours.norm_eps,
            "activation_function": "gelu_new" if ours.hidden_act == "gelu_tanh" else ours.hidden_act,
            "resid_pdrop": ours.dropout,
        },
    }


def _meaning(config: GPTDecoderConfig) -> Settings:
    """The settings that change a logit, each written in one way."""
    names = {each.name for each in fields(config)} - {each.name for each in fields(PreTrainedConfig)} - CHANGE_NO_LOGIT
    settings = {name: getattr(config, name) for name in sorted(names)} | {
        "attention_multiplier": round(config.attention_scale, 12),
        "layers_without_rotary": sorted(config.layers_without_rotary or ()),
        "attention_windows": config.attention_windows if any(config.attention_windows or ()) else None,
    }
    if not settings["attention_windows"]:
        settings["window_rotary_base"] = None
    return {name: value for name, value in settings.items() if config.position_type == "rotary" or "rotary" not in name}


def native_config(ours: GPTDecoderConfig) -> Any:
    if ours.is_encoder_decoder:
        raise ValueError("No architecture of transformers has this model's encoder (num_encoder_layers).")
    wanted, losses = _meaning(ours), {}
    for family, settings in _candidates(ours).items():
        with contextlib.suppress(ValueError, StrictDataclassError):  # the family refuses these settings outright
            config = AutoConfig.for_model(family, **{name: getattr(ours, name) for name in SAME_NAME}, **settings)
            kept = _meaning(GPTDecoderConfig(**translate_config(config.to_dict())))
            losses[family] = [name for name, value in wanted.items() if kept.get(name, value) != value]
            if not losses[family]:
                return config
    nearest = min(losses, key=lambda family: len(losses[family]))
    lacking = ", ".join(f"{name}={getattr(ours, name)!r}" for name in losses[nearest])
    raise ValueError(
        f"No architecture of transformers fits this model. The nearest, {nearest}, has no equivalent of {lacking}. "
        "Export it in our own format."
    )


@torch.no_grad()
def native_model(model: Any) -> Any:
    """It shares the weights that both lay out alike. Loading says where each of the others goes."""
    config, ours, weights = native_config(model.config), model.state_dict(), {}
    with torch.device("meta"):
        native = AutoModelForCausalLM.from_config(config, dtype=model.dtype)
    for name, empty in native.state_dict().items():
        parts = convert_weight(config.model_type, model.config, name, empty)
        if len(parts) == 1 and next(iter(parts.values())) is empty:
            weights[name] = ours[next(iter(parts))]
            continue
        joined, places = torch.empty(empty.numel(), dtype=model.dtype), torch.arange(empty.numel()).view(empty.shape)
        for part, its_places in convert_weight(config.model_type, model.config, name, places).items():
            joined[its_places] = ours[part]
        weights[name] = joined.view(empty.shape)
    native.load_state_dict(weights, assign=True)
    native.tie_weights()
    native.generation_config = model.generation_config
    return native
