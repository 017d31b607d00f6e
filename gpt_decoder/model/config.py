"""The settings that pick a model's shape and parts."""

from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import PreTrainedConfig

from .families import translate_config
from .shipped import locate

FORMAT_VERSION = 2
# A release that reads only format 1 would ignore these settings. A model that uses none of them is saved in format 1.
FORMAT_2_SETTINGS = (
    "attention_windows",
    "rotary_fraction",
    "window_rotary_base",
    "layers_without_rotary",
    "parallel_residual",
    "output_norms",
    "embedding_multiplier",
    "attention_multiplier",
    "residual_multiplier",
    "logits_scaling",
    "is_causal",
)

CHOICES = {
    "norm_type": ("rms", "layer", "rms_plus_one"),
    "position_type": ("rotary", "learned"),
    "hidden_act": ("silu", "gelu", "gelu_tanh", "relu"),
}
ORIGINAL = "original_max_position_embeddings"
ROTARY_SCALINGS = {  # For each RoPE scaling: its required parameters, then its optional ones.
    "linear": ({"factor"}, {ORIGINAL}),
    "llama3": ({"factor", ORIGINAL, "low_freq_factor", "high_freq_factor"}, set()),
    "yarn": (
        {ORIGINAL},
        {"factor", "attention_factor", "beta_fast", "beta_slow", "mscale", "mscale_all_dim", "truncate"},
    ),
    "longrope": ({ORIGINAL, "short_factor", "long_factor"}, {"factor", "attention_factor"}),
}
SIZES = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "max_position_embeddings")


@strict
class GPTDecoderConfig(PreTrainedConfig):
    """One config for every family. The defaults are a small Llama-style decoder."""

    model_type = "gpt_decoder"
    keys_to_ignore_at_inference = ["cache"]

    format_version: int = 1
    vocab_size: int = 4096
    hidden_size: int = 256
    intermediate_size: int | None = None  # The default is 4 * hidden_size.
    num_hidden_layers: int = 4
    num_attention_heads: int = 4
    # The default, num_attention_heads, is multi-head attention. Fewer is grouped-query, and 1 is multi-query.
    num_key_value_heads: int | None = None
    head_dim: int | None = None  # The default is hidden_size / num_attention_heads.
    max_position_embeddings: int = 1024

    is_causal: bool = True  # False removes the causal mask, to show what it is for.
    norm_type: str = "rms"
    norm_eps: float = 1e-5
    position_type: str = "rotary"
    rotary_base: float | int = 10000.0
    rotary_scaling: dict | None = None
    rotary_fraction: float | int = 1.0  # RoPE rotates this share of each head's dimensions.
    layers_without_rotary: list[int] | None = None
    attention_windows: list[int] | None = None  # Each layer's sliding window, in tokens. 0 means no window.
    window_rotary_base: float | int | None = None  # Layers with a window use this base, and no RoPE scaling.
    hidden_act: str = "silu"
    gated_mlp: bool = True
    qkv_bias: bool = False
    attention_output_bias: bool = False
    mlp_bias: bool = False
    qk_norm: bool = False
    output_norms: bool = False  # True normalises each sublayer's output, as well as its input.
    parallel_residual: bool = False  # True gives the feed-forward the block's input, instead of attention's result.
    embedding_multiplier: float | int = 1.0
    attention_multiplier: float | int | None = None  # The default is 1 / √head_dim.
    residual_multiplier: float | int = 1.0
    logits_scaling: float | int = 1.0  # The logits are divided by this number.
    dropout: float | int = 0.0
    initializer_range: float = 0.02
    tie_word_embeddings: bool = True

    num_encoder_layers: int = 0  # Above 0, the model is an encoder-decoder.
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
        self._check_parts(self.num_key_value_heads)
        self._check_positions()
        self.use_cache = self.use_cache and self.is_causal
        self.format_version = self._oldest_format()
        super().__post_init__(**kwargs)

    @property
    def rotary_dim(self) -> int:
        return int((self.head_dim or 0) * self.rotary_fraction)

    @property
    def attention_scale(self) -> float:
        return (self.head_dim or 1) ** -0.5 if self.attention_multiplier is None else self.attention_multiplier

    @property
    def long_text_from(self) -> int | None:
        """LongRoPE's threshold. From this length on, every position of a text is rotated with other frequencies."""
        scaling = self.rotary_scaling or {}
        return scaling[ORIGINAL] + 1 if scaling.get("rope_type") == "longrope" else None

    def can_extend_cache(self, cached_length: int, new_length: int) -> bool:
        """Return True if the cached keys and values of a text are still right when it grows to `new_length`."""
        crosses_threshold = self.long_text_from is not None and cached_length < self.long_text_from <= new_length
        return self.is_causal and not crosses_threshold

    def window_of(self, layer: int) -> int:
        return self.attention_windows[layer] if self.attention_windows else 0

    def is_rotary(self, layer: int) -> bool:
        return self.position_type == "rotary" and layer not in (self.layers_without_rotary or ())

    def _oldest_format(self) -> int:
        changed = any(getattr(self, name) != getattr(GPTDecoderConfig, name) for name in FORMAT_2_SETTINGS)
        scaling = (self.rotary_scaling or {}).get("rope_type")
        return 2 if changed or self.norm_type == "rms_plus_one" or scaling in ("yarn", "longrope") else 1

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"format_version": self._oldest_format()}  # A setting may have changed.

    def _check_parts(self, key_value_heads: int) -> None:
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

    def _check_positions(self) -> None:
        if self.position_type == "rotary" and (self.rotary_dim % 2 or not 0 <= self.rotary_fraction <= 1):
            raise ValueError(
                f"Rotary positions rotate pairs, so head_dim times rotary_fraction (0 to 1) must be even, "
                f"not {self.rotary_dim}."
            )
        windows = self.attention_windows
        if windows and (len(windows) != self.num_hidden_layers or min(windows) < 0):
            raise ValueError("attention_windows needs a size of 0 or more for each layer.")
        if self.is_encoder_decoder and (windows or self.parallel_residual):
            raise ValueError("attention_windows and parallel_residual are for models with no encoder.")
        if not self.is_causal and (windows or self.is_encoder_decoder):
            raise ValueError("is_causal=False is for models with no encoder and no attention_windows.")
        if scaling := self.rotary_scaling:
            if (kind := scaling.get("rope_type")) not in ROTARY_SCALINGS:
                raise ValueError(
                    f"The RoPE scaling {kind!r} with {', '.join(scaling)} is not implemented; "
                    f"{', '.join(ROTARY_SCALINGS)} are."
                )
            required, optional = ROTARY_SCALINGS[kind]
            unknown = scaling.keys() - required - optional - {"rope_type", "type", "partial_rotary_factor"}
            for fault, names in {"lacks": required - scaling.keys(), "has the unknown setting": unknown}.items():
                if names:
                    raise ValueError(f"The RoPE scaling {kind!r} {fault} {', '.join(sorted(names))}.")

    @classmethod
    def get_config_dict(cls, pretrained_model_name_or_path: Any, **kwargs: Any) -> tuple[dict[str, Any], Any]:
        """Read a config.json. If it belongs to another model family, translate its settings to ours."""
        saved, unused = super().get_config_dict(locate(pretrained_model_name_or_path), **kwargs)
        if saved.get("model_type") != cls.model_type:
            saved = translate_config(saved)
        elif saved.get("format_version") == 1:  # Format 1 saved any keyword that it was given, and ignored it.
            saved.pop("is_causal", None)
        return saved, unused
