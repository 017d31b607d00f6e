"""Models and schedules sized for two cores."""

import math
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int  # for each process
    learning_rate: float
    weight_decay: float = 0.1
    save_every: int = 500  # steps between checkpoints, each with a validation loss
    bfloat16: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "learning_rate", "save_every"):
            if not 0 < getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}.")


@dataclass(frozen=True)
class Preset:
    schedule: Schedule
    context: int  # tokens in each training example
    tokenizer: str = "bpe"  # or "characters"
    config: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    # nanoGPT's budget for a CPU: 0.8 M parameters, 2,000 steps of 12 × 64 characters.
    "nano": Preset(
        Schedule(steps=2000, batch_size=12, learning_rate=3e-3),
        context=64,
        tokenizer="characters",
        config={"hidden_size": 128, "intermediate_size": 336, "num_hidden_layers": 4, "num_attention_heads": 4},
    ),
    # french-tiny: 4.2 M parameters.
    "tiny": Preset(
        Schedule(steps=2200, batch_size=12, learning_rate=3e-3),
        context=256,
        config={
            "hidden_size": 256,
            "intermediate_size": 640,
            "num_hidden_layers": 5,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "vocab_size": 3072,
        },
    ),
}
FINE_TUNING = Preset(
    Schedule(steps=200, batch_size=4, learning_rate=1e-4, weight_decay=0.0, save_every=50), context=256
)
DATES = Schedule(steps=9000, batch_size=1, learning_rate=3e-3, weight_decay=0.05)  # each example is a ready-made batch
