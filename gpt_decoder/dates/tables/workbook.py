"""Reading an .xlsx workbook."""

import contextlib
import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from ..translator import Stored, cell_text
from .archive import check_size, in_usual_format, is_strict
from .changes import Changes
from .layout import Grid, Layout, letter
from .limits import MAX_COLUMNS, SAMPLE_ROWS, TableError
from .sheet import Sheet

UNCOMPUTED = "=…"  # stands for a formula with no result, among the first rows


@contextlib.contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (TableError, MemoryError):
        raise
    except Exception as error:  # The zip and XML readers have no common error type.
        raise TableError("bad_workbook") from error


class Workbook:
    apostrophes = 0  # A workbook marks its text as text, so no cell needs one.

    def __init__(self, path: Path) -> None:
        self.path, self.left_out_of_sorting = path, False
        with _refusing_damage(), zipfile.ZipFile(path) as archive:
            check_size(archive)
            if "content.xml" in archive.namelist():
                raise TableError("other_spreadsheet")
            self.readable = in_usual_format(archive) if is_strict(archive) else path

    @contextlib.contextmanager
    def _values(self) -> Iterator[Any]:
        """The workbook with each formula's last result in its place."""
        with _refusing_damage():
            with warnings.catch_warnings(action="ignore"):  # openpyxl warns of what it would drop if it saved.
                book = openpyxl.load_workbook(self.readable, read_only=True, data_only=True)
            with contextlib.closing(book):
                for sheet in book.worksheets:
                    sheet.reset_dimensions()  # Some programs record a wrong size, which would hide rows.
                yield book

    def grids(self, sheet: str | None = None) -> list[Grid]:
        """The active sheet comes first."""
        with self._values() as book:
            self.sheets, self.epoch = [each.title for each in book.worksheets], book.epoch.date()
            if sheet is not None and sheet not in self.sheets:
                raise TableError("no_such_sheet", sheet=sheet, sheets=", ".join(self.sheets))
            ordered = sorted(book.worksheets, key=lambda each: each is not book.active)
            grids = [self._grid(each) for each in ordered if sheet in (None, each.title)]
        if sheet is not None and not grids[0].widths:
            raise TableError("empty_sheet", sheet=sheet, limit=SAMPLE_ROWS, sheets=", ".join(self.sheets))
        return grids

    def _grid(self, sheet: Any) -> Grid:
        rows = [list(map(_text, row[:MAX_COLUMNS])) for row in sheet.iter_rows(max_row=SAMPLE_ROWS)]
        for row, place in Sheet(self.path, sheet.title).uncomputed_cells(SAMPLE_ROWS):
            if place < MAX_COLUMNS:
                rows[row][place] = UNCOMPUTED
        return Grid(rows, sheet.title)

    def cells(self, layout: Layout, places: Sequence[int]) -> dict[int, list[str]]:
        """By row, the cells at `places`, for each row below the header that is not blank."""
        chosen, header = {}, -1 if layout.header is None else layout.header
        with self._values() as book:
            self.sheet = Sheet(self.path, layout.grid.sheet)
            totals = {each.area.bottom for each in self.sheet.sort_ranges(layout) if each.has_totals}
            for row, place in self.sheet.uncomputed_cells():
                if row > header and place in places and row not in totals:
                    raise TableError("not_computed", cell=f"{letter(place)}{row + 1}")
            for row, cells in enumerate(book[layout.grid.sheet].iter_rows()):
                if any(cell.value is not None for cell in cells[MAX_COLUMNS:]):
                    raise TableError("too_many_columns", limit=MAX_COLUMNS)
                if row > header and row not in totals and any(cell.value is not None for cell in cells):
                    chosen[row] = [_text(cells[place]) if place < len(cells) else "" for place in places]
            self._repeat_merged_cells(chosen, places)
        return chosen

    def _repeat_merged_cells(self, chosen: dict[int, list[str]], places: Sequence[int]) -> None:
        """Only the top cell of a merged block holds its text, which belongs to all its rows."""
        last = max(chosen, default=0)
        for area in self.sheet.merged:
            if area.left in places and area.top in chosen:
                index = places.index(area.left)
                for row in filter(chosen.__contains__, range(area.top + 1, min(area.bottom, last) + 1)):
                    chosen[row][index] = chosen[area.top][index]

    def room(self, layout: Layout, count: int, at_least: int) -> range:
        """Where `count` new columns go. Call `cells` first."""
        with _refusing_damage():
            return self.sheet.room(layout, count, at_least)

    def save(self, path: Path, layout: Layout, changes: Changes) -> None:
        """The copy is the same archive, but for the parts that describe one sheet."""
        with _refusing_damage():
            changed, self.left_out_of_sorting = self.sheet.changed_parts(layout, changes)
        with zipfile.ZipFile(self.path) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
            for name in source.namelist():
                with _refusing_damage():
                    part = changed[name].encode() if name in changed else source.read(name)
                copy.writestr(name, part)


def _text(cell: Any) -> str:
    if isinstance(cell.value, str):
        # Excel escapes a character outside the basic plane as two halves, which UTF-16 joins again.
        return unescape(cell.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(cell.value, datetime.date) and cell.value.day == 1:
        # Someone who types "March 2021" gets the 1st, shown as a month. Any other day was really typed.
        shown = re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", cell.number_format.lower())
        if "y" in shown and "d" not in shown:
            is_year = "m" not in shown and cell.value.month == 1
            return Stored(cell.value.isoformat()[: 4 if is_year else 7])
    return cell_text(cell.value)
