"""A float32 model that fetches each matrix as it needs it: slow, but it takes almost no memory."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from ..model.config import GPTDecoderConfig
from .model_files import empty_model

ROWS_AT_ONCE = 512


class StreamedLinear(nn.Module):
    def __init__(self, weights: Mapping[str, Tensor], name: str) -> None:
        super().__init__()
        self.weights, self.name = weights, name

    def forward(self, inputs: Tensor) -> Tensor:
        weight = self.weights[f"{self.name}.weight"]
        outputs = torch.cat([inputs @ rows.float().contiguous().T for rows in weight.split(ROWS_AT_ONCE)], dim=-1)
        return outputs + self.weights.get(f"{self.name}.bias", 0)


class StreamedEmbedding(StreamedLinear):
    def forward(self, inputs: Tensor) -> Tensor:
        return self.weights[f"{self.name}.weight"][inputs].float()


def streamed_model(config: GPTDecoderConfig, weights: Mapping[str, Tensor]) -> Any:
    """`weights` is a Checkpoint, or a state dict of any dtype."""
    model = empty_model(config)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear | nn.Embedding):
            kind = StreamedLinear if isinstance(module, nn.Linear) else StreamedEmbedding
            model.set_submodule(name, kind(weights, name))
    model.load_state_dict({name: weights[name].float().clone() for name in model.state_dict()}, assign=True)
    return model.eval().requires_grad_(False)
