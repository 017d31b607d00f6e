"""Checking the controls' values before Gradio does: its own complaints are in English, and log what was sent."""

from typing import Any

import gradio as gr

from .errors import Refusal, reporting
from .language import Voice
from .limits import Range, checked_number


def _check(control: Any, value: Any) -> None:
    if isinstance(control, gr.Slider):
        checked_number(str(control.label), value, Range(control.minimum, control.maximum, control.step))
    if isinstance(control, gr.Textbox) and isinstance(value, list | dict):  # Gradio would pass on its repr
        raise Refusal("error.not_text")
    closed = isinstance(control, gr.Radio) or (isinstance(control, gr.Dropdown) and not control.allow_custom_value)
    if closed and value not in [choice for _, choice in control.choices]:
        raise Refusal("error.not_a_choice", name=control.label)


def check_inputs_first(blocks: Any, language_switch: gr.Radio) -> None:
    preprocess = blocks.preprocess_data

    async def checked(event: Any, values: list[Any], session: Any, *rest: Any) -> Any:
        given = dict(zip(event.inputs, values, strict=False))
        with reporting(Voice("fr" if given.get(language_switch) == "fr" else "en")):
            for control, value in given.items():
                if isinstance(control, gr.Slider | gr.Radio | gr.Dropdown | gr.Textbox):
                    _check(session.blocks_config.blocks[control._id], value)  # the copy with this visitor's labels
            try:
                return await preprocess(event, values, session, *rest)
            except Exception:
                raise Refusal("error.bad_value") from None

    blocks.preprocess_data = checked
