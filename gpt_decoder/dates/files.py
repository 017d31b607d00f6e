"""Translating one column of a CSV file or a workbook, into a copy of it."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .csv_table import CsvTable
from .judge import DEFAULT_MAX_YEAR, DateResult, check_options
from .tables import MAX_FILE_BYTES, MAX_ROWS, TableError, find_column
from .translator import DateTranslator, Reading
from .workbook import Workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")


def open_table(path: Path, encoding: str = "utf-8") -> CsvTable | Workbook:
    if path.suffix.lower() not in SUFFIXES:
        raise TableError("wrong_type", suffix=path.suffix)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TableError("too_big", limit=MAX_FILE_BYTES // 10**6)
    return Workbook(path) if path.suffix.lower() == ".xlsx" else CsvTable(path, encoding)


def default_output(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-iso")


def notes(result: DateResult) -> str:
    return " ".join([*result.readings, *result.warnings])


class ColumnJob:
    """Making one reads the file, and refuses it if it must; `run` does the slow part."""

    def __init__(self, path: Path, column: str, encoding: str = "utf-8") -> None:
        self.path, self.table = path, open_table(path, encoding)
        self.header, self.place = find_column(self.table.headers(), column)
        self.cells: dict[int, Any] = self.table.column(self.header, self.place)
        if len(self.cells) > MAX_ROWS:
            raise TableError("too_many_rows", limit=MAX_ROWS)
        self.results: dict[int, DateResult] = {}

    def run(
        self, translator: DateTranslator, output: Path, order: str | None = None, max_year: int = DEFAULT_MAX_YEAR
    ) -> Iterator[int]:
        """Yields the number of rows read so far, and then writes `output`."""
        check_options(order, max_year)
        if output.exists() and output.samefile(self.path):
            raise ValueError("The output would overwrite the input. Choose another name.")
        if (output.suffix.lower() == ".xlsx") != isinstance(self.table, Workbook):
            raise ValueError(f"The output keeps the input's format, so its name must end in {self.path.suffix}.")
        if not output.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {output.parent} for the output.")
        texts = {row: cell for row, cell in self.cells.items() if not isinstance(cell, datetime.date)}
        readings: list[Reading] = []
        for chunk in translator.read(texts.values()):
            readings += chunk
            yield len(readings)
        translated = dict(zip(texts, translator.judge_column(readings, order, max_year), strict=True))
        self.results = {
            row: translated.get(row) or DateResult("ok", cell.isoformat()[:10]) for row, cell in self.cells.items()
        }

        added = {row: (result.iso or "", result.status, notes(result)) for row, result in self.results.items()}
        draft = output.with_name(f".{output.name}.part")  # so that a failure leaves no half-written file
        try:
            self.table.save(draft, self.header, {self.header.row: self._new_names(), **added})
            draft.replace(output)
        finally:
            draft.unlink(missing_ok=True)

    def _new_names(self) -> list[str]:
        names = [f"{self.header.names[self.place]}_{kind}" for kind in ("iso", "status", "notes")]
        while set(names) & set(self.header.names):
            names = [f"{name}_2" for name in names]
        return names
