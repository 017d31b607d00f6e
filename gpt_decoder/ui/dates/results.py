"""A translated date, and a translated column, as the page shows them."""

import heapq
from collections import Counter

from ...dates.files import ColumnJob
from ...dates.judge import DateResult
from ...display.language import Words, joined, percent, say
from ...display.markup import Markup, hint, notice, table, tag

PREVIEW_ROWS = 50


def remarks(result: DateResult) -> list[Words]:
    readings = [say("dates.readings", first=result.readings[0], second=result.readings[1])] if result.readings else []
    return readings + [say(f"warning.{code}") for code in result.warnings]


def verdict(result: DateResult) -> Markup:
    return tag(
        "div",
        tag("p", result.iso or say(f"status.{result.status}"), class_="headline"),
        tag("p", say(f"status.{result.status}_help")),
        *(tag("p", remark) for remark in remarks(result)),
        hint(say("dates.confidence", share=percent(result.confidence, 1))),
        class_=f"verdict {'accepted' if result.iso else 'refused'}",
    )


def preview(job: ColumnJob) -> Markup:
    """Refused rows come first, then those with a warning."""
    counts = Counter(result.status for result in job.results.values())
    summary = [
        say("dates.count", status=say(f"status.{status}"), count=count) for status, count in counts.most_common()
    ]
    first = heapq.nsmallest(
        PREVIEW_ROWS, job.results.items(), key=lambda item: (item[1].iso is not None, not item[1].warnings)
    )
    rows = []
    for row, result in first:
        text = "" if job.cells[row] is None else str(job.cells[row])
        rows.append(
            [
                row + 1,
                text[:80] + "…" * (len(text) > 80),
                result.iso or "",
                say(f"status.{result.status}"),
                joined(" ", *remarks(result)),
            ]
        )
    headings = [say(f"dates.{key}") for key in ("row", "text", "iso", "status", "remarks")]
    caption = say("dates.preview", shown=len(rows), count=len(job.results))
    totals = notice(joined(" · ", *summary) if summary else say("dates.no_rows"))
    download = tag("a", say("dates.download"), id="download", class_="button primary")  # static/dates.js aims it
    return tag("div", totals, download, hint(caption), table(headings, rows, caption))
