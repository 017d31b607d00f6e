"""Reading and changing a worksheet's XML, and leaving every other byte as it is.

A library that reads a workbook and writes it again drops what it does not model: formulas' results, shapes, charts.
Rows and places (columns) count from 0 here, and from 1 in the XML.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, range_boundaries

from .changes import Changes
from .layout import letter

ROW = re.compile(r"<((?:\w+:)?)row(?=[\s/>])([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
CELL = re.compile(r"<((?:\w+:)?)c(?=[\s/>])([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
REFERENCE = re.compile(r"""\sr=["']([A-Z]*)(\d+)""")
STYLE = re.compile(r"""\ss=["']\d+["']""")
FORMULA = re.compile(r"<(?:\w+:)?f[\s/>]")
VALUE = re.compile(r"<(?:\w+:)?v>([^<]+)")
TEXT_TYPE = re.compile(r"""\st=["'](?:str|inlineStr)["']""")
LAST_ROW, LAST_COLUMN = 1_048_576, 16_384
NARROWEST, WIDEST = 12, 60  # a new column's width, in characters


class Area(NamedTuple):
    """A rectangle of cells, with its four edges included."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def parse(cls, reference: str) -> "Area":
        """Read A1:B4, or whole columns such as A:B."""
        left, top, right, bottom = range_boundaries(reference)
        return cls((left or 1) - 1, (top or 1) - 1, (right or LAST_COLUMN) - 1, (bottom or LAST_ROW) - 1)

    @property
    def places(self) -> range:
        return range(self.left, self.right + 1)


def opening_tags(name: str) -> re.Pattern[str]:
    """The pattern's first group is the element's namespace prefix, which some programs write."""
    return re.compile(rf"<((?:\w+:)?){name}(?=[\s/>])[^>]*>")


def attribute(tag: str, name: str) -> str | None:
    found = re.search(rf"""\s{name}=(["'])(.*?)\1""", tag)
    return found[2] if found else None


def with_attribute(tag: str, name: str, value: object) -> str:
    """Change an attribute that the tag has."""
    return re.sub(rf"""(\s{name}=)(["']).*?\2""", lambda found: f'{found[1]}"{value}"', tag, count=1)


def areas(xml: str, element: str) -> list[Area]:
    references = (attribute(tag[0], "ref") for tag in opening_tags(element).finditer(xml))
    return [Area.parse(reference) for reference in references if reference]


def escaped(text: str, characters: str = "\0-\b\v-\x1f") -> str:
    """XML cannot hold control characters, so a workbook writes a carriage return as _x000D_."""
    text = re.sub(f"[{characters}\ufffe\uffff]|_(?=x[0-9A-Fa-f]{{4}}_)", lambda found: f"_x{ord(found[0]):04X}_", text)
    return escape(text, {'"': "&quot;"})


def _row_number(row: re.Match[str], previous: int) -> int:
    named = REFERENCE.search(row[2])
    return int(named[2]) - 1 if named else previous + 1


def _cells_of(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """With their places. A cell that names no place follows the one before."""
    place = -1
    for cell in CELL.finditer(row[3] or ""):
        named = REFERENCE.search(cell[2])
        place = column_index_from_string(named[1]) - 1 if named else place + 1
        yield place, cell


def filled_cells(xml: str, rows: int = LAST_ROW) -> Iterator[tuple[int, int, re.Match[str]]]:
    """The row, the place and the XML of each cell that holds something, in the first `rows` rows."""
    number = -1
    for row in ROW.finditer(xml):
        if (number := _row_number(row, number)) >= rows:
            return
        yield from ((number, place, cell) for place, cell in _cells_of(row) if cell[3])


def uncomputed_cells(xml: str, zero_is_placeholder: bool, rows: int = LAST_ROW) -> Iterator[tuple[int, int]]:
    """The formulas that have no result yet. A script writes no result for them, or writes 0."""
    for row, place, cell in filled_cells(xml, rows) if FORMULA.search(xml) else ():
        if FORMULA.search(cell[3]) and not TEXT_TYPE.search(cell[2]):
            result = VALUE.search(cell[3])
            if not result or (zero_is_placeholder and result[1] == "0"):
                yield row, place


def with_cells(xml: str, changes: Changes) -> str:
    number = -1

    def changed(row: re.Match[str]) -> str:
        nonlocal number
        number, prefix = _row_number(row, number), row[1]
        if number not in changes.rows:
            return row[0]
        cells = {place: cell[0] for place, cell in _cells_of(row)}
        for place, text in zip(changes.places, changes.rows[number], strict=True):
            old = cells.get(place, "")
            if (text or old) and not FORMULA.search(old):  # A formula in one of our columns is the user's work.
                style = STYLE.search(old.partition(">")[0])
                cells[place] = _text_cell(prefix, f"{letter(place)}{number + 1}", style[0] if style else "", text)
        attributes = re.sub(r"""\sspans=["'][^"']*.""", "", row[2])  # This hint of the row's width is now wrong.
        inside = "".join(cells[place] for place in sorted(cells)) + CELL.sub("", row[3] or "")
        return f"<{prefix}row{attributes}>{inside}</{prefix}row>"

    def widened(size: re.Match[str]) -> str:
        last = max(*changes.places, column_index_from_string(size[2]) - 1)
        return f"{size[1]}A1:{letter(last)}{size[3]}"

    xml = re.sub(r"""(dimension ref=["'])(?:\w+:)?([A-Z]+)(\d+)""", widened, xml, count=1)
    return ROW.sub(changed, _with_widths(xml, _widths(changes)))


def _text_cell(prefix: str, reference: str, style: str, text: str) -> str:
    if not text:
        return f'<{prefix}c r="{reference}"{style}/>'
    content = f"<{prefix}is><{prefix}t>{escaped(text)}</{prefix}t></{prefix}is>"
    return f'<{prefix}c r="{reference}"{style} t="inlineStr">{content}</{prefix}c>'


def _widths(changes: Changes) -> dict[int, int]:
    longest = {
        place: max((len(texts[index]) for texts in changes.rows.values()), default=0)
        for index, place in enumerate(changes.places)
        if place in changes.new
    }
    return {place: min(max(length + 3, NARROWEST), WIDEST) for place, length in longest.items()}


def _with_widths(xml: str, widths: Mapping[int, int]) -> str:
    """Each new column gets a <col> of its own, which also shows it if the sheet hid its unused columns."""
    if not widths or not (data := opening_tags("sheetData").search(xml)):
        return xml
    prefix, head = data[1], xml[: data.start()]
    first, last = min(widths) + 1, max(widths) + 1
    columns = {
        place + 1: f'<{prefix}col min="{place + 1}" max="{place + 1}" width="{width}" customWidth="1"/>'
        for place, width in widths.items()
    }
    for old in opening_tags("col").finditer(head):  # One <col> may describe many columns, on both sides of ours.
        tag = old[0].rstrip("/>") + "/>"
        start, end = (int(attribute(tag, name) or 0) for name in ("min", "max"))
        for low, high in ((start, min(end, first - 1)), (max(start, last + 1), end)):
            if low <= high:
                columns[low] = with_attribute(with_attribute(tag, "min", low), "max", high)
    head = re.sub(rf"<{prefix}cols\s*/>|<{prefix}cols>.*?</{prefix}cols>", "", head, flags=re.DOTALL)
    listed = "".join(columns[start] for start in sorted(columns))
    return f"{head}<{prefix}cols>{listed}</{prefix}cols>{xml[data.start() :]}"
