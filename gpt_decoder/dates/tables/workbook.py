"""An .xlsx workbook. Its copy is the same archive, but for the cells that are added to one sheet."""

import contextlib
import datetime
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import openpyxl

from ..translator import Stored, cell_text
from .layout import Grid, Layout
from .limits import MAX_COLUMNS, MAX_ROWS, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, SAMPLE_ROWS, TableError
from .sheet_xml import with_cells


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
                cells += sheet.count(b"<c ") + sheet.count(b"<c>") + sheet.count(b":c ")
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

    def grids(self, sheet: str | None = None) -> list[Grid]:
        """The active sheet comes first."""
        with self._values() as book:
            self.sheets, self.epoch = [each.title for each in book.worksheets], book.epoch.date()
            if sheet is not None and sheet not in self.sheets:
                raise TableError("no_such_sheet", sheet=sheet, sheets=", ".join(self.sheets))
            return [
                Grid([list(map(_text, row[:MAX_COLUMNS])) for row in each.iter_rows(max_row=SAMPLE_ROWS)], each.title)
                for each in sorted(book.worksheets, key=lambda each: each is not book.active)
                if sheet in (None, each.title)
            ]

    def cells(self, layout: Layout) -> dict[int, list[str]]:
        """The chosen cells of each row below the header that is not blank, by row."""
        chosen, header = {}, -1 if layout.header is None else layout.header
        with self._values() as book:
            for row, cells in enumerate(book[layout.grid.sheet].iter_rows()):
                if any(cell.value is not None for cell in cells[MAX_COLUMNS:]):
                    raise TableError("too_many_columns", limit=MAX_COLUMNS)
                if row > header and any(cell.value is not None for cell in cells):
                    chosen[row] = [_text(cells[place]) if place < len(cells) else "" for place in layout.places]
        return chosen

    def save(self, path: Path, layout: Layout, added: Mapping[int, Sequence[str]]) -> int:
        """Returns how many cells were given an apostrophe: none, since a workbook marks its text as text."""
        with zipfile.ZipFile(self.path) as source, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as copy:
            with _refusing_damage():
                changed = _part_of(source, layout.grid.sheet)
            for name in source.namelist():
                with _refusing_damage():
                    part = with_cells(source.read(name), added) if name == changed else source.read(name)
                copy.writestr(name, part)
        return 0


def _text(cell: Any) -> str:
    """A cell that is shown as a month and a year holds that month's first day, which nobody wrote."""
    if isinstance(cell.value, datetime.date):
        shown = re.sub(r'"[^"]*"|\[[^]]*]|\\.', "", cell.number_format.lower())
        if "y" in shown and "d" not in shown:
            return Stored(cell.value.isoformat()[: 7 if "m" in shown else 4])
    return cell_text(cell.value)


def _part_of(archive: zipfile.ZipFile, sheet: str | None) -> str:
    """The name of the sheet's XML file in the archive."""

    def targets(part: Path) -> dict[str | None, tuple[str, str]]:
        links = ElementTree.fromstring(archive.read((part.parent / "_rels" / f"{part.name}.rels").as_posix()))
        return {
            link.get("Id"): (link.attrib["Type"], (part.parent / link.attrib["Target"]).as_posix().lstrip("/"))
            for link in links
        }

    book = next(target for kind, target in targets(Path()).values() if kind.endswith("/officeDocument"))
    listed = ElementTree.fromstring(archive.read(book)).iterfind(".//{*}sheet")
    attributes = next(each.attrib for each in listed if each.get("name") == sheet)
    return targets(Path(book))[next(value for name, value in attributes.items() if name.endswith("}id"))][1]
