"""The columns that we add for a column of dates: their names, and how to recognise them in our own output."""

import re
from collections.abc import Iterable, Sequence

from ...display.language import LANGUAGES, STRINGS
from .layout import Layout

BASIC, BOUNDS, REASON = ("iso", "status", "notes"), ("earliest", "latest"), "reason"
KINDS = (*BASIC, *BOUNDS, REASON)
STATUSES = ("ok", "ambiguous", "impossible", "incomplete", "not_a_date", "unsure")
ADDED_NAME = re.compile(rf"(.+)_({'|'.join(KINDS)})((?:_2)*)", re.DOTALL)
DAY = re.compile(r"\d{4}-\d\d-\d\d")

Family = dict[str, int]  # by kind, the place of each column that was added for one column of dates


def new_names(stem: str, kinds: Sequence[str], taken: Iterable[str]) -> list[str]:
    """Excel's tables need names that differ by more than their case."""
    names, folded = [f"{stem}_{kind}" for kind in kinds], {name.casefold() for name in taken}
    while any(name.casefold() in folded for name in names):
        names = [f"{name}_2" for name in names]
    return names


def families(layout: Layout, place: int) -> list[Family]:
    """The columns that an earlier run may have added for the dates at `place`."""
    if layout.header is None:
        return _unnamed_families(layout, place)
    by_ending: dict[str, Family] = {}
    for other, name in enumerate(layout.names):
        if (added := ADDED_NAME.fullmatch(name)) and added[1] == layout.name(place):
            by_ending.setdefault(added[3], {})[added[2]] = other
    # The user may have deleted the notes, but our status tells our columns from the user's own.
    return [each for each in by_ending.values() if "iso" in each and _has_statuses(layout, each.get("status"))]


def source_of(layout: Layout, place: int) -> int:
    """For a column that we added, the column that it was made from. For any other column, itself."""
    sources = (
        source
        for source in range(place)
        if layout.header is not None and any(place in family.values() for family in families(layout, source))
    )
    return next(sources, place)


def language_of(reasons: Iterable[str]) -> str | None:
    """The language that an earlier run wrote these reasons in."""
    statuses = STRINGS["status"].values()
    spoken = (
        language
        for reason in set(reasons)
        for language in LANGUAGES
        for status in statuses
        if reason.startswith(f"{status[language]}.") and status["en"] != status["fr"]
    )
    return next(spoken, None)


def _sample(layout: Layout, place: int) -> list[str]:
    rows = (row for row in layout.grid.widths if layout.header is None or row > layout.header)
    return [cell for row in rows if (cell := layout.grid.cell(row, place).strip())]


def _has_statuses(layout: Layout, place: int | None) -> bool:
    cells = [] if place is None else _sample(layout, place)
    return place is not None and 2 * sum(cell in STATUSES for cell in cells) >= len(cells)


def _unnamed_families(layout: Layout, source: int) -> list[Family]:
    """With no header, our columns are known by what they hold."""

    def holds_only(place: int, pattern: str) -> bool:
        return all(re.fullmatch(pattern, cell) for cell in _sample(layout, place))

    width, notes = layout.grid.width, rf"(({'|'.join(STRINGS['warning'])}|\S*\d{{2}}\S*)( |$))+"
    statuses = [
        place
        for place in range(source + 2, width)
        if _sample(layout, place) and _has_statuses(layout, place) and holds_only(place + 1, notes)
    ]
    found = [dict(zip(BASIC, range(status - 1, status + 2), strict=True)) for status in statuses]
    for family in found:
        earliest, latest = family["notes"] + 1, family["notes"] + 2
        if latest < width and holds_only(earliest, DAY.pattern) and holds_only(latest, DAY.pattern):
            family |= {"earliest": earliest, "latest": latest}
    after_all = max((max(family.values()) + 1 for family in found), default=width)
    for place, family in enumerate(found, start=after_all):
        if language_of(_sample(layout, place)):
            family[REASON] = place
    return found
