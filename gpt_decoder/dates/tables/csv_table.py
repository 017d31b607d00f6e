"""A CSV file, read as text and written back as it came, with cells added on the right."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from ..column import EXCEL_EPOCH
from .changes import Changes
from .layout import Grid, Layout
from .limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, SAMPLE_ROWS, TableError

DELIMITERS = ",;\t|"
WORKBOOK_STARTS = (b"PK\3\4", bytes.fromhex("d0cf11e0"))  # the first bytes of an .xlsx or .ods file, and of an .xls
PLAIN_NUMBER = re.compile(r"-|\+[\d.,]+%?|-[€$£]? ?[\d.,][\d.,'\s]*([eE][+-]?\d+)?[%€$£]?")
PLAIN_PUNCTUATION = str.maketrans("\u202f’“”", ' \'""')


def disarm(cell: str) -> str:
    """A spreadsheet runs text that starts like a formula; an apostrophe before it keeps it text."""
    start = cell.strip()
    return f"'{cell}" if start.startswith(("=", "+", "-", "@")) and not PLAIN_NUMBER.fullmatch(start) else cell


def as_written(cell: str) -> str:
    """Undo `disarm`, so that our own copy of a file reads as the file did."""
    return cell[1:] if cell.startswith("'") and disarm(cell[1:]) == cell else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """A new CSV file. Its byte order mark tells Excel that it is UTF-8."""
    buffer = io.StringIO("\ufeff")
    buffer.seek(1)
    csv.writer(buffer).writerows([disarm(str(cell)) for cell in row] for row in rows)
    return buffer.getvalue()


class CsvTable:
    epoch = EXCEL_EPOCH
    left_out_of_sorting = False  # Only a workbook has tables and filters.

    def __init__(self, path: Path, encoding: str) -> None:
        self.data, self.encoding, self.apostrophes = path.read_bytes(), encoding, 0
        if self.data.startswith(WORKBOOK_STARTS):
            raise TableError("misnamed")
        try:
            text = self._lines().read()
        except UnicodeError as error:
            raise TableError("not_utf8", encoding=encoding.upper()) from error
        except LookupError as error:
            raise ValueError(f"There is no encoding named {encoding!r}.") from error
        if "\0" in text:
            raise TableError("not_text")
        if codecs.lookup(encoding).name == "utf-8" and text.startswith("\ufeff"):
            self.encoding = "utf-8-sig"  # written back too: Excel needs it to show accents
        if max(text.count("\n"), text.count("\r")) > MAX_ROWS + SAMPLE_ROWS:
            raise TableError("too_many_rows", limit=MAX_ROWS)
        self.line_end = "\r\n" if "\r\n" in text else "\n"
        csv.field_size_limit(MAX_FILE_BYTES)  # one huge cell is refused alone, and does not fail the file

    def _lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")

    def _rows(self, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
        reader, line = csv.reader(self._lines(), delimiter=delimiter, strict=strict), 1
        try:
            for cells in reader:
                yield cells
                line = reader.line_num + 1
        except csv.Error as error:
            raise TableError("bad_quotes", line=line) from error

    def grids(self, sheet: str | None = None) -> list[Grid]:
        if sheet is not None:
            raise TableError("no_sheets")
        return [
            Grid(
                [cells[: MAX_COLUMNS + 1] for cells in islice(self._rows(each, strict=False), SAMPLE_ROWS)], None, each
            )
            for each in DELIMITERS
        ]

    def cells(self, layout: Layout, places: Sequence[int]) -> dict[int, list[str]]:
        """By row, the cells at `places`, for each row below the header that is not blank."""
        cells, self.width, header = {}, 0, -1 if layout.header is None else layout.header
        for row, values in enumerate(self._rows(layout.grid.delimiter)):
            if row >= header:
                self.width = max(self.width, len(values))
            if self.width > MAX_COLUMNS:
                raise TableError("too_many_columns", limit=MAX_COLUMNS)
            if row > header and any(map(str.strip, values)):
                cells[row] = [as_written(values[place]) if place < len(values) else "" for place in places]
        return cells

    def room(self, layout: Layout, count: int, at_least: int) -> range:
        """Where `count` new columns go. Call `cells` first."""
        first = max(self.width, at_least)
        return range(first, first + count)

    def save(self, path: Path, layout: Layout, changes: Changes) -> None:
        self.apostrophes, delimiter = 0, layout.grid.delimiter
        width, spelled = max(self.width, max(changes.places) + 1), cache(self._spelled)
        with path.open("w", encoding=self.encoding, newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, lineterminator=self.line_end)
            careful = csv.writer(file, delimiter=delimiter, lineterminator=self.line_end, quoting=csv.QUOTE_ALL)
            for row, cells in enumerate(self._rows(delimiter)):
                if row in changes.rows:
                    cells += [""] * (width - len(cells))
                    for place, text in zip(changes.places, changes.rows[row], strict=True):
                        cells[place] = text if text.isascii() else spelled(text)
                safe = list(map(disarm, cells))
                self.apostrophes += sum(map(str.__ne__, cells, safe))
                # csv leaves a lone carriage return unquoted, where it would start a new row.
                (careful if any("\r" in cell for cell in cells) else writer).writerow(safe)

    def _spelled(self, text: str) -> str:
        """Our French has spaces and quotation marks that an old encoding lacks."""
        try:
            text.encode(self.encoding)
        except UnicodeEncodeError:
            return text.translate(PLAIN_PUNCTUATION).encode(self.encoding, "replace").decode(self.encoding)
        return text
