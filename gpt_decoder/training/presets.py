"""Models and schedules sized for two cores."""

import math
from dataclasses import dataclass, field, fields, replace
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
    optim: str = "muon"  # or "adamw"

    def __post_init__(self) -> None:
        for name in ("steps", "batch_size", "learning_rate", "save_every"):
            if not 0 < getattr(self, name) < math.inf:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}.")


@dataclass(frozen=True)
class Preset:
    schedule: Schedule
    context: int  # tokens in each training example
    tokenizer: str = "bpe"  # or "characters", or the name of a model whose tokenizer to take
    config: dict[str, Any] = field(default_factory=dict)
    lora: int = 0  # the rank of the adapters; 0 trains every weight
    epochs: float | None = None  # if set, the steps are as many as that takes, within the bounds
    step_bounds: tuple[int, float] = (1, math.inf)
    validation_tokens: int = 2**17  # One validation reads at most this many.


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
# Muon's own work grows with the matrices, and on a pretrained model would be most of a step.
FINE_TUNING = Preset(
    Schedule(steps=200, batch_size=4, learning_rate=1e-4, weight_decay=0.0, save_every=50, optim="adamw"),
    context=256,
    epochs=3,
    step_bounds=(10, 200),
)
LORA_LEARNING_RATE = 5e-4  # adapters start at zero, and have far to go
DATES = Schedule(steps=10_000, batch_size=3, learning_rate=3e-3, weight_decay=0.05)  # 3 ready-made batches a step


def overridden(preset: Preset, settings: dict[str, Any]) -> Preset:
    """With those of these settings that a preset or its schedule has. A number of steps or of epochs is exact."""
    timing = {each.name: settings[each.name] for each in fields(Schedule) if each.name in settings}
    own: dict[str, Any] = {name: settings[name] for name in ("context", "tokenizer", "lora") if name in settings}
    if "steps" in settings or "epochs" in settings:
        own |= {"epochs": settings.get("epochs"), "step_bounds": Preset.step_bounds}
    config = preset.config | settings.get("config", {})
    return replace(preset, schedule=replace(preset.schedule, **timing), config=config, **own)
