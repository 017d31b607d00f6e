"""Finding a table in a file's first rows: its sheet or delimiter, its header, and its columns of dates."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from .added_columns import source_of
from .header import header_above
from .layout import Grid, Layout, letter
from .limits import SAMPLE_ROWS, TableError

GUESSING_CELLS = 1500  # the model reads at most so many of a sheet to find its dates
DateScores = Callable[[Sequence[str]], list[float]]  # for each text: 1 for a date, less for a partial one, or 0


def _best_delimiter(grids: Sequence[Grid], header: int | None) -> Grid:
    def merit(grid: Grid) -> tuple[bool, float, bool]:
        width, count = Counter(len(grid.rows[row]) for row in grid.widths).most_common(1)[0]
        splits = width > 1 or (header is not None and header in grid.widths and grid.splits(header))
        if grid.delimiter == ",":  # one column of texts has commas too, but its name has none
            tops = [min(grid.widths), *(row for row in grid.widths if row == header or grid.wordiness(row) > 0)]
            splits &= any(len(grid.rows[row]) >= width for row in tops)
        return splits, count / len(grid.widths) if splits else -grid.width, grid.delimiter != ","

    return max(grids, key=merit)


def _guess_in(grid: Grid, scores_of: DateScores, header_row: int | None) -> tuple[float, Layout]:
    rows = [row for row in grid.widths if row >= (header_row or 0)]
    cells = [(row, place) for row in rows for place in range(grid.widths[row]) if grid.cell(row, place).strip()]
    cells = cells[:GUESSING_CELLS]
    scores = dict(zip(cells, scores_of([grid.cell(*cell) for cell in cells]), strict=True))
    totals = [sum(scores.get((row, place), 0) for row in rows) for place in range(grid.width)]
    best = totals.index(max(totals))
    dates = [row for row in rows if scores.get((row, best), 0) > 0]
    if header_row is None:
        header = header_above(grid, best, dates)
        if header is None and not dates:
            header = min(grid.widths)
    else:
        header = header_row - 1 if header_row else None
    places = (source_of(Layout(grid, header), best),) if dates else ()
    return totals[best], Layout(grid, header, places)


def _with_text(grids: Sequence[Grid], header_row: int | None) -> list[Grid]:
    if not (grids := [grid for grid in grids if grid.widths]):
        raise TableError("empty_file")
    if header_row and not (grids := [grid for grid in grids if header_row - 1 in grid.widths]):
        raise TableError("no_such_row", limit=SAMPLE_ROWS)
    return list(grids)


def guess_layout(grids: Sequence[Grid], scores_of: DateScores, header_row: int | None = None) -> Layout:
    """Dates are found from the cells, whatever their column's name. `header_row` counts from 1, or is 0 for none."""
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


def place_of(layout: Layout, column: str) -> int | None:
    """By name, as typed or else in any case; or else by letter or number."""
    alike = [place for place, name in enumerate(layout.names) if name and _folded(name) == _folded(column)]
    places = [place for place in alike if layout.names[place] == column.strip()] or alike
    if len(places) > 1:
        raise TableError("twin_columns", column=column, letters=", ".join(map(letter, places)))
    places += [place for place in range(layout.grid.width) if column.strip().upper() in (letter(place), str(place + 1))]
    return places[0] if places else None


def header_naming(grids: Sequence[Grid], column: str) -> Layout | None:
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
        layout = header_naming(grids, names[0]) or layout
    elif names and header_row and place_of(layout, names[0]) is None:  # it may be in another sheet
        others = (Layout(grid, header_row - 1) for grid in _with_text(grids, header_row))
        layout = next((other for other in others if place_of(other, names[0]) is not None), layout)
    places = []
    for column in columns:
        if (place := place_of(layout, column)) is None:
            raise TableError("no_such_column", column=column, columns=layout.listing())
        places.append(place)
    return replace(layout, places=tuple(dict.fromkeys(places)))
