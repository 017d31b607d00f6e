"""Translating one date. The tab's other two parts are in files.py and finder.py."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from ...dates.judge import DEFAULT_MAX_YEAR, DateResult, Options
from ...dates.tables.prose import refused_prose
from ...dates.transcript import MAX_TEXT_LENGTH
from ...display.language import say
from ...display.markup import tag
from ...study.attention_map import CrossAttentionMap
from .. import limits
from ..errors import Refusal, reporting
from ..page import Page, waiting
from ..routes import Request, Update, api_route, page_job
from . import results
from .files import DateFiles
from .finder import DateFinder
from .options import checked_options, options_of


class Dates:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_date)
        DateFiles(self.page).add_routes()
        DateFinder(self.page).add_routes()
        max_year = gr.Number(DEFAULT_MAX_YEAR, label=say("dates.max_year")["en"], visible=False)
        reads_partial = gr.Checkbox(False, label=say("dates.partial")["en"], visible=False)
        arguments = [gr.Textbox(visible=False), gr.Textbox("", visible=False), max_year, reads_partial]
        api_route("translate_date", self.api, arguments, [gr.JSON(visible=False)])

    def translate(self, text: Any, options: Options) -> DateResult:
        text = limits.checked_text(text, MAX_TEXT_LENGTH, may_be_empty=True)
        return self.page.models.dates.translate(text, options.order, options.max_year, options.partial)

    def on_date(self, request: Request) -> Iterator[Update]:
        options, text = options_of(request), request["text"] or ""
        if isinstance(text, str) and len(text) > MAX_TEXT_LENGTH:
            raise Refusal("find.too_long_for_a_date", limit=MAX_TEXT_LENGTH)
        with self.page.gates.date.ticket() as places:
            yield from waiting(places)
            result = self.translate(text, options)
            verdict = results.verdict(result, refused_prose([text], [result]))
            attention = self.page.models.dates.attention_map(text)
        # A refusal is one token, with no digit to trace.
        yield tag("div", verdict, CrossAttentionMap(*attention).draw() if attention and len(attention[1]) > 1 else "")

    def api(self, text: str, order: str, max_year: int, partial: bool) -> dict[str, Any]:
        """Translate a written date to ISO 8601. The order may be DMY, MDY or YMD. With partial, to ISO 8601-2."""
        with reporting(), self.page.gates.date.ticket() as places:
            for _ in places:
                pass
            return self.translate(text, checked_options(order, max_year, partial)).as_json(partial)
