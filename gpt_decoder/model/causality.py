"""A check that a model cannot see the future."""

from dataclasses import dataclass
from typing import Any

import torch


@dataclass(frozen=True)
class CausalityReport:
    future_attention: float  # the largest weight that any token gives to a later one
    logit_change: float  # the largest change in a logit when only later tokens are changed
    leak: tuple[int, int] | None = None  # the position that gives that weight, and the later one that it reads

    @property
    def passed(self) -> bool:
        return self.future_attention == 0 and self.logit_change < 1e-5

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        leak = f" Position {self.leak[0]} reads position {self.leak[1]}, which is in its future." if self.leak else ""
        return (
            f"Causality check {'passed' if self else 'failed'}.{leak} Attention to later tokens: "
            f"{self.future_attention:.3g}. Change in earlier logits when later tokens change: {self.logit_change:.3g}."
        )


@torch.no_grad()
def check_causality(model: Any, token_ids: list[int] | None = None) -> CausalityReport:
    """Check that attention is lower-triangular, and that changing a later token changes no earlier logit."""
    if not callable(model):
        raise ValueError(f"model must be a model, not {type(model).__name__}. For an engine, see study.attention.")
    vocab_size = model.config.vocab_size
    if token_ids is None:
        token_ids = [(7 * index + 1) % vocab_size for index in range(min(12, model.config.max_position_embeddings))]
    if len(token_ids) < 2:
        raise ValueError("token_ids needs at least two tokens, so that one comes later than another.")
    tokens = torch.tensor([token_ids], device=model.device)
    was_training = model.training
    model.eval()  # dropout would change the logits by itself
    try:
        attentions = model(tokens, output_attentions=True, use_cache=False).attentions
        logits = model(tokens, use_cache=False).logits
        changes = []
        for split in {1, len(token_ids) // 2, len(token_ids) - 1}:
            changed = torch.cat((tokens[:, :split], (tokens[:, split:] + 1) % vocab_size), dim=1)
            changes.append((model(changed, use_cache=False).logits - logits)[:, :split].abs().max())
    finally:
        model.train(was_training)
    future = torch.cat(attentions).triu(diagonal=1).amax(dim=(0, 1))  # [queries, keys], over the layers and heads
    leak = divmod(int(future.argmax()), len(token_ids)) if future.any() else None
    return CausalityReport(float(future.max()), float(torch.stack(changes).max()), leak)
