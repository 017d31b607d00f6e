"""Translating columns of a CSV file or a workbook, into a copy of it."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...writing import check_writable, writing_to
from ..column import Column, Reading, judge_column
from ..judge import DateResult, Options
from ..translator import DateTranslator
from .csv_table import CsvTable
from .layout import Layout
from .limits import MAX_DATES, MAX_FILE_BYTES, MAX_ROWS, TableError
from .workbook import Workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
Table = CsvTable | Workbook


def open_table(path: Path, encoding: str = "utf-8") -> Table:
    if path.suffix.lower() not in SUFFIXES:
        raise TableError("wrong_type", suffix=path.suffix)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TableError("too_big", limit=MAX_FILE_BYTES // 10**6)
    return Workbook(path) if path.suffix.lower() == ".xlsx" else CsvTable(path, encoding)


def default_output(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-iso")


def check_output(path: Path, output: Path) -> None:
    """Before any work is done."""
    if os.path.exists(output) and output.samefile(path):
        raise ValueError("The output would overwrite the input. Choose another name.")
    if (output.suffix.lower() == ".xlsx") != (path.suffix.lower() == ".xlsx"):
        raise ValueError(f"The output keeps the input's format, so its name must end in {path.suffix}.")
    check_writable(output)


def notes(result: DateResult) -> str:
    return " ".join([*result.readings, *result.warnings])


def date_scores(translator: DateTranslator, texts: Sequence[str]) -> list[float]:
    """A bare year or six digits may well be an amount, so whatever is less than a plain day counts for little."""

    def score(text: str, result: DateResult) -> float:
        is_day = result.status in ("ok", "ambiguous")
        return 1 if is_day and not text.strip().isdigit() else 0.2 * (is_day or "needs_partial" in result.warnings)

    return list(map(score, texts, translator.translate_many(texts)))


class FileJob:
    """Making one reads the file, and refuses it if it must; `run` does the slow part."""

    def __init__(self, table: Table, layout: Layout, options: Options) -> None:
        self.table, self.layout, self.options = table, layout, options
        self.cells = table.cells(layout)
        if len(self.cells) > MAX_ROWS:
            raise TableError("too_many_rows", limit=MAX_ROWS)
        self.rows, self.size = list(self.cells), len(self.cells) * len(layout.places)
        if self.size > MAX_DATES:
            raise TableError("too_many_dates", limit=MAX_DATES)
        self.columns: dict[int, Column] = {}  # by place
        self.apostrophes = 0

    def run(self, translator: DateTranslator, output: Path) -> Iterator[int]:
        """Yields the number of cells read so far, and then writes `output`."""
        for index, place in enumerate(self.layout.places):
            texts = [cells[index] for cells in self.cells.values()]
            readings: list[Reading] = []
            for chunk in translator.read(texts):
                readings += chunk
                yield index * len(texts) + len(readings)
            self.columns[place] = judge_column(texts, readings, self.options, self.table.epoch)
        yield self.size

        added = {
            row: [field for column in self.columns.values() for field in self._fields(column.results[index]).values()]
            for index, row in enumerate(self.rows)
        }
        if self.layout.header is not None:
            added[self.layout.header] = self._new_names()
        with writing_to(output) as draft:
            self.apostrophes = self.table.save(draft, self.layout, added)

    def _fields(self, result: DateResult) -> dict[str, str]:
        bounds = {"earliest": result.earliest or "", "latest": result.latest or ""} if self.options.partial else {}
        return {"iso": result.iso or "", "status": result.status, "notes": notes(result)} | bounds

    def _new_names(self) -> list[str]:
        new: list[str] = []
        for place in self.columns:
            names = [f"{self.layout.name(place)}_{kind}" for kind in self._fields(DateResult("ok"))]
            while set(names) & {*self.layout.names, *new}:
                names = [f"{name}_2" for name in names]
            new += names
        return new
