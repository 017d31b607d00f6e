"""What CSV files and workbooks have in common: limits, refusals, and finding the header."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

MAX_FILE_BYTES = 50_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 1_000
MAX_WORKBOOK_CELLS = 2_000_000  # a workbook is held in memory, at some 400 bytes a cell
MAX_WORKBOOK_BYTES = 200_000_000  # once unzipped
SAMPLE_ROWS = 100  # the header is looked for in these

MESSAGES = {
    "too_big": "The file is too large: the limit is {limit} MB.",
    "too_many_rows": "The file has too many rows: the limit is {limit:,}.",
    "too_many_columns": "The file has too many columns: the limit is {limit:,}.",
    "too_many_cells": "The workbook is too large: the limit is {limit:,} cells. Save the sheet as CSV.",
    "wrong_type": "Only .csv, .tsv, .txt and .xlsx files can be read, not '{suffix}'.",
    "not_utf8": "The file's encoding is not {encoding}. Save it as 'CSV UTF-8', or name its encoding with --encoding.",
    "not_text": "The file holds NUL characters: it is damaged, or in UTF-16. Save it again as 'CSV UTF-8'.",
    "bad_quotes": "Line {line} has a quotation mark that is not closed, or is followed by more text.",
    "bad_workbook": "This is not an .xlsx workbook, or it is damaged or protected by a password.",
    "empty_file": "The file is empty.",
    "no_such_column": "There is no column named '{column}'. The header has: {columns}.",
    "twin_columns": "Several columns are named '{column}'. Rename one.",
}


class TableError(ValueError):
    """Has a code and values, so that the page can say the same in French."""

    def __init__(self, code: str, **values: Any) -> None:
        super().__init__(MESSAGES[code].format(**values))
        self.code, self.values = code, values


@dataclass(frozen=True)
class Header:
    reading: Any  # the delimiter, or the sheet, under which this row was seen
    row: int
    names: list[str]
    merit: tuple[bool, bool, int]


def _width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def possible_headers(reading: Any, sample: Sequence[Sequence[str]]) -> Iterator[Header]:
    """Any of the first rows may be the header. A good one is words, covers the rows below it, and is wide."""
    widths = [_width(cells) for cells in sample]
    for row, cells in enumerate(sample):
        if names := [cell.strip() for cell in cells if cell.strip()]:
            wordy = 2 * sum(any(map(str.isdigit, name)) for name in names) <= len(names)
            width = widths[row] if len(names) > 1 else 1
            covers = len(names) > 1 or all(below <= widths[row] for below in widths[row + 1 :])
            yield Header(reading, row, [cell.strip() for cell in cells], (wordy, covers, width))


def column_names(headers: Sequence[Header]) -> list[str]:
    if not headers:
        raise TableError("empty_file")
    return [name for name in max(headers, key=lambda header: header.merit).names if name]


def find_column(headers: Sequence[Header], column: str) -> tuple[Header, int]:
    """The best header that has this name, as typed or else in any case, and the name's place in it."""
    known = column_names(headers)
    for fold in (str, lambda name: " ".join(unicodedata.normalize("NFKC", name).casefold().split())):
        wanted = fold(column.strip())
        matches = [header for header in headers if wanted and wanted in map(fold, header.names)]
        if matches:
            header = max(matches, key=lambda header: header.merit[1:])
            places = [index for index, name in enumerate(header.names) if fold(name) == wanted]
            if len(places) > 1:
                raise TableError("twin_columns", column=column)
            return header, places[0]
    raise TableError("no_such_column", column=column, columns=", ".join(name[:40] for name in known[:30]))
