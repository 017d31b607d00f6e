"""Telling a table's header from the titles above it and the data below it."""

import re
import statistics
from collections.abc import Sequence

from .layout import Grid

# These words only break a tie between rows that have the same shape.
NAMES_DATES = re.compile(r"(?i)\b(dat(e|a|um|ation|en)|fecha|jour|day|année|year|période|period)s?(?![^\W_])")
NO_DATE = re.compile(
    r"(?i)\b(inconnue?|illisible|sans|non|pas|unknown|no|not|unbekannt|ohne|sin|senza|sem|zonder|[sn]\W ?[da])\b"
)


def header_above(grid: Grid, place: int, dates: Sequence[int]) -> int | None:
    """The likeliest header of the column at `place`, which has dates in these rows. None if the data comes first."""
    candidates: dict[int, tuple[int, ...]] = {}
    block, in_data = 0, False
    for row in range(len(grid.rows)):
        if row not in grid.widths:
            block, in_data = block + 1, False
        elif row in dates:
            in_data = True
        elif grid.covers(row) or (row + 1 in dates and grid.splits(row)):  # A header's last name may be blank.
            above = sum(each < row for each in dates)
            if dates and above == len(dates):
                break
            # A title may hold a date. A bank statement may start with several, in a small table of their own.
            may_follow_dates = above <= 1 or (
                not candidates and 2 * above < len(dates) and _names_dates(grid, place, row)
            )
            if (may_follow_dates and not in_data) or _follows_narrow_rows(grid, row):
                candidates[row] = _merit(grid, place, row, max(block, above) if dates else 0)
    return max(candidates, key=candidates.__getitem__, default=None)


def _names_dates(grid: Grid, place: int, row: int) -> bool:
    return bool(NAMES_DATES.search(grid.cell(row, place))) and not NO_DATE.search(grid.cell(row, place))


def _follows_narrow_rows(grid: Grid, row: int) -> bool:
    above = [width for other, width in grid.widths.items() if other < row]
    below = [width for other, width in grid.widths.items() if other > row]
    return bool(above and below) and grid.wordiness(row) > 0 and max(above) < statistics.median_low(below)


def _merit(grid: Grid, place: int, row: int, block: int) -> tuple[int, ...]:
    name = grid.cell(row, place).strip()
    recurs = any(grid.cell(other, place).strip() == name for other in grid.widths if other > row)
    is_data = bool(NO_DATE.search(name) or (name and recurs))
    names_dates = _names_dates(grid, place, row)
    return (
        grid.covers(row),
        grid.wordiness(row) >= 0 or names_dates,
        block,
        names_dates,
        names_dates or not is_data,
        not _is_title(grid, row),
        row if names_dates and not recurs else -row,
    )


def _is_title(grid: Grid, row: int) -> bool:
    """A title is a phrase that leaves cells empty, or the only cell of its row."""
    is_sparse = grid.filled(row) < max(grid.widths[row], 2)
    return is_sparse and any(len(cell.split()) >= 3 for cell in grid.rows[row])
