"""Translating one date, or a column of a file."""

import dataclasses
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from ...dates.files import ColumnJob, default_output, open_table
from ...dates.judge import DEFAULT_MAX_YEAR, ORDERS, DateResult
from ...dates.tables import column_names
from ...dates.transcript import MAX_TEXT_LENGTH
from ...dates.workbook import Workbook
from ...display.language import say
from ...display.markup import tag
from ...engine.memory import return_freed_memory
from ...study.attention_map import CrossAttentionMap
from .. import limits
from ..errors import Refusal, reporting
from ..page import Page, waiting
from ..routes import Request, Update, api_route, page_job
from . import results
from .layout import MAX_YEARS


def checked_options(order: Any, max_year: Any) -> tuple[str | None, int]:
    if order not in (*ORDERS, "auto", "", None):
        raise Refusal("dates.bad_order")
    return order if order in ORDERS else None, limits.checked_number(say("dates.the_max_year"), max_year, MAX_YEARS)


class Dates:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_date)
        page_job(self.on_file, files=True)
        page_job(self.on_convert, files=True)
        max_year = gr.Number(DEFAULT_MAX_YEAR, label=say("dates.max_year")["en"], visible=False)
        arguments = [gr.Textbox(visible=False), gr.Textbox("", visible=False), max_year]
        api_route("translate_date", self.api, arguments, [gr.JSON(visible=False)])

    def translate(self, text: Any, order: Any, max_year: Any) -> DateResult:
        text = limits.checked_text(text, MAX_TEXT_LENGTH, may_be_empty=True)
        return self.page.models.dates.translate(text, *checked_options(order, max_year))

    def on_date(self, request: Request) -> Iterator[Update]:
        with self.page.gates.date.ticket() as places:
            yield from waiting(places)
            verdict = results.verdict(self.translate(request["text"], request["order"], request["max_year"]))
            attention = self.page.models.dates.attention_map(request["text"] or "")
        # A refusal is one token, with no digit to trace.
        yield tag("div", verdict, CrossAttentionMap(*attention).draw() if attention and len(attention[1]) > 1 else "")

    def on_file(self, request: Request, file: str | None) -> Iterator[Update]:
        if not file:
            raise Refusal("dates.no_file")
        with self.page.gates.header.ticket() as places:
            yield from waiting(places)
            names = [name[:200] for name in column_names(open_table(Path(file)).headers())]
        likely = next((name for name in names if "dat" in name.lower() or "fecha" in name.lower()), names[0])
        yield {"columns": names, "likely": likely}

    def on_convert(self, request: Request, file: str | None) -> Iterator[Update]:
        if not file or not isinstance(request["column"], str):
            raise Refusal("dates.no_file")
        options = checked_options(request["order"], request["max_year"])
        with self.page.gates.file.ticket() as places, tempfile.TemporaryDirectory() as scratch:
            yield from waiting(places)
            yield say("app.working")
            job, output = ColumnJob(Path(file), request["column"]), Path(scratch, default_output(Path(file)).name)
            for done in job.run(self.page.models.dates, output, *options):
                yield say("dates.progress", done=done, count=len(job.cells))
            if isinstance(job.table, Workbook):
                return_freed_memory()  # its cells refer to each other, and so outlive it
            yield {"html": results.preview(job), "file": str(output)}  # Gradio copies it before we go on

    def api(self, text: str, order: str, max_year: int) -> dict[str, Any]:
        """Translate a written date to ISO 8601. The order may be DMY, MDY or YMD."""
        with reporting(), self.page.gates.date.ticket() as places:
            for _ in places:
                pass
            return dataclasses.asdict(self.translate(text, order, max_year))
