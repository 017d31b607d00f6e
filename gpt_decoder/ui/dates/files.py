"""Translating the columns of a file, and checking, loading and saving the visitor's corrections."""

import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...dates.judge import DateResult
from ...dates.tables.corrections import as_correction, corrections_csv, key, read_corrections, read_typed
from ...dates.tables.files import Table, date_scores, default_output, open_table
from ...dates.tables.guessing import guess_layout
from ...dates.tables.job import FileJob
from ...dates.tables.layout import Layout
from ...dates.tables.limits import TableError
from ...dates.tables.prose import is_prose_file
from ...dates.tables.workbook import Workbook
from ...display.language import LANGUAGES, say
from .. import limits
from ..errors import Refusal
from ..page import Page, waiting
from ..routes import Request, Update, page_job
from . import file_results
from .layout import ENCODINGS, HEADER_ROWS
from .options import options_of

CORRECTIONS_BYTES = limits.REQUEST_BYTES // 2  # The page sends them all again with each request.


class DateFiles:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        for handler in (self.on_file, self.on_convert, self.on_load_corrections):
            page_job(handler, files=True)
        page_job(self.on_check_corrections)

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
                if not file or error.code not in ("not_utf8", "not_text"):
                    raise
                if not any(_opens(Path(file), encoding) for encoding in ENCODINGS):
                    raise TableError("not_text") from error
                yield file_results.encodings(request["encoding"] or "utf-8")
                return
        yield {
            "html": file_results.first_rows(layout, is_prose=is_prose_file(Path(file or ""))),
            "sheets": table.sheets if isinstance(table, Workbook) else [],
            "sheet": layout.grid.sheet,
            "header_row": 0 if layout.header is None else layout.header + 1,
        }

    def on_convert(self, request: Request, file: str | None) -> Iterator[Update]:
        options, columns, typed = options_of(request), request["columns"], _typed_corrections(request)
        if not file or not isinstance(columns, list) or not columns:
            raise Refusal("dates.no_file")
        with self.page.gates.file.ticket() as places, tempfile.TemporaryDirectory() as scratch:
            yield from waiting(places)
            yield say("app.working")
            table, layout = self._open(request, file)
            chosen = tuple(place for place in range(layout.grid.width) if place in columns)
            if len(chosen) != len(columns):
                raise Refusal("error.bad_value")
            corrections = _accepted(self._read(typed))
            job = FileJob(table, replace(layout, places=chosen), options, corrections)
            for done in job.run(self.page.models.dates):
                yield say("dates.progress", done=done, count=job.size)
            # There is a copy for each language, since switching the language asks nothing of the server.
            for language in LANGUAGES:
                output = Path(scratch, default_output(Path(file)).name)
                job.save(output, language)
                yield {"language": language, "file": str(output)}  # Gradio copies it before we go on.
            yield from file_results.values_in_chunks(job)
            yield file_results.preview(job, unusable=len(typed) - len(corrections))

    def _read(self, typed: dict[str, str]) -> dict[str, DateResult]:
        """By the text that it corrects, what each typed date says."""
        results = read_typed(self.page.models.dates, list(typed.values()))
        return {text: results[date] for text, date in typed.items()}

    def on_check_corrections(self, request: Request) -> Iterator[Update]:
        typed = _typed_corrections(request)
        with self.page.gates.header.ticket() as places:
            yield from waiting(places)
            results = self._read(typed)
        verdicts = [[typed[text], *file_results.correction_verdict(result)] for text, result in results.items()]
        accepted = _accepted(results)
        yield {"verdicts": verdicts, "csv": corrections_csv(accepted), "unusable": len(typed) - len(accepted)}

    def on_load_corrections(self, request: Request, file: str | None) -> Iterator[Update]:
        if not file:
            raise Refusal("dates.no_file")
        if Path(file).stat().st_size > CORRECTIONS_BYTES:
            raise Refusal("review.too_big", limit=CORRECTIONS_BYTES // 1000)
        with self.page.gates.header.ticket() as places:
            yield from waiting(places)
            corrections = read_corrections(Path(file), self.page.models.dates)
        yield {"corrections": [[text, result.iso] for text, result in corrections.items()]}


def _opens(path: Path, encoding: str) -> bool:
    with suppress(TableError):
        return bool(open_table(path, encoding))
    return False


def _typed_corrections(request: Request) -> dict[str, str]:
    """The page sends pairs: a text of the file, and the date that the visitor typed for it."""
    pairs = request["corrections"] or []
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise Refusal("error.bad_value")
    checked = partial(limits.checked_text, limit=limits.REQUEST_BYTES)
    return {key(checked(text)): checked(typed) for text, typed in pairs}


def _accepted(results: dict[str, DateResult]) -> dict[str, DateResult]:
    return {text: correction for text, result in results.items() if (correction := as_correction(result))}
