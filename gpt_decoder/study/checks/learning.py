"""The next-token loss, and one training step."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from .examine import Exercise, Made, examine, random_ids, random_tensor
from .failures import written_result
from .verdict import Verdict

SHAPES = [(1, 3, 3), (2, 2, 3), (1, 5, 5), (3, 4, 7), (2, 11, 50), (4, 30, 300)]  # each is (batch, length, vocabulary)
# Which rows of the logits are compared with which tokens.
SHIFTS = {
    "not_shifted": (slice(None), slice(None)),
    "not_shifted/head": (slice(-1), slice(-1)),
    "not_shifted/tail": (slice(1, None), slice(1, None)),
    "shifted_backwards": (slice(1, None), slice(-1)),
    "last_position_only": (slice(-2, -1), slice(-1, None)),
}
LOSS_MISTAKES = [
    (*SHIFTS, "shift_wraps"),
    ("loss_summed", "loss_miscounted", "first_row_only"),
    ("softmax_twice", "no_logarithm", "raw_logits", "vocabulary_axis", "vocabulary_axis/shifted"),
    ("loss_sign", "perplexity", "log_base", "log_base/ten"),
]
# Each is (steps, batch, length, vocabulary, learning rate, momentum).
RUNS = [(1, 1, 3, 3, 1.0, 0.0), (2, 1, 3, 3, 0.5, 0.0), (3, 2, 6, 5, 0.1, 0.0), (4, 3, 9, 12, 0.3, 0.9)]


def next_token_loss(logits: Tensor, token_ids: Tensor, made: Made = ()) -> Tensor:
    """logits: [batch, length, vocabulary], and token_ids: [batch, length]. The batch axis may be left out."""
    count = token_ids.numel()
    if "first_row_only" in made:
        logits, token_ids = logits[:1], token_ids[:1]
    rows, tokens = next((SHIFTS[mistake] for mistake in made if mistake in SHIFTS), (slice(-1), slice(1, None)))
    forms = {
        "softmax_twice": lambda: logits.softmax(-1).log_softmax(-1),
        "no_logarithm": lambda: logits.softmax(-1),
        "raw_logits": lambda: logits,
        "vocabulary_axis": lambda: logits.log_softmax(-2),
        "vocabulary_axis/shifted": lambda: logits - logits[..., rows, :].logsumexp(-2, keepdim=True),
        "log_base": lambda: logits.log_softmax(-1) / math.log(2),
        "log_base/ten": lambda: logits.log_softmax(-1) / math.log(10),
    }
    logprobs = next((forms[mistake]() for mistake in made if mistake in forms), logits.log_softmax(-1))
    if "shift_wraps" in made:
        losses = -logprobs.gather(-1, token_ids.roll(-1, dims=-1)[..., None])
    else:
        losses = -logprobs[..., rows, :].gather(-1, token_ids[..., tokens, None])
    loss = losses.sum() / (1 if "loss_summed" in made else count if "loss_miscounted" in made else losses.numel())
    return -loss if "loss_sign" in made else loss.exp() if "perplexity" in made else loss


def check_loss(mine: Callable[..., Any], batched: bool = True) -> Verdict:
    """mine(logits, token_ids) is the mean cross-entropy of each position's logits against the next token.

    logits: [batch, length, vocabulary], and token_ids: [batch, length]. With batched=False, there is no batch axis.
    """
    cases = [
        {"logits": random_tensor(batch, length, size) * 2, "token_ids": random_ids(size, batch, length)}
        for batch, length, size in SHAPES
    ]
    if not batched:
        cases = [{name: value[0] for name, value in case.items()} for case in cases]
    return examine(Exercise("loss", cases, next_token_loss, LOSS_MISTAKES, needed=("logits", "token_ids")), mine)


def training_step(model: nn.Module, optimizer: torch.optim.Optimizer, token_ids: Tensor, made: Made = ()) -> Tensor:
    if "no_zero_grad" not in made:
        optimizer.zero_grad()
    loss = next_token_loss(model(token_ids), token_ids, made)
    if "no_backward" not in made:
        (-loss if "ascent" in made else loss).backward()
    if "step_order" in made:
        optimizer.zero_grad()
    if "no_step" not in made:
        optimizer.step()
    return next_token_loss(model(token_ids), token_ids) if "loss_after" in made else loss


def _trained(step: Callable[..., Any], batches: Tensor, lr: float, momentum: float) -> dict[str, Any]:
    """Train a table of logits, with one row for each token, on each batch in turn. The table starts at zero."""
    size = int(batches.max()) + 1
    model = nn.Embedding.from_pretrained(torch.zeros(size, size), freeze=False)
    optimizer, calls = torch.optim.SGD(model.parameters(), lr, momentum), set()
    model.weight.register_hook(lambda _: calls.add("backward"))
    optimizer.register_step_post_hook(lambda *_: calls.add("step"))
    losses = [written_result(step(model, optimizer, batch)) for batch in batches]
    called = {f"{name}_called": name in calls for name in ("backward", "step")}
    return {**called, "weights": model.weight.detach(), "loss": losses[-1]}


def check_step(mine: Callable[..., Any]) -> Verdict:
    """mine(model, optimizer, token_ids) takes one training step, and returns the loss. model(token_ids) is logits."""
    cases = [
        {"batches": random_ids(size, steps, batch, length), "lr": lr, "momentum": momentum}
        for steps, batch, length, size, lr, momentum in RUNS
    ]
    mistakes: list[tuple[str, ...]] = [
        ("no_zero_grad", "step_order"),
        ("no_backward", "ascent"),
        ("no_step", "loss_after"),
    ]
    mistakes += [("not_shifted", "shifted_backwards", "loss_summed", "softmax_twice")]

    def solution(batches: Tensor, lr: float, momentum: float, made: Made = ()) -> dict[str, Any]:
        return _trained(partial(training_step, made=made), batches, lr, momentum)

    return examine(Exercise("step", cases, solution, mistakes), partial(_trained, mine))
