"""Checking the controls' values before Gradio does: its own complaints are in English, and log what was sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gradio as gr

from .errors import Refusal, reporting
from .gradio_private import around_preprocessing
from .language import Voice
from .limits import SETTINGS, Range, checked_number


def _check(control: Any, value: Any) -> None:
    if isinstance(control, gr.Slider):
        checked_number(str(control.label), value, Range(control.minimum, control.maximum, control.step))
    if isinstance(control, gr.Number) and value is not None and control.elem_id in SETTINGS:
        checked_number(str(control.label), value, SETTINGS[control.elem_id])
    if isinstance(control, gr.Textbox) and isinstance(value, list | dict):  # Gradio would pass on its repr
        raise Refusal("error.not_text")
    closed = isinstance(control, gr.Radio) or (isinstance(control, gr.Dropdown) and not control.allow_custom_value)
    if closed and value not in [choice for _, choice in control.choices]:
        raise Refusal("error.not_a_choice", name=control.label)


def check_inputs_first(blocks: Any, language_switch: gr.Radio) -> None:
    @contextmanager
    def checked(given: dict[Any, tuple[Any, Any]]) -> Iterator[None]:
        with reporting(Voice("fr" if given.get(language_switch, ("", ""))[1] == "fr" else "en")):
            for control, value in given.values():
                _check(control, value)
            try:
                yield
            except Exception:
                raise Refusal("error.bad_value") from None

    around_preprocessing(blocks, checked)
