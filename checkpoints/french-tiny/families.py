"""Other families' configs, translated to ours. A setting that we do not implement is refused by name."""

import warnings
from collections.abc import Callable
from dataclasses import fields
from fnmatch import fnmatch
from typing import Any

from transformers import AutoConfig, GenerationConfig, PreTrainedConfig

Settings = dict[str, Any]

SAME_NAME = (
    "vocab_size",
    "hidden_size",
    "num_hidden_layers",
    "num_attention_heads",
    "max_position_embeddings",
    "tie_word_embeddings",
    "initializer_range",
    "pad_token_id",
    "bos_token_id",
    "eos_token_id",
    "dtype",
)
ACTIVATIONS = {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh", "gelu_fast": "gelu_tanh", "swish": "silu"}
# Patterns of the settings that change no logit, or that transformers has already turned into ones that we read.
INERT = """
    _* *_token_id *_version *dropout *dropout_prob *pdrop auto_map use_cache gradient_checkpointing pretraining_tp
    task_specific_params transformers.js_config unsloth_* is_llama_config init_method summary_* n_ctx
    reorder_and_upcast_attn is_decoder mamba_* time_step_limit router_* output_router_logits num_experts_per_tok
    use_sliding_window max_window_layers sliding_window_pattern no_rope_layer_interval rope_theta partial_rotary_factor
    original_max_position_embeddings full_attn_mod interpolate_factor
"""
# For these families, a key that transformers itself does not read causes only a warning, as released programs expect.
STRAY_KEYS_ONLY_WARN = ("gpt2", "llama", "qwen2", "qwen3")


class Source:
    """Another family's config. It records which settings we read, so that we can refuse the others."""

    def __init__(self, saved: Settings) -> None:
        self.config, self.read = AutoConfig.for_model(**saved), set[str]()

    def __getitem__(self, name: str) -> Any:
        self.read.add(self.config.attribute_map.get(name, name))
        return getattr(self.config, name, None)

    def require(self, **values: Any) -> None:
        for name, value in values.items():
            if self[name] not in (value, None):
                raise ValueError(f"This checkpoint's setting {name}={self[name]!r} is not implemented.")

    def refuse_unread(self) -> None:
        known = {*self.read, *PreTrainedConfig().to_dict(), *GenerationConfig().to_dict()}
        defaults = {field.name: field.default for field in fields(self.config)}
        for name, value in self.config.to_dict().items():
            if name in known or any(fnmatch(name, pattern) for pattern in INERT.split()):
                continue
            if value == defaults[name] if name in defaults else not value:
                continue
            if name in defaults or self.config.model_type not in STRAY_KEYS_ONLY_WARN:
                raise ValueError(f"This checkpoint's setting {name}={value!r} is not known, so it cannot be honoured.")
            warnings.warn(f"This checkpoint's setting {name} is not used, here or in transformers.", stacklevel=2)


def _rotary(parameters: Settings) -> Settings:
    scaling = {
        name: value for name, value in parameters.items() if name not in ("rope_theta", "partial_rotary_factor", "type")
    }
    return {
        "rotary_base": parameters["rope_theta"],
        "rotary_fraction": parameters.get("partial_rotary_factor", 1.0),
        "rotary_scaling": None if scaling == {"rope_type": "default"} else scaling,
    }


def _windows(source: Source) -> Settings:
    """Where a family does not list its layers' types, a window applies to all of them."""
    window = source["sliding_window"]
    layer_types = source["layer_types"] or ["sliding_attention"] * source["num_hidden_layers"]
    if others := set(layer_types) - {"attention", "full_attention", "sliding_attention"}:
        raise ValueError(f"This checkpoint's layer_types has {', '.join(others)} (Mamba?), which is not implemented.")
    windows = [window if window and kind == "sliding_attention" else 0 for kind in layer_types]
    return {"attention_windows": windows if any(windows) else None}


def _llama_shape(source: Source) -> Settings:
    """Return the settings that most families have under Llama's names."""
    return {
        "intermediate_size": source["intermediate_size"],
        "num_key_value_heads": source["num_key_value_heads"],
        "head_dim": source["head_dim"],
        "norm_eps": source["rms_norm_eps"],
        "hidden_act": source["hidden_act"],
        "qkv_bias": bool(source["attention_bias"]),
        "attention_output_bias": bool(source["attention_bias"]),
        "mlp_bias": bool(source["mlp_bias"]),
    }


def _llama(source: Source) -> Settings:
    settings = _llama_shape(source) | _rotary(source["rope_parameters"])
    if settings["rotary_fraction"] != 1:
        raise ValueError("This checkpoint sets partial_rotary_factor, which its family does not have.")
    return settings


def _mistral(source: Source) -> Settings:
    source.require(layer_types=None)
    return _llama(source) | _windows(source)


def _qwen2(source: Source) -> Settings:
    return _llama(source) | _windows(source) | {"qkv_bias": True, "attention_output_bias": False}


def _qwen3(source: Source) -> Settings:
    return _llama(source) | _windows(source) | {"qk_norm": True}


def _smollm3(source: Source) -> Settings:
    # Despite its name, no_rope_layers holds 1 for a layer that has rotary positions.
    without = [layer for layer in range(source["num_hidden_layers"]) if not source["no_rope_layers"][layer]]
    return _llama(source) | _windows(source) | {"layers_without_rotary": without}


def _granite(source: Source) -> Settings:
    multipliers = ("embedding_multiplier", "attention_multiplier", "residual_multiplier", "logits_scaling")
    return _llama(source) | {name: source[name] for name in multipliers}


def _granite_hybrid(source: Source) -> Settings:
    """We accept only the members of this family that have no Mamba layer and no experts."""
    settings = _windows(source) | _granite(source) | {"intermediate_size": source["shared_intermediate_size"]}
    source.require(num_local_experts=0, normalization_function="rmsnorm")
    if source["position_embedding_type"] != "rope":
        source.require(position_embedding_type="nope")
        settings["layers_without_rotary"] = list(range(source["num_hidden_layers"]))
    return settings


def _gemma3(source: Source) -> Settings:
    source.require(final_logit_softcapping=None, attn_logit_softcapping=None, use_bidirectional_attention=False)
    whole, windowed = (_rotary(source["rope_parameters"][kind]) for kind in ("full_attention", "sliding_attention"))
    if windowed["rotary_scaling"] or {whole["rotary_fraction"], windowed["rotary_fraction"]} != {1}:
        raise ValueError("These rope_parameters are not implemented: a scaled sliding layer, or partial_rotary_factor.")
    return {
        **_llama_shape(source),
        **_windows(source),
        **whole,
        "window_rotary_base": windowed["rotary_base"],
        "hidden_act": source["hidden_activation"],
        "norm_type": "rms_plus_one",
        "qk_norm": True,
        "output_norms": True,
        "embedding_multiplier": source["hidden_size"] ** 0.5,
        "attention_multiplier": source["query_pre_attn_scalar"] ** -0.5,
    }


def _phi3(source: Source) -> Settings:
    source.require(layer_types=None)
    return _llama_shape(source) | _rotary(source["rope_parameters"]) | _windows(source)


def _gpt_neox(source: Source) -> Settings:
    return _rotary(source["rope_parameters"]) | {
        "intermediate_size": source["intermediate_size"],
        "norm_type": "layer",
        "norm_eps": source["layer_norm_eps"],
        "hidden_act": source["hidden_act"],
        "gated_mlp": False,
        "qkv_bias": source["attention_bias"],
        "attention_output_bias": source["attention_bias"],
        "mlp_bias": True,
        "parallel_residual": source["use_parallel_residual"],
    }


def _gpt2(source: Source) -> Settings:
    source.require(scale_attn_weights=True, scale_attn_by_inverse_layer_idx=False, add_cross_attention=False)
    return {
        "intermediate_size": source["n_inner"],
        "norm_type": "layer",
        "norm_eps": source["layer_norm_epsilon"],
        "position_type": "learned",
        "hidden_act": source["activation_function"],
        "gated_mlp": False,
        "qkv_bias": True,
        "attention_output_bias": True,
        "mlp_bias": True,
        "dropout": source["resid_pdrop"],
    }


FAMILIES: dict[str, Callable[[Source], Settings]] = {
    "gemma3_text": _gemma3,
    "gpt2": _gpt2,
    "gpt_neox": _gpt_neox,
    "granite": _granite,
    "granitemoehybrid": _granite_hybrid,
    "llama": _llama,
    "mistral": _mistral,
    "phi3": _phi3,
    "qwen2": _qwen2,
    "qwen3": _qwen3,
    "smollm3": _smollm3,
}


def translate_config(saved: Settings) -> Settings:
    """Return our settings for another family's config.json."""
    family = saved.get("model_type")
    if not saved:
        raise OSError("There is no config.json here, so this is not a model folder.")
    if family not in FAMILIES:
        raise ValueError(f"The architecture {family!r} is not supported; ours and {', '.join(FAMILIES)} are.")
    source = Source(saved)
    source.require(quantization_config=None, is_causal=True)
    if saved.get("per_layer_config"):
        raise ValueError("This checkpoint's setting per_layer_config is not implemented.")
    settings = {name: source[name] for name in SAME_NAME} | FAMILIES[family](source)
    if "attention_windows" not in settings:
        source.require(sliding_window=None)
    source.refuse_unread()
    return settings | {"hidden_act": ACTIVATIONS.get(settings["hidden_act"], settings["hidden_act"])}
