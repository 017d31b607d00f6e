"""The one transformer block that every model here is made of."""

from functools import partial
from typing import Any, NamedTuple

from torch import Tensor, nn
from transformers.modeling_layers import GradientCheckpointingLayer

from .attention import Attention, CrossAttention
from .cache import KVCache
from .config import GPTDecoderConfig
from .norms import make_norm
from .positions import Rotation

ACTIVATIONS: dict[str, Any] = {
    "silu": nn.SiLU,
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, approximate="tanh"),
    "relu": nn.ReLU,
}


class Encoded(NamedTuple):
    """The encoder's output, which cross-attention attends to."""

    states: Tensor  # [batch, source tokens, hidden_size]
    mask: Tensor  # [batch, 1, 1, source tokens], False on padding
    cache: KVCache | None


class FeedForward(nn.Module):
    """Project each token's vector up, apply a non-linear activation, and project it back down."""

    def __init__(self, config: GPTDecoderConfig) -> None:
        super().__init__()
        assert config.intermediate_size is not None
        narrow, wide, bias = config.hidden_size, config.intermediate_size, config.mlp_bias
        self.gate_proj = nn.Linear(narrow, wide, bias) if config.gated_mlp else None
        self.up_proj = nn.Linear(narrow, wide, bias)
        self.down_proj = nn.Linear(wide, narrow, bias)
        self.activation = ACTIVATIONS[config.hidden_act]()

    def forward(self, hidden: Tensor) -> Tensor:
        if self.gate_proj is None:
            return self.down_proj(self.activation(self.up_proj(hidden)))
        return self.down_proj(self.activation(self.gate_proj(hidden)) * self.up_proj(hidden))


class Block(GradientCheckpointingLayer):
    """Self-attention, an optional cross-attention, then a feed-forward. Each sublayer adds its output to its input."""

    def __init__(self, config: GPTDecoderConfig, layer: int, cross_attention: bool = False) -> None:
        super().__init__()
        self.input_layernorm = make_norm(config)
        self.self_attn = Attention(config, layer)
        if cross_attention:
            self.cross_layernorm = make_norm(config)
            self.cross_attn = CrossAttention(config, layer)
        self.post_attention_layernorm = make_norm(config)
        self.mlp = FeedForward(config)
        self.attention_output_norm = make_norm(config) if config.output_norms else nn.Identity()
        self.mlp_output_norm = make_norm(config) if config.output_norms else nn.Identity()
        self.dropout = nn.Dropout(config.dropout)
        self.parallel, self.residual_multiplier = config.parallel_residual, config.residual_multiplier

    def forward(
        self,
        hidden: Tensor,
        mask: Tensor,
        rotation: Rotation | None,
        encoded: Encoded | None,
        written_out: bool,
        *,
        cache: Any,  # Gradient checkpointing finds this argument by its name, and replaces it with None.
        **kwargs: Any,  # These go to a registered attention function.
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """Returns the new hidden states and, if `written_out`, the weights of self-attention and of cross-attention."""
        attended, weights = self.self_attn(self.input_layernorm(hidden), mask, rotation, cache, written_out, **kwargs)
        attended = self.attention_output_norm(attended)
        if self.parallel:  # In GPT-NeoX, the feed-forward and the attention have the same input.
            return self.add(hidden, self.feed_forward(hidden) + attended), weights, None
        hidden = self.add(hidden, attended)
        cross_weights = None
        if encoded is not None:
            attended, cross_weights = self.cross_attn(
                self.cross_layernorm(hidden), encoded.mask, encoded.states, encoded.cache, written_out
            )
            hidden = self.add(hidden, attended)
        return self.add(hidden, self.feed_forward(hidden)), weights, cross_weights

    def feed_forward(self, hidden: Tensor) -> Tensor:
        return self.mlp_output_norm(self.mlp(self.post_attention_layernorm(hidden)))

    def add(self, hidden: Tensor, output: Tensor) -> Tensor:
        """The residual connection: return hidden + output, where some families scale the output."""
        return hidden.add(self.dropout(output), alpha=self.residual_multiplier)
