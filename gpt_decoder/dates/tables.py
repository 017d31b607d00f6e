"""What CSV files and workbooks have in common: limits, refusals, and finding the header."""

import statistics
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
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
    """A row that may be the header, and the evidence for it."""

    reading: Any  # the delimiter, or the sheet's name, under which this row was seen
    sheet: int  # 0 for a CSV file, and for a workbook's active sheet
    row: int
    names: list[str]
    wordy: int  # 1 if most of its names have no digit, -1 if most have, and 0 if half have
    covers: bool  # it is as wide as the rows below, which a title is not
    splits: bool  # it and the rows below have several cells, as they do under the right delimiter


def _width(cells: Sequence[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell.strip()), default=0)


def possible_headers(reading: Any, sample: Sequence[Sequence[str]], sheet: int = 0) -> Iterator[Header]:
    """Any of the first rows that is not blank."""
    widths = {row: width for row, cells in enumerate(sample) if (width := _width(cells))}
    for row, width in widths.items():
        names, below = [cell.strip() for cell in sample[row]], [other for other in widths if other > row]
        votes = [-1 if any(map(str.isdigit, name)) else 1 for name in names if name]
        # A few rows may run past a real header, but none past a lone name.
        typical = (statistics.median_low if len(votes) > 1 else max)([widths[other] for other in below] or [width])
        splits = len(votes) > 1 and 2 * sum(len(sample[other]) > 1 for other in below) >= len(below)
        yield Header(reading, sheet, row, names, max(-1, min(1, sum(votes))), width >= typical, splits)


def column_names(headers: Sequence[Header]) -> list[str]:
    """Those of each sheet's likeliest header."""
    if not headers:
        raise TableError("empty_file")
    names = []
    for _, candidates in groupby(headers, key=lambda header: header.sheet):
        names += max(candidates, key=lambda each: (each.wordy, each.covers, each.splits, -each.row)).names
    return list(dict.fromkeys(filter(None, names)))


def find_column(headers: Sequence[Header], column: str) -> tuple[Header, int]:
    """The best header that has this name, as typed or else in any case, and the name's place in it."""

    def folded(name: str) -> str:
        return " ".join(unicodedata.normalize("NFKC", name).casefold().split())

    known, wanted = column_names(headers), folded(column)
    matches = [header for header in headers if wanted and wanted in map(folded, header.names)]
    if not matches:
        raise TableError("no_such_column", column=column, columns=", ".join(name[:40] for name in known[:30]))
    header = max(matches, key=lambda each: (-each.sheet, each.covers, each.splits, each.wordy, -each.row))
    alike = [index for index, name in enumerate(header.names) if folded(name) == wanted]
    places = [index for index in alike if header.names[index] == column.strip()] or alike
    if len(places) > 1:
        raise TableError("twin_columns", column=column)
    return header, places[0]
