"""Translating columns of a CSV file or a workbook, into a copy of it."""

from collections.abc import Iterator
from pathlib import Path

from ...writing import writing_to
from ..judge import Options
from ..reading import Reading
from ..translator import DateTranslator
from .added_columns import BASIC, BOUNDS, REASON, Family, families, new_names
from .changes import Changes
from .corrections import Corrections
from .dated_column import DatedColumn
from .earlier_run import LISTED, OldRow
from .files import Table
from .layout import Layout, letter
from .limits import MAX_DATES, MAX_ROWS, TableError
from .wording import notes, reason


class FileJob:
    """Making one reads the file, and refuses it if it must. `run` does the slow part, and `save` writes the copy."""

    def __init__(self, table: Table, layout: Layout, options: Options, corrections: Corrections | None = None) -> None:
        self.table, self.layout, self.options, self.corrections = table, layout, options, corrections or {}
        self._families = {place: families(layout, place) for place in layout.places}
        added = (place for found in self._families.values() for family in found for place in family.values())
        self._places = list(dict.fromkeys([*layout.places, *added]))
        self._cells = table.cells(layout, self._places)
        if len(self._cells) > MAX_ROWS:
            raise TableError("too_many_rows", limit=MAX_ROWS)
        self.rows, self.size = list(self._cells), len(self._cells) * len(layout.places)
        if self.size > MAX_DATES:
            raise TableError("too_many_dates", limit=MAX_DATES)
        self.columns: dict[int, DatedColumn] = {}  # by place

    def run(self, translator: DateTranslator) -> Iterator[int]:
        """Yield the number of cells read so far."""
        for index, place in enumerate(self.layout.places):
            texts = self._texts(place)
            readings: list[Reading] = []
            for chunk in translator.read(texts):
                readings += chunk
                yield index * len(texts) + len(readings)
            column = DatedColumn(self.rows, texts, readings, self.table.epoch)
            taken = [other.family for other in self.columns.values()]
            if found := [(each, self._old_rows(each)) for each in self._families[place] if each not in taken]:
                is_named = self.layout.header is not None and self.layout.names.count(self.layout.name(place)) <= 1
                column.adopt(translator, self.options, found, is_named)
            column.settle(self.options, self.corrections)
            self.columns[place] = column
        yield self.size

    def _texts(self, place: int | None) -> list[str]:
        if place is None:
            return [""] * len(self.rows)
        index = self._places.index(place)
        return [cells[index] for cells in self._cells.values()]

    def _old_rows(self, family: Family) -> list[OldRow]:
        columns = [self._texts(family.get(kind)) for kind in OldRow._fields]
        return [OldRow(*map(str.strip, cells)) for cells in zip(*columns, strict=True)]

    def save(self, output: Path, language: str | None = None) -> None:
        """With a `language`, each column of dates also gets a column that gives its reasons in words."""
        changes = self._changes(language)
        with writing_to(output) as draft:
            self.table.save(draft, self.layout, changes)

    def _changes(self, language: str | None) -> Changes:
        """Columns that an earlier run added stay where they are. The reasons come after all the other new ones."""
        wanted = BASIC + BOUNDS * self.options.partial
        old = {(place, kind): each for place, column in self.columns.items() for kind, each in column.family.items()}
        names = {slot: self._header(place) for slot, place in old.items()}
        for kinds in (wanted, (REASON,) if language else ()):
            for place in self.columns:
                missing = [kind for kind in kinds if (place, kind) not in old]
                added = new_names(self.layout.name(place), missing, [*self.layout.names, *names.values()])
                names |= {(place, kind): name for kind, name in zip(missing, added, strict=True)}
        new = self.table.room(self.layout, len(names) - len(old), at_least=max(old.values(), default=-1) + 1)

        cells = [_cells_of(self.columns[place], kind, language) for place, kind in names]
        rows = {row: list(texts) for row, *texts in zip(self.rows, *cells, strict=True)}
        if self.layout.header is not None:
            rows[self.layout.header] = list(names.values())
        return Changes([*old.values(), *new], new, list(names.values()), rows)

    def _header(self, place: int) -> str:
        return letter(place) if self.layout.header is None else self.layout.grid.cell(self.layout.header, place)


def _cells_of(column: DatedColumn, kind: str, language: str | None) -> list[str]:
    if kind == "notes":
        cells = list(map(notes, column.results))
        for index, correction in column.listed.items():  # The next run can then tell if this cell was changed.
            cells[index] += f" {LISTED}{correction.iso}"
        return cells
    if kind == REASON:
        spoken = language or column.language or "en"
        return [reason(result)[spoken] for result in column.results]
    return [getattr(result, kind) or "" for result in column.results]
