"""Reading GPT-2, Llama, Qwen2 and Qwen3 checkpoints.

Our weights carry Llama's names, so for Llama and Qwen only the config needs translating.
"""

import json
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor
from transformers import AutoConfig
from transformers.utils import cached_file

FAMILIES = ("gpt2", "llama", "qwen2", "qwen3")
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
)
ACTIVATIONS = {"gelu_new": "gelu_tanh", "gelu_pytorch_tanh": "gelu_tanh", "swish": "silu"}
GPT2_NAMES = {
    "wte": "embed_tokens",
    "wpe": "embed_positions",
    "ln_f": "norm",
    "ln_1": "input_layernorm",
    "ln_2": "post_attention_layernorm",
    "attn.c_proj": "self_attn.o_proj",
    "mlp.c_fc": "mlp.up_proj",
    "mlp.c_proj": "mlp.down_proj",
}


def translate_config(saved: dict[str, Any]) -> dict[str, Any]:
    """Our settings for another family's config.json. What we do not implement is refused by name."""
    family = saved.get("model_type")
    if not saved:
        raise OSError("There is no config.json here, so this is not a model folder.")
    if family not in FAMILIES:
        raise ValueError(f"The architecture {family!r} is not supported; ours and {', '.join(FAMILIES)} are.")
    _refuse(quantization_config=saved.get("quantization_config"))
    source = AutoConfig.for_model(**saved)  # fills in that family's defaults
    settings = _gpt2_settings(source) if family == "gpt2" else _llama_settings(source)
    settings["hidden_act"] = ACTIVATIONS.get(settings["hidden_act"], settings["hidden_act"])
    return {name: getattr(source, name) for name in SAME_NAME} | settings | {"dtype": source.dtype}


def _refuse(**options: object) -> None:
    for name, in_use in options.items():
        if in_use:
            raise ValueError(f"This checkpoint's setting of {name} is not implemented.")


def _gpt2_settings(source: Any) -> dict[str, Any]:
    _refuse(
        scale_attn_weights=not source.scale_attn_weights,
        scale_attn_by_inverse_layer_idx=source.scale_attn_by_inverse_layer_idx,
        add_cross_attention=source.add_cross_attention,
    )
    return {
        "intermediate_size": source.n_inner,
        "norm_type": "layer",
        "norm_eps": source.layer_norm_epsilon,
        "position_type": "learned",
        "hidden_act": source.activation_function,
        "gated_mlp": False,
        "qkv_bias": True,
        "attention_output_bias": True,
        "mlp_bias": True,
        "dropout": source.resid_pdrop,
    }


def _llama_settings(source: Any) -> dict[str, Any]:
    rope = dict(source.rope_parameters)
    _refuse(
        sliding_window="sliding_attention" in source.layer_types
        if getattr(source, "layer_types", None)
        else getattr(source, "sliding_window", None),
        partial_rotary_factor=rope.get("partial_rotary_factor", 1.0) != 1.0,
    )
    attention_bias = getattr(source, "attention_bias", False)
    return {
        "intermediate_size": source.intermediate_size,
        "num_key_value_heads": source.num_key_value_heads,
        "head_dim": getattr(source, "head_dim", None),
        "norm_eps": source.rms_norm_eps,
        "rotary_base": rope.pop("rope_theta"),
        "rotary_scaling": None if rope["rope_type"] == "default" else rope,
        "hidden_act": source.hidden_act,
        "qkv_bias": attention_bias or source.model_type == "qwen2",
        "attention_output_bias": attention_bias and source.model_type != "qwen2",
        "mlp_bias": getattr(source, "mlp_bias", False),
        "qk_norm": source.model_type == "qwen3",
    }


def read_gpt2_weights(source: str, **hub_options: Any) -> dict[str, Tensor]:
    """A GPT-2 checkpoint's weights under our names."""
    index = cached_file(
        source, "model.safetensors.index.json", _raise_exceptions_for_missing_entries=False, **hub_options
    )
    files = set(json.loads(Path(index).read_bytes())["weight_map"].values()) if index else {"model.safetensors"}
    weights: dict[str, Tensor] = {}
    for file in files:
        for name, tensor in load_file(str(cached_file(source, file, **hub_options))).items():
            weights |= _convert_gpt2_weight(name.removeprefix("transformer."), tensor)
    return weights


def _convert_gpt2_weight(name: str, tensor: Tensor) -> dict[str, Tensor]:
    module, _, kind = name.rpartition(".")
    prefix = "model."
    if module.startswith("h."):
        _, layer, module = module.split(".", 2)
        prefix += f"layers.{layer}."
        if tensor.ndim == 2:  # GPT-2 stores its projections as [inputs, outputs]
            tensor = tensor.T.contiguous()
    if module == "attn":  # a saved copy of the causal mask, not a weight
        return {}
    if module == "attn.c_attn":
        parts = zip("qkv", tensor.chunk(3), strict=True)
        return {f"{prefix}self_attn.{letter}_proj.{kind}": part.clone() for letter, part in parts}
    return {f"{prefix}{GPT2_NAMES[module]}.{kind}" if module in GPT2_NAMES else name: tensor}
