"""How requests reach the handlers. Both the public routes and the page's own jobs go through Gradio's queue."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from ..display.language import Words, say
from ..display.markup import Markup
from .errors import Refusal, describe
from .limits import SETTINGS, Range


class Request(dict[str, Any]):
    """What the page sent, which may be anything. A missing value is None, and so fails its check."""

    def __missing__(self, key: str) -> None:
        return None


# A job yields what it is waiting for, or its result so far: alone, or as {"html": ...} with more for the page's script.
Update = Words | Markup | dict[str, Any]


def page_job(handler: Callable[..., Iterator[Update]], files: bool = False) -> None:
    """The route that static/jobs.js calls. With `files`, it takes an upload, and an update may have a "file"."""

    def updates(request: Any, *upload: Any) -> Iterator[dict[str, Any]]:
        # Gradio never closes a generator that is cancelled before its first yield, which would then keep its
        # place in the queue and in the batch. So every streaming route yields before it takes anything.
        yield {}
        try:
            if not isinstance(request, dict):
                raise Refusal("error.bad_value")
            for update in handler(Request(request), *upload):
                if isinstance(update, Words):
                    yield {"status": update}
                else:
                    yield {"html": update} if isinstance(update, Markup) else update
        except Exception as error:
            yield {"error": describe(error)}

    def route(*arguments: Any) -> Iterator[Any]:
        for update in updates(*arguments):
            file = update.pop("file", None)
            yield (update, file) if files else update

    inputs, outputs = ([gr.JSON(visible=False), *([gr.File(visible=False)] if files else [])] for _ in range(2))
    api_route(handler.__name__, route, inputs, outputs, api_visibility="undocumented")


def api_route(name: str, function: Callable[..., Any], inputs: list[Any], outputs: list[Any], **options: Any) -> None:
    """Its optional arguments default to the values of these components. Our gates do the queueing."""
    gr.Button(visible=False).click(function, inputs, outputs, api_name=name, concurrency_limit=None, **options)


def setting_argument(name: str, value: float, allowed: Range | None = None) -> gr.Slider:
    lowest, highest, step = allowed or SETTINGS[name]
    return gr.Slider(lowest, highest, value, step=step, label=say(f"setting.{name}")["en"], visible=False)


def model_argument(names: list[str], value: str) -> gr.Dropdown:
    return gr.Dropdown(names, value=value, label=say("app.model")["en"], visible=False)
