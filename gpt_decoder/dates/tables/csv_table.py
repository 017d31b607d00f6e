"""A CSV file, read as text and written back as it came, with cells added on the right."""

import codecs
import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ..column import EXCEL_EPOCH
from .layout import Grid, Layout
from .limits import MAX_COLUMNS, MAX_FILE_BYTES, MAX_ROWS, SAMPLE_ROWS, TableError

DELIMITERS = ",;\t|"
PLAIN_NUMBER = re.compile(r"-|\+[\d.,]+%?|-[€$£]? ?[\d.,][\d.,'\s]*([eE][+-]?\d+)?[%€$£]?")


def disarm(cell: str) -> str:
    """A spreadsheet runs text that starts like a formula; an apostrophe before it keeps it text."""
    start = cell.strip()
    return f"'{cell}" if start.startswith(("=", "+", "-", "@")) and not PLAIN_NUMBER.fullmatch(start) else cell


class CsvTable:
    epoch = EXCEL_EPOCH

    def __init__(self, path: Path, encoding: str) -> None:
        self.data, self.encoding = path.read_bytes(), encoding
        try:
            text = self.data.decode(encoding)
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

    def _rows(self, delimiter: str, strict: bool = True) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(self.data), self.encoding, newline="")
        reader, line = csv.reader(lines, delimiter=delimiter, strict=strict), 1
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

    def cells(self, layout: Layout) -> dict[int, list[str]]:
        """The chosen cells of each row below the header that is not blank, by row."""
        cells, self.width, header = {}, 0, -1 if layout.header is None else layout.header
        for row, values in enumerate(self._rows(layout.grid.delimiter)):
            if row >= header:
                self.width = max(self.width, len(values))
            if self.width > MAX_COLUMNS:
                raise TableError("too_many_columns", limit=MAX_COLUMNS)
            if row > header and any(map(str.strip, values)):
                cells[row] = [values[place] if place < len(values) else "" for place in layout.places]
        return cells

    def save(self, path: Path, layout: Layout, added: Mapping[int, Sequence[str]]) -> int:
        """Returns how many cells were given an apostrophe."""
        disarmed, delimiter = 0, layout.grid.delimiter
        with path.open("w", encoding=self.encoding, newline="") as file:
            writer = csv.writer(file, delimiter=delimiter, lineterminator=self.line_end)
            careful = csv.writer(file, delimiter=delimiter, lineterminator=self.line_end, quoting=csv.QUOTE_ALL)
            for row, cells in enumerate(self._rows(delimiter)):
                if row in added:
                    cells += [""] * (self.width - len(cells)) + list(added[row])
                safe = list(map(disarm, cells))
                disarmed += sum(map(str.__ne__, cells, safe))
                # csv leaves a lone carriage return unquoted, where it would start a new row.
                (careful if any("\r" in cell for cell in cells) else writer).writerow(safe)
        return disarmed
