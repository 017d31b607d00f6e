"""Checking a route's arguments before Gradio does: its own complaints are unclear, and log what was sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from .errors import Refusal, reporting
from .gradio_private import around_preprocessing
from .limits import SETTINGS, Range, checked_number


def _check(control: Any, value: Any) -> None:
    if isinstance(control, gr.Slider):
        checked_number(str(control.label), value, Range(control.minimum, control.maximum, control.step))
    if isinstance(control, gr.Number) and value is not None and control.elem_id in SETTINGS:
        checked_number(str(control.label), value, SETTINGS[control.elem_id])
    if isinstance(control, gr.Textbox) and isinstance(value, list | dict):  # Gradio would pass on its repr
        raise Refusal("error.not_text")
    if isinstance(control, gr.Radio | gr.Dropdown) and value not in [choice for _, choice in control.choices]:
        raise Refusal("error.not_a_choice", name=control.label)


def check_inputs_first(blocks: Any) -> None:
    @contextmanager
    def checked(given: dict[Any, tuple[Any, Any]]) -> Iterator[None]:
        with reporting():
            for control, value in given.values():
                _check(control, value)
            try:
                yield
            except Exception:
                raise Refusal("error.bad_value") from None

    around_preprocessing(blocks, checked)
