"""One sheet of a workbook, as XML: where new columns fit, and which parts of the archive change with them."""

import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from . import sheet_xml, sorting
from .archive import parts_of
from .changes import Changes
from .layout import Layout
from .sheet_xml import Area
from .sorting import SortRange


class Sheet:
    def __init__(self, path: Path, name: str | None) -> None:
        with zipfile.ZipFile(path) as archive:
            self.parts = parts_of(archive, name)
            self.xml, self.book = archive.read(self.parts.sheet).decode(), archive.read(self.parts.book).decode()
            self.tables = {part: archive.read(part).decode() for part in self.parts.tables}

    @cached_property
    def merged(self) -> list[Area]:
        return sheet_xml.areas(self.xml, "mergeCell")

    @cached_property
    def _all_sort_ranges(self) -> list[SortRange]:
        return [SortRange.of_table(*each) for each in self.tables.items()] + sorting.sheet_filters(self.xml)

    def sort_ranges(self, layout: Layout) -> list[SortRange]:
        """The tables and the filter that hold cells of the chosen columns."""
        return [
            each
            for each in self._all_sort_ranges
            if each.area.bottom >= (layout.header or 0) and any(place in each.area.places for place in layout.places)
        ]

    def uncomputed_cells(self, rows: int = sheet_xml.LAST_ROW) -> Iterator[tuple[int, int]]:
        computes_on_opening = re.search(r"""fullCalcOnLoad=["'](1|true)""", self.book)
        return sheet_xml.uncomputed_cells(self.xml, bool(computes_on_opening), rows)

    def room(self, layout: Layout, count: int, at_least: int) -> range:
        """Right beside a table or a filter if those cells are free, and otherwise after the last column in use."""
        top, used, used_from_top = layout.header or 0, set[int](), set[int]()
        for row, place, _ in sheet_xml.filled_cells(self.xml):
            (used_from_top if row >= top else used).add(place)
        for area in [*self.merged, *(each.area for each in self._all_sort_ranges if each.part)]:
            used_from_top.update(area.places if area.bottom >= top else ())
        for each in self.sort_ranges(layout):  # A filter may span empty columns, which we can use.
            beside = max(max(used_from_top.intersection(each.area.places), default=-1) + 1, at_least)
            if used_from_top.isdisjoint(range(beside, beside + count)):
                return range(beside, beside + count)
        first = max(max(used | used_from_top, default=-1) + 1, at_least)
        return range(first, first + count)

    def changed_parts(self, layout: Layout, changes: Changes) -> tuple[dict[str, str], bool]:
        """By name, the new XML of each part. Also return True if a sort would leave some of our columns behind."""
        changed, xml, last, left_out = {}, self.xml, max(changes.places), False
        for each in self.sort_ranges(layout):
            area = each.area
            if last > area.right and each.can_take_in(changes.places, layout.names):
                area = area._replace(right=last)
                if each.part is None:
                    xml = sorting.with_wider_ranges(xml, each.area, last)
                    changed[self.parts.book] = sorting.with_wider_filter_name(self.book, self.parts.position, last)
                else:
                    table = sorting.with_wider_ranges(self.tables[each.part], each.area, last)
                    names = [changes.name_at(place) for place in range(each.area.right + 1, last + 1)]
                    changed[each.part] = sorting.with_table_columns(table, names)
            is_inside = all(place in area.places for place in changes.places)
            if each.part and each.has_header and (is_inside or area != each.area):
                # The table's header may be another row than the one chosen, as when two tables are stacked.
                changes = replace(changes, rows=changes.rows | {area.top: changes.names})
            left_out |= not is_inside
        return changed | {self.parts.sheet: sheet_xml.with_cells(xml, changes)}, left_out
