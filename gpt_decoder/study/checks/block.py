"""The transformer block: two sublayers, each with its norm before it and its residual connection around it."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from .examine import Exercise, Made, examine, random_tensor
from .verdict import Verdict

SHAPES = [(1, 1, 2), (1, 2, 3), (2, 3, 4), (3, 7, 16)]  # each is (batch, length, width)
MISTAKES = [
    ("no_residual", "no_residual/first", "no_residual/second", "residual_of_input"),
    ("residual_of_norm", "residual_of_norm/first", "residual_of_norm/second"),
    (
        "no_norm",
        "no_norm/first",
        "no_norm/second",
        "norm_after",
        "norm_after/inside",
        "norms_mixed",
        "norms_mixed/swap",
    ),
    ("sublayers_parallel", "sublayers_swapped"),
    ("no_activation", "other_activation", "other_activation/gelu", "gate_misplaced", "gate_misplaced/product"),
    ("cache_not_passed",),
]


class Block(nn.Module):
    def __init__(self, *sublayers: nn.Module, made: Made = ()) -> None:
        super().__init__()
        self.norm_1, self.attention, self.norm_2, self.gate, self.up, self.down = sublayers
        self.made = made

    def feed_forward(self, x: Tensor) -> Tensor:
        gate, up = self.gate(x), self.up(x)
        forms: dict[str, Callable[[], Tensor]] = {
            "no_activation": lambda: gate * up,
            "other_activation": lambda: functional.relu(gate) * up,
            "other_activation/gelu": lambda: functional.gelu(gate) * up,
            "gate_misplaced": lambda: gate * functional.silu(up),
            "gate_misplaced/product": lambda: functional.silu(gate * up),
        }
        mistaken = [forms[mistake]() for mistake in self.made if mistake in forms]
        return self.down(mistaken[0] if mistaken else functional.silu(gate) * up)

    def forward(self, x: Tensor, cache: Any) -> Tensor:
        made, start = self.made, x
        norms = {"first": self.norm_1, "second": self.norm_1 if "norms_mixed" in made else self.norm_2}
        if "norms_mixed/swap" in made:
            norms = {"first": self.norm_2, "second": self.norm_1}
        sublayers: dict[str, Callable[[Tensor], Tensor]] = {
            "first": lambda hidden: self.attention(hidden, None if "cache_not_passed" in made else cache),
            "second": self.feed_forward,
        }
        for place in ("second", "first") if "sublayers_swapped" in made else ("first", "second"):
            read = start if "sublayers_parallel" in made else x
            if not {"no_norm", f"no_norm/{place}", "norm_after", "norm_after/inside"} & set(made):
                read = norms[place](read)
            output = sublayers[place](read)
            if "norm_after/inside" in made:
                output = norms[place](output)
            if not {"no_residual", f"no_residual/{place}"} & set(made):
                normalised = {"residual_of_norm", f"residual_of_norm/{place}"} & set(made)
                output = output + (read if normalised else start if "residual_of_input" in made else x)
            x = norms[place](output) if "norm_after" in made else output
        return x


class StandInAttention(nn.Linear):
    """It mixes each token with those before it. Its result also shows whether it got the cache, and how often."""

    def forward(self, x: Tensor, cache: list[Tensor] | None = None) -> Tensor:  # type: ignore[override]
        if cache is not None:
            cache.append(x)
        return super().forward(x.cumsum(dim=1)) + len(cache or ())


def _output(new_block: Callable[..., Any], x: Tensor, **options: Any) -> Any:
    width, wide = x.shape[-1], 2 * x.shape[-1] + 1
    gate, up, down = nn.Linear(width, wide), nn.Linear(width, wide), nn.Linear(wide, width)
    sublayers = nn.ModuleList([nn.RMSNorm(width), StandInAttention(width, width), nn.RMSNorm(width), gate, up, down])
    for seed, weight in enumerate(sublayers.parameters(), start=1):
        weight.data = random_tensor(*weight.shape, seed=seed) / weight.shape[-1] ** 0.5
    return new_block(*sublayers, **options)(x, [])


def check_block(mine: Callable[..., Any]) -> Verdict:
    """mine(norm_1, attention, norm_2, gate, up, down) makes a block from these modules.

    block(x, cache) keeps the shape [batch, length, width]. It calls attention(x, cache), and then the feed-forward
    down(silu(gate(x)) * up(x)).
    """
    cases = [{"x": random_tensor(*shape)} for shape in SHAPES]
    exercise = Exercise("block", cases, lambda x, made=(): _output(Block, x, made=made), MISTAKES)
    return examine(exercise, lambda x: _output(mine, x))
