"""Translating one date, or a column of a file."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr

from ...dates.judge import DEFAULT_MAX_YEAR, DateResult, Options
from ...dates.periods import ORDERS
from ...dates.tables.files import FileJob, Table, date_scores, default_output, open_table
from ...dates.tables.layout import Layout, guess_layout
from ...dates.tables.limits import TableError
from ...dates.tables.workbook import Workbook
from ...dates.transcript import MAX_TEXT_LENGTH
from ...display.language import say
from ...display.markup import tag
from ...study.attention_map import CrossAttentionMap
from .. import limits
from ..errors import Refusal, reporting
from ..page import Page, waiting
from ..routes import Request, Update, api_route, page_job
from . import results
from .layout import ENCODINGS, HEADER_ROWS, MAX_YEARS


def checked_options(order: Any, max_year: Any, reads_partial: Any) -> Options:
    if order not in (*ORDERS, "auto", "", None):
        raise Refusal("dates.bad_order")
    max_year = limits.checked_number(say("dates.the_max_year"), max_year, MAX_YEARS)
    return Options(order if order in ORDERS else None, max_year, bool(reads_partial))


class Dates:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_date)
        page_job(self.on_file, files=True)
        page_job(self.on_convert, files=True)
        max_year = gr.Number(DEFAULT_MAX_YEAR, label=say("dates.max_year")["en"], visible=False)
        reads_partial = gr.Checkbox(False, label=say("dates.partial")["en"], visible=False)
        arguments = [gr.Textbox(visible=False), gr.Textbox("", visible=False), max_year, reads_partial]
        api_route("translate_date", self.api, arguments, [gr.JSON(visible=False)])

    def translate(self, text: Any, options: Options) -> DateResult:
        text = limits.checked_text(text, MAX_TEXT_LENGTH, may_be_empty=True)
        return self.page.models.dates.translate(text, options.order, options.max_year, options.partial)

    def on_date(self, request: Request) -> Iterator[Update]:
        options = checked_options(request["order"], request["max_year"], request["partial"])
        with self.page.gates.date.ticket() as places:
            yield from waiting(places)
            verdict = results.verdict(self.translate(request["text"], options))
            attention = self.page.models.dates.attention_map(request["text"] or "")
        # A refusal is one token, with no digit to trace.
        yield tag("div", verdict, CrossAttentionMap(*attention).draw() if attention and len(attention[1]) > 1 else "")

    def _open(self, request: Request, file: str | None) -> tuple[Table, Layout]:
        """With the visitor's own choices, and a guess for those that they have not made."""
        if not file:
            raise Refusal("dates.no_file")
        encoding, sheet, header_row = request["encoding"] or "utf-8", request["sheet"], request["header_row"]
        if encoding not in ENCODINGS or not isinstance(sheet, str | None):
            raise Refusal("error.bad_value")
        if header_row is not None:
            header_row = limits.checked_number(say("dates.header_row"), header_row, HEADER_ROWS)
        table = open_table(Path(file), encoding)
        return table, guess_layout(table.grids(sheet), partial(date_scores, self.page.models.dates), header_row)

    def on_file(self, request: Request, file: str | None) -> Iterator[Update]:
        with self.page.gates.header.ticket() as places:
            yield from waiting(places)
            try:
                table, layout = self._open(request, file)
            except TableError as error:
                if error.code not in ("not_utf8", "not_text"):
                    raise
                yield results.encodings(request["encoding"] or "utf-8")
                return
        sheets, header_row = (
            table.sheets if isinstance(table, Workbook) else [],
            0 if layout.header is None else layout.header + 1,
        )
        yield {
            "html": results.first_rows(layout),
            "sheets": sheets,
            "sheet": layout.grid.sheet,
            "header_row": header_row,
        }

    def on_convert(self, request: Request, file: str | None) -> Iterator[Update]:
        options, columns = (
            checked_options(request["order"], request["max_year"], request["partial"]),
            request["columns"],
        )
        if not file or not isinstance(columns, list) or not columns:
            raise Refusal("dates.no_file")
        with self.page.gates.file.ticket() as places, tempfile.TemporaryDirectory() as scratch:
            yield from waiting(places)
            yield say("app.working")
            table, layout = self._open(request, file)
            chosen = tuple(place for place in range(layout.grid.width) if place in columns)
            if len(chosen) != len(columns):
                raise Refusal("error.bad_value")
            job = FileJob(table, replace(layout, places=chosen), options)
            output = Path(scratch, default_output(Path(file)).name)
            for done in job.run(self.page.models.dates, output):
                yield say("dates.progress", done=done, count=job.size)
            yield {"html": results.preview(job), "file": str(output)}  # Gradio copies it before we go on

    def api(self, text: str, order: str, max_year: int, partial: bool) -> dict[str, Any]:
        """Translate a written date to ISO 8601. The order may be DMY, MDY or YMD. With partial, to ISO 8601-2."""
        with reporting(), self.page.gates.date.ticket() as places:
            for _ in places:
                pass
            return self.translate(text, checked_options(order, max_year, partial)).as_json(partial)
