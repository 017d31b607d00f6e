"""What a translated file's owner should be told, in both languages."""

from collections import Counter

from ...display.language import Words, joined, say
from ..column import MANY_ROWS, SERIAL
from ..judge import DateResult
from .files import FileJob


def outcome(result: DateResult) -> str:
    """Its status, except that a blank cell is no refusal."""
    return "blank" if "empty" in result.warnings else result.status


def counts(job: FileJob) -> list[tuple[str, int]]:
    return Counter(outcome(result) for column in job.columns.values() for result in column.results).most_common()


def findings(job: FileJob) -> list[Words]:
    found = []
    for index, (place, column) in enumerate(job.columns.items()):
        said, warned = [], Counter(warning for result in column.results for warning in result.warnings)
        for order, rows in column.proofs.items():
            values = {"order": say(f"summary.{order}"), "count": len(rows), "row": job.rows[rows[0]] + 1}
            said.append(say("summary.proof" if len(rows) == 1 else "summary.proofs", **values))
            if settled := column.settled.get(order):
                said.append(say("summary.settled", count=settled))
                said += [say("summary.check_row", row=values["row"])] * (len(rows) == 1 and settled >= MANY_ROWS)
        said += [
            say(f"summary.{warning}", count=warned[warning])
            for warning in ("mixed_orders", "excel_serial", "needs_partial")
            if warned[warning]
        ]
        pairs = zip(job.cells.values(), column.results, strict=True)
        if unread := sum(not result.iso and bool(SERIAL.fullmatch(cells[index])) for cells, result in pairs):
            said.append(say("summary.unread_serials", count=unread))
        if said:
            found.append(say("summary.column", name=job.layout.name(place), text=joined(" ", *said)))
    return found + [say("summary.apostrophes", count=job.apostrophes)] * bool(job.apostrophes)
