"""The float32 model of a checkpoint, with its matrices left on the disk: slow, but it needs almost no memory."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from ..model.checkpoint import Checkpoint
from ..model.config import GPTDecoderConfig
from .loading import empty_model

ROWS_AT_ONCE = 1024


class LinearOnDisk(nn.Module):
    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        super().__init__()
        self.checkpoint, self.name = checkpoint, name

    def forward(self, inputs: Tensor) -> Tensor:
        weight = self.checkpoint[f"{self.name}.weight"]
        outputs = torch.cat([inputs @ rows.float().T for rows in weight.split(ROWS_AT_ONCE)], dim=-1)
        return outputs + self.checkpoint.get(f"{self.name}.bias", 0)


class EmbeddingOnDisk(LinearOnDisk):
    def forward(self, inputs: Tensor) -> Tensor:
        return self.checkpoint[f"{self.name}.weight"][inputs].float()


def model_on_disk(folder: Path, config: GPTDecoderConfig) -> Any:
    model, checkpoint = empty_model(config), Checkpoint(folder, config)
    checkpoint.match(model)
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear | nn.Embedding):
            model.set_submodule(
                name, (LinearOnDisk if isinstance(module, nn.Linear) else EmbeddingOnDisk)(checkpoint, name)
            )
    model.load_state_dict({name: checkpoint[name].float().clone() for name in model.state_dict()}, assign=True)
    return model.eval().requires_grad_(False)
