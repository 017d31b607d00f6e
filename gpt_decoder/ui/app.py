"""Putting the three tabs on one page, and serving it."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import gradio as gr
import torch
from starlette.middleware import Middleware

from ..backends.torch_backend import TorchBackend
from ..chat.catalog import CATALOG, OFFLINE_MODEL, app_model
from ..dates.tables.limits import MAX_FILE_BYTES
from ..display.language import LANGUAGES, Words, say
from ..display.markup import Markup, notice, tag
from ..documents.collection import Documents
from ..loading.backend_choice import check_weights
from ..loading.memory import keep_heap_compact
from . import limits
from .assets import HEAD, module, scripted, static_routes
from .chat.handlers import Chat
from .chat.layout import chat_layout
from .compare.calculator import Calculator
from .compare.handlers import Compare
from .compare.inside import Inside
from .compare.layout import compare_layout
from .compare.studies import Studies
from .controls import button, radios
from .dates.handlers import Dates
from .dates.layout import dates_layout
from .gates import Gates
from .gradio_private import skip_request_statistics, without_deep_links
from .inputs import check_inputs_first
from .models import Models
from .page import Page
from .uploads import SizeGuard
from .zerogpu import on_zerogpu

# System fonts, so that the page asks nothing of any other server.
THEME = gr.themes.Base(
    primary_hue="indigo", neutral_hue="slate", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(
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


def masthead(offline: bool) -> Markup:
    switch = radios("language", Words(en="Language", fr="Langue"), LANGUAGES, "en")
    header = tag("header", tag("h1", "gpt-decoder"), tag("p", say("app.tagline")), switch)
    warning = tag("p", say("app.not_kept"), class_="notice", id="not-kept", role="alert", hidden="")
    return tag("div", header, notice(say("app.offline")) if offline else "", warning)


def build(models: Models, gates: Gates, offline: bool = False, course: Documents | None = None) -> gr.Blocks:
    skip_request_statistics()
    cleaning = (limits.FILE_LIFETIME_SECONDS // 6, limits.FILE_LIFETIME_SECONDS)
    page, course_names = Page(models, gates, course), course.names if course else []
    with gr.Blocks(title="gpt-decoder", analytics_enabled=False, delete_cache=cleaning, fill_width=True) as blocks:
        top, tabs = scripted("masthead", masthead(offline)), []
        layouts = {
            "chat": chat_layout(models.names, course_names),
            "compare": compare_layout(models.names),
            "dates": dates_layout(),
        }
        with gr.Tabs(overflow_behavior="wrap", elem_id="tabs"):
            for name, layout in layouts.items():
                with gr.Tab(say(f"{name}.title")["en"], id=name) as tab:
                    scripted(name, layout)
                tabs.append(tab)
        scripted("footer", button("app.api", "api", class_="quiet"))
        retitle = f"async () => (await {module('masthead')}).tabTitles({list(layouts)})"
        gr.on([blocks.load, top.change], None, None, tabs, js=retitle)
        for handlers in (Chat, Compare, Inside, Studies, Calculator, Dates):
            handlers(page).add_routes()
    check_inputs_first(blocks)
    return blocks.queue(api_open=False, max_size=2 * gates.capacity, default_concurrency_limit=None)


def serve(blocks: gr.Blocks, gates: Gates, **options: Any) -> None:
    blocks.launch(
        theme=THEME,
        head=HEAD,
        max_threads=gates.capacity + 20,  # everyone in a queue, and some to spare for refusing the rest
        max_file_size=MAX_FILE_BYTES,
        state_session_capacity=limits.SESSIONS,
        app_kwargs={"middleware": [Middleware(SizeGuard)], "lifespan": without_deep_links, "routes": static_routes()},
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
    documents: Sequence[str] = (),
) -> None:
    """Serve the app until it is interrupted. Every visitor can ask about `documents`, which are files or folders."""
    if on_zerogpu():
        import spaces  # noqa: F401  # it must come before anything asks about CUDA
    check_weights(weights, device)
    keep_heap_compact()
    course = Documents.from_files(documents) if documents else None  # a bad file is refused before any download
    models, offline = load_models(model, other_models, weights, device)
    if on_zerogpu():
        models.move_chat_to_zerogpu()
    if not isinstance(models.load(models.names[0]).backend, TorchBackend):
        torch.set_num_threads(1)  # or each request that uses PyTorch would bring a team of spinning threads
    gates = Gates()
    serve(build(models, gates, offline, course), gates, server_name=host, server_port=port, inbrowser=open_browser)
