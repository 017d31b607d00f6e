"""The settings that pick a model's shape and parts."""

from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from .conversion import translate_config

FORMAT_VERSION = 1

CHOICES = {
    "norm_type": ("rms", "layer"),
    "position_type": ("rotary", "learned"),
    "hidden_act": ("silu", "gelu", "gelu_tanh", "relu"),
}
SIZES = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "max_position_embeddings")


@strict
class GPTDecoderConfig(PreTrainedConfig):
    """One config for every family. The defaults are a small Llama-style decoder."""

    model_type = "gpt_decoder"
    keys_to_ignore_at_inference = ["cache"]

    format_version: int = FORMAT_VERSION
    vocab_size: int = 4096
    hidden_size: int = 256
    intermediate_size: int | None = None  # 4 * hidden_size
    num_hidden_layers: int = 4
    num_attention_heads: int = 4
    # As many as the attention heads: multi-head. Fewer: grouped-query. One: multi-query.
    num_key_value_heads: int | None = None
    head_dim: int | None = None  # hidden_size / num_attention_heads
    max_position_embeddings: int = 1024

    norm_type: str = "rms"
    norm_eps: float = 1e-5
    position_type: str = "rotary"
    rotary_base: float | int = 10000.0
    rotary_scaling: dict | None = None
    hidden_act: str = "silu"
    gated_mlp: bool = True
    qkv_bias: bool = False
    attention_output_bias: bool = False
    mlp_bias: bool = False
    qk_norm: bool = False
    dropout: float | int = 0.0
    initializer_range: float = 0.02
    tie_word_embeddings: bool = True

    num_encoder_layers: int = 0  # above 0, the model is an encoder-decoder
    encoder_conv_width: int = 5

    use_cache: bool = True
    pad_token_id: int | None = None
    bos_token_id: int | None = None
    eos_token_id: int | list[int] | None = None
    decoder_start_token_id: int | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        for name in SIZES:
            if getattr(self, name) < 1:
                raise ValueError(f"{name} must be at least 1, not {getattr(self, name)}.")
        if self.intermediate_size is None:
            self.intermediate_size = 4 * self.hidden_size
        if self.num_key_value_heads is None:
            self.num_key_value_heads = self.num_attention_heads
        if self.head_dim is None:
            if self.hidden_size % self.num_attention_heads:
                raise ValueError("hidden_size must be a multiple of num_attention_heads.")
            self.head_dim = self.hidden_size // self.num_attention_heads
        self.is_encoder_decoder = self.num_encoder_layers > 0
        self._check_parts(self.num_key_value_heads, self.head_dim)
        super().__post_init__(**kwargs)

    def _check_parts(self, key_value_heads: int, head_dim: int) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format_version {self.format_version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade gpt-decoder."
            )
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}.")
        if key_value_heads < 1 or self.num_attention_heads % key_value_heads:
            raise ValueError(
                f"num_key_value_heads ({key_value_heads}) must divide num_attention_heads ({self.num_attention_heads})."
            )
        if self.position_type == "rotary" and head_dim % 2:
            raise ValueError(f"Rotary positions turn pairs, so head_dim must be even, not {head_dim}.")
        if self.rotary_scaling and self.rotary_scaling.get("rope_type") not in ("linear", "llama3"):
            raise ValueError(
                f"The RoPE scaling {self.rotary_scaling.get('rope_type')!r} is not implemented; "
                "'linear' and 'llama3' are."
            )

    @classmethod
    def get_config_dict(cls, *args: Any, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Read a config.json: ours as it is, and another family's translated."""
        saved, unused = super().get_config_dict(*args, **kwargs)
        if saved.get("model_type") != cls.model_type:
            saved = translate_config(saved)
        return saved, unused
