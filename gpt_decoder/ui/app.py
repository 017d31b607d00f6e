"""Putting the three tabs on one page, and serving it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gradio as gr
import torch
from starlette.middleware import Middleware

from ..dates.tables import MAX_FILE_BYTES
from ..engine.backends import check_weights
from ..engine.loading import app_model
from ..engine.memory import keep_heap_compact
from ..engine.torch_backend import TorchBackend
from . import limits
from .catalog import CATALOG, OFFLINE_MODEL
from .chat_tab import ChatTab
from .compare_tab import CompareTab
from .dates_tab import DatesTab
from .gates import Gates
from .gradio_private import skip_request_statistics, without_deep_links
from .inputs import check_inputs_first
from .language import Labels
from .markup import notice, tag
from .models import Models, on_zerogpu
from .uploads import SizeGuard
from .widgets import Page

# System fonts, so that the page asks nothing of any other server.
THEME = gr.themes.Base(
    primary_hue="indigo", neutral_hue="slate", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(
    button_primary_background_fill="*primary_600",
    button_primary_background_fill_hover="*primary_700",
    body_text_color_subdued="*neutral_600",
    body_text_color_subdued_dark="*neutral_300",
    color_accent_soft_dark="*neutral_700",
)


def load_models(
    model: str | None, other_models: Sequence[str] | None, weights: str = "auto", device: str | None = None
) -> tuple[Models, bool]:
    """Also says whether the default chat model could not be had, and the shipped one stands in."""
    model = model or os.environ.get("GPT_DECODER_MODEL")
    if other_models is None:
        listed = os.environ.get("GPT_DECODER_OTHER_MODELS", ",".join(CATALOG))
        other_models = [name.strip() for name in listed.split(",") if name.strip()]
    models = Models([model or app_model(on_zerogpu()), *other_models], weights, device)
    print(f"Loading {models.names[0]}. The first time, it is downloaded and the kernels are compiled.", file=sys.stderr)
    try:
        print(f"It runs on: {models.load(models.names[0]).path}.", file=sys.stderr)
    except OSError as error:
        if model:
            raise
        print(f"{error}\nStarting with {OFFLINE_MODEL}.", file=sys.stderr)
        return load_models(OFFLINE_MODEL, [], weights, device)[0], True
    return models, False


def build(models: Models, gates: Gates, offline: bool = False) -> gr.Blocks:
    skip_request_statistics()
    cleaning = (limits.FILE_LIFETIME_SECONDS // 6, limits.FILE_LIFETIME_SECONDS)
    with gr.Blocks(title="gpt-decoder", analytics_enabled=False, delete_cache=cleaning) as blocks:
        page = Page(models, gates, Labels())
        with gr.Row(elem_id="masthead"):
            page.label(
                gr.HTML,
                {"value": lambda say: tag("header", tag("h1", "gpt-decoder"), tag("p", say("app.tagline")))},
                padding=False,
                elem_id="title",
            )
            page.label.switch.render()
        if offline:
            page.label(gr.HTML, {"value": lambda say: notice(say("app.offline"))}, padding=False)
        for name, tab in (("chat", ChatTab), ("compare", CompareTab), ("dates", DatesTab)):
            with page.label(gr.Tab, {"label": f"{name}.title"}, id=name):
                tab(page)
        page.label.connect(blocks)
    check_inputs_first(blocks, page.label.switch)
    return blocks.queue(api_open=False, max_size=2 * gates.capacity, default_concurrency_limit=None)


def serve(blocks: gr.Blocks, gates: Gates, **options: Any) -> None:
    blocks.launch(
        theme=THEME,
        css_paths=Path(__file__).parent / "static" / "style.css",
        max_threads=gates.capacity + 20,  # everyone in a queue, and some to spare for refusing the rest
        max_file_size=MAX_FILE_BYTES,
        state_session_capacity=limits.SESSIONS,
        app_kwargs={"middleware": [Middleware(SizeGuard)], "lifespan": without_deep_links},
        footer_links=["api"],
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )


def launch(
    model: str | None = None,
    other_models: Sequence[str] | None = None,
    *,
    host: str | None = None,
    port: int | None = None,
    open_browser: bool = False,
    weights: str = "auto",
    device: str | None = None,
) -> None:
    """Serve the app until it is interrupted."""
    if on_zerogpu():
        import spaces  # noqa: F401  # it must come before anything asks about CUDA
    check_weights(weights, device)
    keep_heap_compact()
    models, offline = load_models(model, other_models, weights, device)
    if on_zerogpu():
        models.move_chat_to_zerogpu()
    if not isinstance(models.load(models.names[0]).backend, TorchBackend):
        torch.set_num_threads(1)  # or each request that uses PyTorch would bring a team of spinning threads
    gates = Gates()
    serve(build(models, gates, offline), gates, server_name=host, server_port=port, inbrowser=open_browser)
