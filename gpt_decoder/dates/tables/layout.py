"""A file's first rows, and where a table lies in them: its header, and its columns of dates."""

import statistics
from dataclasses import dataclass
from functools import cached_property

from openpyxl.utils import get_column_letter


def letter(place: int) -> str:
    return get_column_letter(place + 1)


@dataclass(frozen=True)
class Grid:
    """The first rows of a sheet, or of a CSV file under one delimiter."""

    rows: list[list[str]]
    sheet: str | None = None
    delimiter: str = ""

    @cached_property
    def widths(self) -> dict[int, int]:
        """Of each row that is not blank, up to its last cell with text."""
        filled = {
            row: [place for place, cell in enumerate(cells) if cell.strip()] for row, cells in enumerate(self.rows)
        }
        return {row: places[-1] + 1 for row, places in filled.items() if places}

    @property
    def width(self) -> int:
        return max(self.widths.values(), default=0)

    def cell(self, row: int, place: int) -> str:
        return self.rows[row][place] if place < len(self.rows[row]) else ""

    def wordiness(self, row: int) -> int:
        """1 if most of its cells have no digit, -1 if most have, and 0 if half have."""
        votes = sum(-1 if any(map(str.isdigit, cell)) else 1 for cell in self.rows[row] if cell.strip())
        return max(-1, min(1, votes))

    def covers(self, row: int) -> bool:
        """It is as wide as the rows below, which a title is not. A few may run past a header of several names."""
        below = [width for other, width in self.widths.items() if other > row] or [0]
        return self.widths.get(row, 0) >= (statistics.median_low if self.filled(row) > 1 else max)(below)

    def splits(self, row: int) -> bool:
        """It and the rows below have several cells, as they do under the right delimiter."""
        below = [len(self.rows[other]) > 1 for other in self.widths if other > row]
        return self.filled(row) > 1 and 2 * sum(below) >= len(below)

    def filled(self, row: int) -> int:
        return sum(bool(cell.strip()) for cell in self.rows[row])


@dataclass(frozen=True)
class Layout:
    grid: Grid
    header: int | None  # its row, from 0
    places: tuple[int, ...] = ()  # the columns of dates, from 0

    @property
    def names(self) -> list[str]:
        return [
            self.grid.cell(self.header, place).strip() if self.header is not None else ""
            for place in range(self.grid.width)
        ]

    def name(self, place: int) -> str:
        return self.names[place] or letter(place)

    def listing(self) -> str:
        return ", ".join(name[:40] or letter(place) for place, name in enumerate(self.names[:30]))
