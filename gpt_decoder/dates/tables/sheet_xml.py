"""Adding cells of text to a worksheet's XML, and leaving every other byte as it is.

A library that reads a workbook and writes it again drops what it does not model: formulas' results, shapes, charts.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, get_column_letter

ROW = re.compile(r"<((?:\w+:)?)row(?=[\s/>])([^>]*?)(?:/>|>(.*?)</\1row>)", re.DOTALL)
CELL = re.compile(r"<((?:\w+:)?)c(?=[\s/>])([^>]*?)(?:/>|>(.*?)</\1c>)", re.DOTALL)
REFERENCE = re.compile(r"""\sr=["']([A-Z]*)(\d+)""")
MERGED = re.compile(r"""mergeCell ref=["']\w+:([A-Z]+)(\d+)""")


def _cells(row: re.Match[str]) -> Iterator[tuple[int, re.Match[str]]]:
    """With their columns, from 1. A cell that names none follows the one before."""
    column = 0
    for cell in CELL.finditer(row[3] or ""):
        named = REFERENCE.search(cell[2])
        column = column_index_from_string(named[1]) if named else column + 1
        yield column, cell


def with_cells(sheet: bytes, added: Mapping[int, Sequence[str]]) -> bytes:
    """`added` goes to the right of the last column that holds anything. Its rows count from 0."""
    xml, number, top = sheet.decode(), 0, min(added, default=0)
    used = [column for row in ROW.finditer(xml) for column, cell in _cells(row) if cell[3]]
    used += [column_index_from_string(right) for right, bottom in MERGED.findall(xml) if int(bottom) > top]
    first = max(used, default=0) + 1

    def extended(row: re.Match[str]) -> str:
        nonlocal number
        named, prefix = REFERENCE.search(row[2]), row[1]
        number = int(named[2]) if named else number + 1
        if number - 1 not in added:
            return row[0]
        cells = {column: cell[0] for column, cell in _cells(row)}
        for column, text in enumerate(added[number - 1], start=first):
            if text:  # it takes the place of a cell that is coloured but empty
                content = f"<{prefix}is><{prefix}t>{escape(text)}</{prefix}t></{prefix}is>"
                cells[column] = (
                    f'<{prefix}c r="{get_column_letter(column)}{number}" t="inlineStr">{content}</{prefix}c>'
                )
        attributes = re.sub(r"""\sspans=["'][^"']*.""", "", row[2])  # a hint of the row's width
        inside = "".join(cells[column] for column in sorted(cells)) + CELL.sub("", row[3] or "")
        return f"<{prefix}row{attributes}>{inside}</{prefix}row>"

    def widened(size: re.Match[str]) -> str:
        last = first - 1 + max(map(len, added.values()), default=0)
        return f"{size[1]}A1:{get_column_letter(max(last, column_index_from_string(size[2])))}{size[3]}"

    xml = re.sub(r"""(dimension ref=["'])(?:\w+:)?([A-Z]+)(\d+)""", widened, xml, count=1)
    return ROW.sub(extended, xml).encode()
