"""Excel's tables and filters. A sort moves only the cells inside one, so the added columns must join it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .layout import letter
from .sheet_xml import Area, areas, attribute, escaped, opening_tags, with_attribute

LAST_COLUMN_OF_RANGE = re.compile(r"(:\$?)[A-Z]+(\$?\d*)$")


@dataclass(frozen=True)
class SortRange:
    area: Area
    part: str | None = None  # the name of a table's XML file; None for the sheet's own filter
    has_header: bool = True
    has_totals: bool = False
    is_query: bool = False  # Such a table is filled from a database, and its columns are listed in other files too.

    @classmethod
    def of_table(cls, part: str, xml: str) -> "SortRange":
        tag = next(opening_tags("table").finditer(xml))[0]
        return cls(
            areas(xml, "table")[0],
            part,
            has_header=attribute(tag, "headerRowCount") != "0",
            has_totals=attribute(tag, "totalsRowCount") == "1",
            is_query=attribute(tag, "tableType") not in (None, "worksheet"),
        )

    def can_take_in(self, ours: Sequence[int], names: Sequence[str]) -> bool:
        """Return True if it can grow over our columns without taking in cells that are not part of the same list."""
        others = set(range(self.area.right + 1, max(ours))) - set(ours)
        if self.part is None:
            return all(place < len(names) and names[place] for place in others)
        return not others and not self.is_query


def sheet_filters(xml: str) -> list[SortRange]:
    """A saved view repeats the filter, later in the file, so only the first one counts."""
    return [SortRange(area) for area in areas(xml, "autoFilter")[:1]]


def _to_place(reference: str, last: int) -> str:
    if ":" not in reference:
        reference = re.sub(r"[$A-Z\d]+$", r"\g<0>:\g<0>", reference)
    return LAST_COLUMN_OF_RANGE.sub(rf"\g<1>{letter(last)}\g<2>", reference)


def with_wider_ranges(xml: str, old: Area, last: int) -> str:
    """Widen the table, the filter and the remembered sort that span the same columns as `old`."""

    def widened(tag: re.Match[str]) -> str:
        reference = attribute(tag[0], "ref")
        if not reference or Area.parse(reference).places != old.places:
            return tag[0]
        return with_attribute(tag[0], "ref", _to_place(reference, last))

    return opening_tags("(?:table|autoFilter|sortState)").sub(widened, xml)


def with_table_columns(xml: str, names: Sequence[str]) -> str:
    """Excel calls a workbook damaged unless its table lists every column under the name in the header's cell."""
    ids = [int(attribute(tag[0], "id") or 0) for tag in opening_tags("tableColumn").finditer(xml)]
    listing = next(opening_tags("tableColumns").finditer(xml))
    prefix, control_characters = listing[1], "\0-\x1f"
    added = "".join(
        f'<{prefix}tableColumn id="{number}" name="{escaped(name, control_characters)}"/>'
        for number, name in enumerate(names, start=max(ids) + 1)
    )
    xml = xml.replace(listing[0], with_attribute(listing[0], "count", len(ids) + len(names)))
    return xml.replace(f"</{prefix}tableColumns>", f"{added}</{prefix}tableColumns>")


def with_wider_filter_name(book: str, position: int, last: int) -> str:
    """The workbook repeats each sheet's filter as a hidden name, and LibreOffice sorts by that name."""

    def widened(name: re.Match[str]) -> str:
        is_ours = attribute(name[1], "localSheetId") == str(position)
        return name[1] + _to_place(name[2], last) if is_ours else name[0]

    return re.sub(r"(<(?:\w+:)?definedName\s[^>]*_xlnm\._FilterDatabase[^>]*>)([^<]+)", widened, book)
