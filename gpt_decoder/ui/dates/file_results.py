"""A file's first rows, its translated columns and the values to correct, as the page shows them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ...dates.judge import DateResult
from ...dates.reasons import reasons
from ...dates.tables import summary
from ...dates.tables.corrections import as_correction
from ...dates.tables.dated_column import values_to_review
from ...dates.tables.job import FileJob
from ...dates.tables.layout import Layout, letter
from ...dates.tables.wording import outcome, reason
from ...display.language import Words, joined, say
from ...display.markup import Markup, hint, notice, scrolling, table, tag
from ..controls import button, group
from .layout import ENCODINGS
from .results import download_link, explanation

FIRST_ROWS = 6
PREVIEW_ROWS = 3  # of each kind: refused, corrected, flagged and plain
VALUES_IN_A_CHUNK = 2_000


def _shortened(text: str, length: int) -> str:
    return text[:length] + "…" * (len(text) > length)


def encodings(tried: str) -> Markup:
    others = (button(f"encoding.{name}", "encoding", value=name) for name in ENCODINGS if name != tried)
    return tag("div", notice(say("dates.which_encoding", tried=say(f"encoding.{tried}"))), group("row", *others))


def first_rows(layout: Layout, is_prose: bool) -> Markup:
    """As a spreadsheet shows them, with a box to tick above each column."""
    grid, places, header = layout.grid, range(layout.grid.width), layout.header

    def heading(place: int) -> Markup:
        box = tag("input", type="checkbox", value=place, checked="" if place in layout.places else None)
        return tag("th", tag("label", box, letter(place), class_="switch"), scope="col")

    def line(row: int) -> Markup:
        number = tag("th", row + 1, scope="row")
        if header is not None and row < header:  # A title spans the row, so that it widens no column.
            title = _shortened(" · ".join(filter(str.strip, grid.rows[row])), 120)
            return tag("tr", number, tag("td", tag("div", title), colspan=grid.width), class_="above")
        cells = (tag("td", tag("div", _shortened(grid.cell(row, place), 40))) for place in places)
        return tag("tr", number, *cells, class_="header" if row == header else None)

    above = [row for row in grid.widths if header is not None and row <= header][-FIRST_ROWS:]
    below = [row for row in grid.widths if header is None or row > header][:FIRST_ROWS]
    head = tag("thead", tag("tr", tag("th", say("dates.row"), scope="col"), *map(heading, places)))
    sheet = tag("table", head, tag("tbody", *map(line, above + below)), class_="plain", id="first-rows")
    advice = notice(say("find.looks_like_prose")) if is_prose else ""
    guess = hint(say("dates.guess" if layout.places else "dates.no_guess"))
    return tag("div", tag("div", advice, guess), scrolling(sheet, say("dates.first_rows")))


def _sample(job: FileJob) -> list[list[Any]]:
    """A few cells of each kind, the refused ones first. Blank ones are left out."""
    kinds: defaultdict[tuple[bool, ...], list[list[Any]]] = defaultdict(list)
    for place, column in job.columns.items():
        for row, text, result in zip(column.rows, column.texts, column.results, strict=True):
            kind = (result.iso is not None, outcome(result) != "corrected", not result.warnings)
            if outcome(result) != "blank" and len(kinds[kind]) < PREVIEW_ROWS:
                status = say(f"status.{outcome(result)}")
                said = joined(" ", *(reasons(result) or [explanation(result)] * (not result.iso)))
                kinds[kind].append([f"{letter(place)}{row + 1}", _shortened(text, 80), result.iso or "", status, said])
    return [cells for kind in sorted(kinds) for cells in kinds[kind]]


def preview(job: FileJob, unusable: int) -> Markup:
    """`unusable` counts the corrections that were left out, because they are not dates."""
    counts, rows = summary.counts(job), _sample(job)
    headings = [say(f"dates.{key}") for key in ("cell", "text", "iso", "status", "remarks")]
    caption = say("dates.sample", shown=len(rows), count=job.size - dict(counts).get("blank", 0))
    totals = [say("dates.count", status=say(f"status.{outcome}"), count=count) for outcome, count in counts]
    return tag(
        "div",
        notice(joined(" · ", *totals) if totals else say("dates.no_rows")),
        notice(say("review.not_applied", count=unusable)) if unusable else "",
        *(tag("p", each) for each in summary.findings(job)),
        download_link("dates.download", "download"),
        hint(caption),
        table(headings, rows, caption),
    )


def values_in_chunks(job: FileJob) -> Iterator[dict[str, Any]]:
    """A file may have many thousands of values to correct, so the page draws them as they are needed."""
    values = values_to_review(job.columns.values())
    for start in range(0, len(values), VALUES_IN_A_CHUNK):
        chunk = values[start : start + VALUES_IN_A_CHUNK]
        yield {"values": [[text, count, result.iso, reason(result)] for text, count, result in chunk]}


def correction_verdict(result: DateResult) -> tuple[bool, Words]:
    """Whether a typed date can be a correction, and what to say under its box."""
    if as_correction(result):
        is_period = result.earliest != result.latest
        return True, joined(" ", say("review.accepted", iso=result.iso), *[explanation(result)] * is_period)
    why = reasons(result) or [explanation(result)]
    return False, joined(" ", *why, say("review.refused"))
