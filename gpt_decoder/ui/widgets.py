"""Controls that several tabs share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gradio as gr

from .catalog import profile
from .gates import Gates
from .language import Labels, Voice
from .limits import SETTINGS, Range
from .markup import hint
from .models import Models

# Our gates do the queueing and report the progress, so Gradio's are turned off.
PAGE_EVENT: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden", "concurrency_limit": None}


@dataclass
class Page:
    """What every tab is given."""

    models: Models
    gates: Gates
    label: Labels

    def slider(self, name: str, value: float, allowed: Range | None = None, help_key: str | None = None) -> gr.Slider:
        lowest, highest, step = allowed or SETTINGS[name]
        words = {"label": f"setting.{name}", "info": help_key or f"setting.{name}_help"}
        return self.label(
            gr.Slider, words, minimum=lowest, maximum=highest, step=step, value=value, buttons=[], min_width=170
        )

    def hint(self, key: str) -> gr.HTML:
        return self.label(gr.HTML, {"value": lambda say: hint(say(key))}, padding=False)

    def results(self, elem_id: str, **fixed: Any) -> gr.HTML:
        """A place for results, which are written in one language: switching to the other empties it."""
        return self.label(gr.HTML, {"value": lambda say: ""}, padding=False, elem_id=elem_id, **fixed)

    def button(self, key: str, **fixed: Any) -> gr.Button:
        return self.label(gr.Button, {"value": key}, **fixed)

    def model_choice(self, default: str, **fixed: Any) -> gr.Dropdown:
        """Each model is listed with its size, so that nobody starts a large download unawares."""

        def listed(say: Voice) -> list[tuple[str, str]]:
            sizes = {
                name: f" ({say.size(size)})" if (size := profile(name).download) else "" for name in self.models.names
            }
            return [(f"{Path(name).name or name}{size}", name) for name, size in sizes.items()]

        return self.label(
            gr.Dropdown, {"label": "app.model", "choices": listed}, value=default, filterable=False, **fixed
        )

    def waiting(self, places: Iterator[int], say: Voice) -> Iterator[str]:
        """What to show until a visitor's turn has come."""
        return (say("app.queue_place", place=place) for place in places)

    def loading(self, model: str, say: Voice) -> Iterator[str]:
        """What to show until a model is ready. It comes before any other queue, so that it holds up nobody else."""
        if model not in self.models.engines:
            with self.gates.loading.ticket():
                for stage, share in self.models.loading(model):
                    yield say(f"model.{stage}", model=Path(model).name, share=say.percent(share))


def api_route(name: str, function: Callable[..., Any], inputs: list[Any], outputs: list[Any]) -> None:
    """A route of the API. Its optional arguments default to the values that these controls start with."""
    gr.Button(visible=False).click(function, inputs, outputs, api_name=name, concurrency_limit=None)
