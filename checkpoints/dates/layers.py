"""The one transformer block that every model here is made of."""

from functools import partial
from typing import Any, NamedTuple

from torch import Tensor, nn

from .attention import Attention, CrossAttention
from .cache import KVCache
from .config import GPTDecoderConfig
from .positions import Rotation

ACTIVATIONS: dict[str, Any] = {
    "silu": nn.SiLU,
    "gelu": nn.GELU,
    "gelu_tanh": partial(nn.GELU, approximate="tanh"),
    "relu": nn.ReLU,
}


class Encoded(NamedTuple):
    """What cross-attention looks at."""

    states: Tensor  # [batch, source tokens, hidden_size]
    mask: Tensor  # [batch, 1, 1, source tokens], False on padding
    cache: KVCache | None


def make_norm(config: GPTDecoderConfig) -> nn.Module:
    norm = nn.RMSNorm if config.norm_type == "rms" else nn.LayerNorm
    return norm(config.hidden_size, eps=config.norm_eps)


class FeedForward(nn.Module):
    """Widen each token's vector, bend it, and narrow it again."""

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


class Block(nn.Module):
    """Self-attention, cross-attention if asked for, then a feed-forward. Each adds to its input."""

    def __init__(self, config: GPTDecoderConfig, layer: int, cross_attention: bool = False) -> None:
        super().__init__()
        self.input_layernorm = make_norm(config)
        self.self_attn = Attention(config, layer)
        if cross_attention:
            self.cross_layernorm = make_norm(config)
            self.cross_attn = CrossAttention(config, layer)
        self.post_attention_layernorm = make_norm(config)
        self.mlp = FeedForward(config)
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self,
        hidden: Tensor,
        mask: Tensor,
        rotation: Rotation | None,
        cache: Any,
        encoded: Encoded | None,
        written_out: bool,
    ) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """Returns the new hidden states, then the self- and cross-attention weights if written out."""
        attended, weights = self.self_attn(self.input_layernorm(hidden), mask, rotation, cache, written_out)
        hidden = hidden + self.dropout(attended)
        cross_weights = None
        if encoded is not None:
            attended, cross_weights = self.cross_attn(
                self.cross_layernorm(hidden), encoded.mask, encoded.states, encoded.cache, written_out
            )
            hidden = hidden + self.dropout(attended)
        hidden = hidden + self.dropout(self.mlp(self.post_attention_layernorm(hidden)))
        return hidden, weights, cross_weights
