"""An .xlsx workbook, saved again with its sheets, formats and formulas, and cells added on the right."""

import contextlib
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import openpyxl

from .tables import (
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_WORKBOOK_BYTES,
    MAX_WORKBOOK_CELLS,
    SAMPLE_ROWS,
    Header,
    TableError,
    possible_headers,
)


@contextlib.contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (TableError, MemoryError):
        raise
    except Exception as error:  # the zip and XML readers have no common error type
        raise TableError("bad_workbook") from error


class Workbook:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _refusing_damage(), zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise TableError("too_many_cells", limit=MAX_WORKBOOK_CELLS)
            cells = 0  # counted in the XML, which is far quicker than loading them
            for name in archive.namelist():
                sheet = archive.read(name) if "worksheets/" in name else b""
                if sheet.count(b"<row") > MAX_ROWS + SAMPLE_ROWS:
                    raise TableError("too_many_rows", limit=MAX_ROWS)
                cells += sheet.count(b"<c ") + sheet.count(b"<c>") + sheet.count(b":c ") + _merged_cells(sheet)
                if cells > MAX_WORKBOOK_CELLS:
                    raise TableError("too_many_cells", limit=MAX_WORKBOOK_CELLS)

    @contextlib.contextmanager
    def _values(self) -> Iterator[Any]:
        """The workbook with each formula's last result in its place."""
        with (
            _refusing_damage(),
            contextlib.closing(openpyxl.load_workbook(self.path, read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record a wrong size, which would hide rows
            yield book

    def headers(self) -> list[Header]:
        headers: list[Header] = []
        with self._values() as book:
            for rank, sheet in enumerate(sorted(book.worksheets, key=lambda sheet: sheet is not book.active)):
                rows = sheet.iter_rows(max_row=SAMPLE_ROWS, values_only=True)
                sample = [["" if cell is None else str(cell) for cell in row[:MAX_COLUMNS]] for row in rows]
                headers += possible_headers(sheet.title, sample, rank)
        return headers

    def column(self, header: Header, place: int) -> dict[int, Any]:
        """The column's cell in each row below the header that is not blank, by row."""
        cells = {}
        with self._values() as book:
            for row, values in enumerate(book[header.reading].iter_rows(values_only=True)):
                if len(values) > MAX_COLUMNS:
                    raise TableError("too_many_columns", limit=MAX_COLUMNS)
                if row > header.row and any(value is not None for value in values):
                    value = values[place] if place < len(values) else None
                    cells[row] = int(value) if isinstance(value, float) and value.is_integer() else value
        return cells

    def save(self, path: Path, header: Header, added: Mapping[int, Sequence[str]]) -> None:
        with _refusing_damage():
            book = openpyxl.load_workbook(self.path, rich_text=True)
        sheet = book[header.reading]
        first = sheet.max_column + 1
        for row, texts in added.items():
            for column, text in enumerate(texts, start=first):
                if text:
                    sheet.cell(row + 1, column, text).data_type = "s"  # text, even if it starts with "="
        book.save(path)


def _merged_cells(sheet: bytes) -> int:
    """openpyxl makes an object for every cell of a merged range, though the file lists none of them."""
    ranges = (openpyxl.utils.range_boundaries(ref.decode()) for ref in re.findall(rb'mergeCell ref="(\w+:\w+)"', sheet))
    return sum((right - left + 1) * (bottom - top + 1) for left, top, right, bottom in ranges)
