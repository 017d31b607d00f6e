"""Showing a training run while it goes on."""

import sys
import time
from typing import Any

from ..display.language import joined, number
from ..display.notebook import in_chosen_language
from ..text.stream import decode
from ..training.report import Reporter
from .training_run import TrainingRun, run_from

REDRAW_SECONDS = 1.0


class Screen:
    """In a notebook, one output that is drawn again and again. Elsewhere, a printed line for each sample."""

    def __init__(self) -> None:
        ipython: Any = sys.modules.get("IPython")
        in_notebook = ipython and hasattr(ipython.get_ipython(), "kernel")
        self.output = ipython.display.display({}, raw=True, display_id=True) if in_notebook else None
        self.drawn_at = 0.0

    def show(self, run: TrainingRun, has_new_sample: bool = False) -> None:
        if self.output and (has_new_sample or run.engine or time.monotonic() > self.drawn_at + REDRAW_SECONDS):
            self.output.update(run)
            self.drawn_at = time.monotonic()
        elif not self.output and has_new_sample:
            sample = repr(list(run.samples.values())[-1])
            print(in_chosen_language(joined("  ", run.status(), number(run.losses[-1], 3), sample)), flush=True)


class Watcher(Reporter):
    def __init__(self, *reporting: Any, steps: int, samples: dict[int, str], screen: Screen) -> None:
        super().__init__(*reporting)
        self.steps, self.samples, self.screen = steps, samples, screen

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        control.should_log = True  # The command logs only a hundred steps of a run.
        control.should_evaluate |= state.global_step == 1  # This shows what an untrained model writes.

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        self.screen.show(self._so_far(state))

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        step = self.folder.earlier_steps() + state.global_step
        self.samples[step] = decode(self.tokenizer, self.prompt) + self.sample(kwargs["model"])
        self.screen.show(self._so_far(state), has_new_sample=True)

    def _so_far(self, state: Any) -> TrainingRun:
        return run_from(self.folder.path, self.steps, self.folder.whole_history(state.log_history), self.samples)
