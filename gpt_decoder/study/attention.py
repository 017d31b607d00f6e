"""Where each token of a prompt looks."""

from dataclasses import dataclass

import torch

from ..engine.engine import Engine
from ..engine.streamed_model import streamed_model
from ..engine.torch_backend import TorchBackend
from ..model.causality import CausalityReport, check_causality
from ..model.checkpoint import Checkpoint


@dataclass(frozen=True)
class AttentionMaps:
    weights: torch.Tensor  # [layers, heads, queries, keys]
    causality: CausalityReport


@torch.no_grad()
def attention_maps(engine: Engine, token_ids: list[int]) -> AttentionMaps:
    """The kernels keep no attention weights, so their model is read again from the disk, a matrix at a time."""
    if isinstance(engine.backend, TorchBackend):
        model = engine.backend.model
    elif engine.folder:
        model = streamed_model(engine.config, Checkpoint(engine.folder, engine.config))
    else:
        raise ValueError("The kernels keep no attention weights. Use Engine(model, tokenizer), or from_pretrained.")
    tokens = torch.tensor([token_ids], device=model.device)
    attentions = model(tokens, output_attentions=True, use_cache=False, logits_to_keep=1).attentions
    return AttentionMaps(torch.cat(attentions).float().cpu(), check_causality(model, token_ids))
