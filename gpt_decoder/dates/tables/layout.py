"""Finding a table in a file's first rows: its sheet or delimiter, its header, and its columns of dates."""

import statistics
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from openpyxl.utils import get_column_letter

from .limits import SAMPLE_ROWS, TableError

GUESSING_CELLS = 1500  # the model reads at most so many of a sheet to find its dates
DateScores = Callable[[Sequence[str]], list[float]]  # for each text: 1 for a date, less for a partial one, or 0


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
        return self.widths.get(row, 0) >= (statistics.median_low if self._filled(row) > 1 else max)(below)

    def splits(self, row: int) -> bool:
        """It and the rows below have several cells, as they do under the right delimiter."""
        below = [len(self.rows[other]) > 1 for other in self.widths if other > row]
        return self._filled(row) > 1 and 2 * sum(below) >= len(below)

    def _filled(self, row: int) -> int:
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


def _best_delimiter(grids: Sequence[Grid], header: int | None) -> Grid:
    def merit(grid: Grid) -> tuple[bool, float, bool]:
        width, count = Counter(len(grid.rows[row]) for row in grid.widths).most_common(1)[0]
        splits = width > 1 or (header is not None and header in grid.widths and grid.splits(header))
        if grid.delimiter == ",":  # one column of texts has commas too, but its name has none
            tops = [min(grid.widths), *(row for row in grid.widths if row == header or grid.wordiness(row) > 0)]
            splits &= any(len(grid.rows[row]) >= width for row in tops)
        return splits, count / len(grid.widths) if splits else -grid.width, grid.delimiter != ","

    return max(grids, key=merit)


def _header_above(grid: Grid, dates: Sequence[int]) -> int | None:
    """The first full row of the block that the dates are in. There is none if a date comes first."""
    candidates, block, in_data = {}, 0, False
    for row in range(len(grid.rows)):
        if row not in grid.widths:
            block, in_data = block + 1, False
        elif row in dates:
            in_data = True
        elif not in_data and (
            grid.covers(row) or (row + 1 in dates and grid.splits(row))
        ):  # its last name may be blank
            above = sum(each < row for each in dates)
            if above <= 1 and above < len(dates) + (not dates):  # a title may hold a date
                candidates[row] = (grid.covers(row), grid.wordiness(row) >= 0, block * bool(dates), -row)
    return max(candidates, key=candidates.__getitem__, default=None)


def _guess_in(grid: Grid, scores_of: DateScores, header_row: int | None) -> tuple[float, Layout]:
    rows = [row for row in grid.widths if row >= (header_row or 0)]
    cells = [(row, place) for row in rows for place in range(grid.widths[row]) if grid.cell(row, place).strip()]
    cells = cells[:GUESSING_CELLS]
    scores = dict(zip(cells, scores_of([grid.cell(*cell) for cell in cells]), strict=True))
    totals = [sum(scores.get((row, place), 0) for row in rows) for place in range(grid.width)]
    best = totals.index(max(totals))
    dates = [row for row in rows if scores.get((row, best), 0) > 0]
    if header_row is None:
        header = _header_above(grid, dates)
        if header is None and not dates:
            header = min(grid.widths)
    else:
        header = header_row - 1 if header_row else None
    return totals[best], Layout(grid, header, (best,) if dates else ())


def _with_text(grids: Sequence[Grid], header_row: int | None) -> list[Grid]:
    if not (grids := [grid for grid in grids if grid.widths]):
        raise TableError("empty_file")
    if header_row and not (grids := [grid for grid in grids if header_row - 1 in grid.widths]):
        raise TableError("no_such_row", limit=SAMPLE_ROWS)
    return list(grids)


def guess_layout(grids: Sequence[Grid], scores_of: DateScores, header_row: int | None = None) -> Layout:
    """From the cells, never from the names. `header_row` counts from 1, and 0 means that there is no header."""
    grids = _with_text(grids, header_row)
    if grids[0].sheet is None:
        grids = [_best_delimiter(grids, header_row - 1 if header_row else None)]
    guesses = []
    for grid in grids:
        guesses.append(_guess_in(grid, scores_of, header_row))
        if guesses[-1][0] >= 2:  # the first sheet with a column of dates
            break
    return max(guesses, key=lambda guess: guess[0])[1]


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def _place_of(layout: Layout, column: str) -> int | None:
    """By name, as typed or else in any case; or else by letter or number."""
    alike = [place for place, name in enumerate(layout.names) if name and _folded(name) == _folded(column)]
    places = [place for place in alike if layout.names[place] == column.strip()] or alike
    if len(places) > 1:
        raise TableError("twin_columns", column=column, letters=", ".join(map(letter, places)))
    places += [place for place in range(layout.grid.width) if column.strip().upper() in (letter(place), str(place + 1))]
    return places[0] if places else None


def _header_naming(grids: Sequence[Grid], column: str) -> Layout | None:
    """The likeliest header that has this name, in the first sheet that has one."""
    matches = {
        (-rank * bool(grid.sheet), grid.covers(row), grid.splits(row), grid.wordiness(row), -row, -rank): Layout(
            grid, row
        )
        for rank, grid in enumerate(grids)
        for row in grid.widths
        if _folded(column) in map(_folded, filter(str.strip, grid.rows[row]))
    }
    return matches[max(matches)] if matches else None


def find_columns(
    grids: Sequence[Grid], columns: Sequence[str], scores_of: DateScores, header_row: int | None = None
) -> Layout:
    """A name shows which row is the header. A letter or a number does not, since a cell of data may hold it too."""
    layout = guess_layout(grids, scores_of, header_row)
    positions = {each for place in range(layout.grid.width) for each in (letter(place), str(place + 1))}
    names = [column for column in columns if column.strip().upper() not in positions]
    if names and header_row is None:
        layout = _header_naming(grids, names[0]) or layout
    elif names and header_row and _place_of(layout, names[0]) is None:  # it may be in another sheet
        others = (Layout(grid, header_row - 1) for grid in _with_text(grids, header_row))
        layout = next((other for other in others if _place_of(other, names[0]) is not None), layout)
    places = []
    for column in columns:
        if (place := _place_of(layout, column)) is None:
            raise TableError("no_such_column", column=column, columns=layout.listing())
        places.append(place)
    return replace(layout, places=tuple(dict.fromkeys(places)))
