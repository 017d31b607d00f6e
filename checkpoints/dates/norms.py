"""Normalisation, which keeps the vectors at the same scale from one block to the next."""

from torch import Tensor, nn
from torch.nn import functional

from .config import GPTDecoderConfig


class RMSNormPlusOne(nn.RMSNorm):
    """Gemma's RMSNorm, which multiplies by 1 + weight instead of by weight."""

    def forward(self, x: Tensor) -> Tensor:
        return functional.rms_norm(x.float(), self.normalized_shape, 1 + self.weight.float(), self.eps).to(x.dtype)


NORMS = {"rms": nn.RMSNorm, "rms_plus_one": RMSNormPlusOne, "layer": nn.LayerNorm}


def make_norm(config: GPTDecoderConfig) -> nn.Module:
    return NORMS[config.norm_type](config.hidden_size, eps=config.norm_eps)


def make_head_norm(config: GPTDecoderConfig) -> nn.Module:
    """Return the norm of each head's queries or keys (QK-norm). It is an RMSNorm in every family that has one."""
    norm = RMSNormPlusOne if config.norm_type == "rms_plus_one" else nn.RMSNorm
    return norm(config.head_dim or 0, eps=config.norm_eps) if config.qk_norm else nn.Identity()
