"""What study.train gives, and how it is drawn."""

import os
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..display.charts import line_chart
from ..display.language import Words, say
from ..display.markup import Markup, hint, notice, tag
from ..display.notebook import Drawn
from ..engine.engine import Engine
from ..training.run_folder import History

OVERFITTING = 0.05  # A held-out loss that is this far above its lowest has risen for good.


@dataclass(frozen=True)
class TrainingRun(Drawn):
    folder: Path
    steps: int  # The run was asked for this many, and `losses` is shorter if it was interrupted.
    losses: list[float] = field(repr=False)  # on the training text, at each step
    validation_losses: dict[int, float] = field(repr=False)  # on the held-out text, by step
    samples: dict[int, str] = field(repr=False)  # by step
    engine: Engine | None = field(default=None, repr=False)  # It is None only while the model trains.

    @property
    def interrupted(self) -> bool:
        return self.engine is not None and len(self.losses) < self.steps

    def status(self) -> Words:
        key = "step" if self.engine is None else "interrupted" if self.interrupted else "done"
        return say(f"training.{key}", step=len(self.losses), steps=self.steps)

    def draw(self) -> Markup:
        lines = [(say("training.training"), list(enumerate(self.losses, start=1)))]
        lines += [(say("training.held_out"), list(self.validation_losses.items()))] * bool(self.validation_losses)
        parts = [notice(self.status()), line_chart(lines, say("forget.step"), say("training.loss"))]
        for step in sorted({*list(self.samples)[:1], *list(self.samples)[-1:]}):
            parts += [hint(say("training.sample", step=step)), tag("pre", self.samples[step])]
        held_out = list(self.validation_losses.values())
        if held_out and held_out[-1] > min(held_out) + OVERFITTING:
            parts.append(notice(say("training.overfits")))
        if self.engine is not None:
            folder = f'"{self.folder}"' if os.name == "nt" else shlex.quote(str(self.folder))
            parts += [hint(say("training.open")), tag("pre", f"gpt-decoder app --model {folder}")]
        return tag("div", *parts)


def run_from(folder: Path, steps: int, history: History, samples: dict[int, str], engine: Any = None) -> TrainingRun:
    losses = [entry["loss"] for entry in history if "loss" in entry]
    validation = {int(entry["step"]): entry["eval_loss"] for entry in history if "eval_loss" in entry}
    return TrainingRun(folder, steps, losses, validation, samples, engine)
