"""Muon (Jordan et al., 2024) for the blocks' matrices, and AdamW for everything else.

From scratch, on the few steps that two cores can afford, it reaches a clearly lower loss than AdamW alone.
"""

from typing import Any

import torch
from torch import Tensor, nn

from .presets import Schedule

MOMENTUM = 0.95


def orthogonalise(matrix: Tensor) -> Tensor:
    """Push every singular value towards 1, by five Newton-Schulz steps, so that rare directions are learnt too."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), matrix, beta=3.4445)
    return matrix


class Muon(torch.optim.Optimizer):
    def __init__(self, model: nn.Module, learning_rate: float, weight_decay: float, bfloat16: bool) -> None:
        matrices = [weight for name, weight in model.named_parameters() if ".layers." in name and weight.ndim == 2]
        others = [weight for name, weight in model.named_parameters() if ".layers." not in name or weight.ndim != 2]
        groups: Any = [{"params": matrices, "muon": True, "weight_decay": weight_decay}, {"params": others}]
        super().__init__(groups, {"lr": learning_rate, "muon": False, "weight_decay": 0.0})
        self.precision = torch.bfloat16 if bfloat16 else torch.float32

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            direction = self._muon_direction if group["muon"] else self._adam_direction
            for weight in group["params"]:
                if weight.grad is not None:
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(direction(weight.grad, self.state[weight]), alpha=group["lr"])

    def _muon_direction(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state["mean"] = torch.zeros_like(gradient)
        ahead = gradient.lerp(state["mean"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
        # Scaled to the size of a typical Adam step, so that one learning rate serves both.
        return orthogonalise(ahead.to(self.precision)).float() * 0.2 * max(gradient.shape) ** 0.5

    def _adam_direction(self, gradient: Tensor, state: dict[str, Any]) -> Tensor:
        if not state:
            state.update(steps=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        state["steps"] += 1
        mean = state["mean"].lerp_(gradient, 0.1) / (1 - 0.9 ** state["steps"])
        square = state["square"].lerp_(gradient.square(), 0.01) / (1 - 0.99 ** state["steps"])
        return mean / (square.sqrt() + 1e-8)


def make_optimizer(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    if schedule.optim == "muon":
        return Muon(model, schedule.learning_rate, schedule.weight_decay, schedule.bfloat16)
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    groups: Any = [
        {"params": [weight for weight in trained if weight.ndim > 1], "weight_decay": schedule.weight_decay},
        {"params": [weight for weight in trained if weight.ndim == 1], "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(groups, schedule.learning_rate, fused=True)
