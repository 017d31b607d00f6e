"""Serving the page's styles and its scripts, which are ordinary JavaScript modules."""

import hashlib
import mimetypes
from pathlib import Path

import gradio as gr
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from .. import display
from ..display.language import STRINGS
from ..display.markup import Markup, compact_json
from ..documents.files import READERS
from ..documents.limits import MAX_FILE_BYTES
from . import limits

STATIC = Path(__file__).with_name("static")
DRAWINGS = Path(display.__file__).with_name("drawings.css")
LIMITS = {
    "messages": limits.SENT_MESSAGES,
    "requestBytes": limits.REQUEST_BYTES,
    "attachments": limits.ATTACHMENTS,
    "documentBytes": MAX_FILE_BYTES,
    "documentTypes": list(READERS),
}
CONFIG = f"export const STRINGS = {compact_json(STRINGS)};\nexport const LIMITS = {compact_json(LIMITS)};\n"
# The address changes with the contents, so that no browser runs an old script against a new server.
_contents = b"".join(file.read_bytes() for file in [*sorted(STATIC.glob("*.*")), DRAWINGS]) + CONFIG.encode()
FOLDER = f"page/{hashlib.sha256(_contents).hexdigest()[:12]}"
HEAD = "".join(
    f'<link rel="stylesheet" href="{FOLDER}/{name}.css">'
    for name in ("drawings", "page", "chat", "documents", "results", "dates")
)


def static_routes() -> list[BaseRoute]:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which browsers refuse for a module
    config = Route(f"/{FOLDER}/config.js", lambda _: Response(CONFIG, media_type="text/javascript"))
    drawings = Route(f"/{FOLDER}/drawings.css", lambda _: FileResponse(DRAWINGS))
    return [config, drawings, Mount(f"/{FOLDER}", StaticFiles(directory=STATIC))]


def module(name: str) -> str:
    """JavaScript for the promise of static/<name>.js."""
    return f'import(new URL("{FOLDER}/{name}.js", document.baseURI))'


def scripted(name: str, layout: Markup) -> gr.HTML:
    """Shows `layout`, and gives it to the `start` of static/<name>.js, which may call back to announce a change."""
    on_load = f'{module(name)}.then(({{ start }}) => start(element.querySelector(".ours"), () => trigger("change")));'
    # Inert until its script runs, so that nothing is typed or pressed in vain.
    html = f'<div class="ours" id="{name}" inert>{layout}</div>'
    return gr.HTML(html, js_on_load=on_load, apply_default_css=False)
