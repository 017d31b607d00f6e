"""A translated date, and a translated column, as the page shows them."""

import heapq

from ...dates.judge import DateResult
from ...dates.tables import summary
from ...dates.tables.files import FileJob
from ...dates.tables.layout import Layout, letter
from ...display.language import Words, joined, percent, say
from ...display.markup import Markup, hint, notice, scrolling, table, tag
from ..controls import button, group
from .layout import ENCODINGS

PREVIEW_ROWS, FIRST_ROWS = 50, 6


def _shortened(text: str, length: int) -> str:
    return text[:length] + "…" * (len(text) > length)


def remarks(result: DateResult) -> list[Words]:
    *others, last = result.readings or [""]
    readings = [say("dates.readings", first=", ".join(others), second=last)] if others else []
    return readings + [say(f"warning.{code}") for code in result.warnings]


def _explanation(result: DateResult) -> Words:
    if result.iso and result.earliest != result.latest:
        ends = {"earliest": result.earliest, "latest": result.latest}
        return say(f"dates.{'_to_'.join(name for name, day in ends.items() if day)}", **ends)
    return say(f"status.{result.status}_help")


def verdict(result: DateResult) -> Markup:
    return tag(
        "div",
        tag("p", result.iso or say(f"status.{result.status}"), class_="headline"),
        tag("p", _explanation(result)),
        *(tag("p", remark) for remark in remarks(result)),
        hint(say("dates.confidence", share=percent(result.confidence, 1))),
        class_=f"verdict {'accepted' if result.iso else 'refused'}",
    )


def encodings(tried: str) -> Markup:
    others = (button(f"encoding.{name}", "encoding", value=name) for name in ENCODINGS if name != tried)
    return tag("div", notice(say("dates.which_encoding", tried=say(f"encoding.{tried}"))), group("row", *others))


def first_rows(layout: Layout) -> Markup:
    """As a spreadsheet shows them, with a box to tick above each column."""
    grid, places, header = layout.grid, range(layout.grid.width), layout.header

    def heading(place: int) -> Markup:
        box = tag("input", type="checkbox", value=place, checked="" if place in layout.places else None)
        return tag("th", tag("label", box, letter(place), class_="switch"), scope="col")

    def line(row: int) -> Markup:
        cells = (tag("td", _shortened(grid.cell(row, place), 40)) for place in places)
        kind = "above" if header is not None and row < header else "header" if row == header else None
        return tag("tr", tag("th", row + 1, scope="row"), *cells, class_=kind)

    above = [row for row in grid.widths if header is not None and row <= header][-FIRST_ROWS:]
    below = [row for row in grid.widths if header is None or row > header][:FIRST_ROWS]
    head = tag("thead", tag("tr", tag("th", say("dates.row"), scope="col"), *map(heading, places)))
    sheet = tag("table", head, tag("tbody", *map(line, above + below)), class_="plain", id="first-rows")
    return tag(
        "div",
        hint(say("dates.guess" if layout.places else "dates.no_guess")),
        scrolling(sheet, say("dates.first_rows")),
    )


def preview(job: FileJob) -> Markup:
    """Refused cells come first, then those with a warning. Blank ones are left out."""
    counts = summary.counts(job)
    filled = (
        (row, place, job.cells[row][index], result)
        for index, (place, column) in enumerate(job.columns.items())
        for row, result in zip(job.rows, column.results, strict=True)
        if summary.outcome(result) != "blank"
    )
    first = heapq.nsmallest(PREVIEW_ROWS, filled, key=lambda cell: (cell[3].iso is not None, not cell[3].warnings))
    rows = [
        [
            f"{letter(place)}{row + 1}",
            _shortened(text, 80),
            result.iso or "",
            say(f"status.{result.status}"),
            joined(" ", *remarks(result)),
        ]
        for row, place, text, result in first
    ]
    headings = [say(f"dates.{key}") for key in ("cell", "text", "iso", "status", "remarks")]
    caption = say("dates.preview", shown=len(rows), count=job.size - dict(counts).get("blank", 0))
    totals = [say("dates.count", status=say(f"status.{outcome}"), count=count) for outcome, count in counts]
    said = (
        notice(joined(" · ", *totals) if totals else say("dates.no_rows")),
        *(tag("p", each) for each in summary.findings(job)),
    )
    download = tag("a", say("dates.download"), id="download", class_="button primary")  # static/dates.js aims it
    return tag("div", *said, download, hint(caption), table(headings, rows, caption))
