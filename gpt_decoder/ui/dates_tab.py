"""The dates tab, and the /translate_date route."""

import dataclasses
import heapq
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from ..dates.files import SUFFIXES, ColumnJob, default_output, open_table
from ..dates.judge import DEFAULT_MAX_YEAR, FIRST_YEAR, LAST_YEAR, ORDERS, DateResult
from ..dates.tables import column_names
from ..dates.transcript import MAX_TEXT_LENGTH
from ..dates.workbook import Workbook
from ..engine.memory import return_freed_memory
from . import charts, limits
from .errors import Refusal, politely, reporting
from .language import Voice, choices
from .markup import Markup, hint, notice, scrolling, table, tag, visible
from .widgets import PAGE_EVENT, Page, api_route

PREVIEW_ROWS = 50
EXAMPLES = (
    "le premier mai mil neuf cent soixante-huit",
    "Tuesday, March 3rd, '21 at 4pm",
    "04/05/2021",
    "31 février 2021",
)


def checked_options(order: Any, max_year: Any) -> tuple[str | None, int]:
    if order not in (*ORDERS, "auto", "", None):
        raise Refusal("dates.bad_order")
    return order if order in ORDERS else None, limits.checked_number(
        "max_year", max_year, limits.Range(FIRST_YEAR + 99, LAST_YEAR, 1)
    )


def remarks(result: DateResult, say: Voice) -> list[str]:
    readings = [say("dates.readings", first=result.readings[0], second=result.readings[1])] if result.readings else []
    return readings + [say(f"warning.{code}") for code in result.warnings]


def verdict(result: DateResult, say: Voice) -> Markup:
    return tag(
        "div",
        tag("p", result.iso or say(f"status.{result.status}"), class_="headline"),
        tag("p", say(f"status.{result.status}_help")),
        *(tag("p", remark) for remark in remarks(result, say)),
        hint(say("dates.confidence", share=say.percent(result.confidence, 1))),
        class_=f"verdict {'accepted' if result.iso else 'refused'}",
        role="status",
    )


def preview(job: ColumnJob, say: Voice) -> Markup:
    """Refused rows come first, then those with a warning."""
    counts = Counter(result.status for result in job.results.values())
    summary = " · ".join(
        say("dates.count", status=say(f"status.{status}"), count=count) for status, count in counts.most_common()
    )
    first = heapq.nsmallest(
        PREVIEW_ROWS, job.results.items(), key=lambda item: (item[1].iso is not None, not item[1].warnings)
    )
    rows = []
    for row, result in first:
        text = "" if job.cells[row] is None else str(job.cells[row])
        rows.append(
            [
                row + 1,
                text[:80] + "…" * (len(text) > 80),
                result.iso or "",
                say(f"status.{result.status}"),
                " ".join(remarks(result, say)),
            ]
        )
    headings = [say(f"dates.{key}") for key in ("row", "text", "iso", "status", "remarks")]
    caption = say("dates.preview", shown=len(rows), count=len(job.results))
    return tag("div", notice(summary or say("dates.no_rows")), hint(caption), scrolling(table(headings, rows), caption))


class DatesTab:
    def __init__(self, page: Page) -> None:
        self.page, label, language = page, page.label, page.label.switch
        page.hint("dates.hint")
        with gr.Row(equal_height=True):
            text = label(
                gr.Textbox,
                {"label": "dates.date", "placeholder": "dates.placeholder"},
                max_lines=1,
                scale=3,
                min_width=280,
                elem_id="date",
            )
            start = page.button("dates.translate", variant="primary")
        with gr.Row(elem_classes="examples"):
            examples = [gr.Button(example, size="sm") for example in EXAMPLES]
        with gr.Row():
            order = label(
                gr.Radio,
                {"label": "dates.order", "choices": choices("dates", "auto", *ORDERS)},
                value="auto",
                scale=3,
                min_width=280,
            )
            max_year = label(gr.Number, {"label": "dates.max_year"}, value=DEFAULT_MAX_YEAR)
        result = page.results("verdict")
        options: list[Any] = [order, max_year, language]
        gr.on([text.submit, start.click], self.on_date, [text, *options], result, **PAGE_EVENT)
        for example in examples:
            example.click(None, example, text, js="(text) => text")
            example.click(self.on_date, [example, *options], result, **PAGE_EVENT)

        with label(gr.Accordion, {"label": "dates.file_title"}):
            page.hint("dates.file_hint")
            with gr.Row():
                file = label(gr.File, {"label": "dates.file"}, file_types=list(SUFFIXES), height=150, elem_id="upload")
                with gr.Column():
                    column = label(
                        gr.Dropdown, {"label": "dates.column"}, choices=[], allow_custom_value=True, elem_id="column"
                    )
                    convert = page.button("dates.convert", variant="primary")
            download = label(gr.File, {"label": "dates.download"}, visible=False, interactive=False, elem_id="download")
            shown = page.results("preview")
        file.change(self.on_file, [file, language], [shown, column, download], **PAGE_EVENT)
        convert.click(self.on_convert, [file, column, *options], [shown, download], **PAGE_EVENT)
        arguments = [gr.Textbox(visible=False), gr.Textbox("", visible=False), max_year]
        api_route("translate_date", self.api, arguments, [gr.JSON(visible=False)])

    def translate(self, text: Any, order: Any, max_year: Any) -> DateResult:
        text = limits.checked_text(text, MAX_TEXT_LENGTH, may_be_empty=True)
        return self.page.models.dates.translate(text, *checked_options(order, max_year))

    @politely(outputs=1)
    def on_date(self, text: str, order: str, max_year: Any, language: str) -> Iterator[Any]:
        say = Voice(language)
        with reporting(say), self.page.gates.date.ticket() as places:
            yield from map(notice, self.page.waiting(places, say))
            parts = [verdict(self.translate(text, order, max_year), say)]
            attention = self.page.models.dates.attention_map(text)
        if attention and len(attention[1]) > 1:  # a refusal is one token, with no digit to trace
            read, written, weights = attention
            characters = [{"[EOS]": "∎", "[UNK]": "?"}.get(token, visible(token)) for token in read]
            digits = [say("dates.weekday") if token.startswith("[") else token for token in written]
            parts += [hint(say("dates.map_hint")), charts.heat_map(digits, characters, weights, say("dates.map"), say)]
        yield tag("div", *parts)

    @politely(outputs=3)
    def on_file(self, file: str | None, language: str) -> Iterator[Any]:
        say, hidden = Voice(language), gr.update(visible=False, value=None)
        yield "", gr.update(choices=[], value=None), hidden
        if file:
            with reporting(say), self.page.gates.header.ticket() as places:
                for waiting in self.page.waiting(places, say):
                    yield notice(waiting), gr.skip(), hidden
                names = [name[:200] for name in column_names(open_table(Path(file)).headers())]
            likely = next((name for name in names if "dat" in name.lower() or "fecha" in name.lower()), names[0])
            yield "", gr.update(choices=names, value=likely), hidden

    @politely(outputs=2)
    def on_convert(self, file: str | None, column: Any, order: str, max_year: Any, language: str) -> Iterator[Any]:
        say, hidden = Voice(language), gr.update(visible=False, value=None)
        with reporting(say), self.page.gates.file.ticket() as places, tempfile.TemporaryDirectory() as scratch:
            if not file or not isinstance(column, str):
                raise Refusal("dates.no_file")
            options = checked_options(order, max_year)
            for waiting in self.page.waiting(places, say):
                yield notice(waiting), hidden
            yield notice(say("app.working")), hidden
            job, output = ColumnJob(Path(file), column), Path(scratch, default_output(Path(file)).name)
            for done in job.run(self.page.models.dates, output, *options):
                yield notice(say("dates.progress", done=done, count=len(job.cells))), hidden
            if isinstance(job.table, Workbook):
                return_freed_memory()  # its cells refer to each other, and so outlive it
            yield preview(job, say), gr.update(visible=True, value=str(output))  # Gradio copies it before we go on

    def api(self, text: str, order: str, max_year: int) -> dict[str, Any]:
        """Translate a written date to ISO 8601. The order may be DMY, MDY or YMD."""
        with reporting(Voice()), self.page.gates.date.ticket() as places:
            for _ in places:
                pass
            return dataclasses.asdict(self.translate(text, order, max_year))
