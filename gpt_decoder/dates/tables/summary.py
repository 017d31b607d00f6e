"""What a translated file's owner should be told, in both languages."""

from collections import Counter

from ...display.language import Words, joined, say
from ..column import MANY_ROWS, SERIAL
from ..judge import DEFAULT_MAX_YEAR, Options
from .corrections import key
from .dated_column import DatedColumn
from .earlier_run import DIFFERS
from .job import FileJob
from .wording import outcome


def counts(job: FileJob) -> list[tuple[str, int]]:
    return Counter(outcome(result) for column in job.columns.values() for result in column.results).most_common()


def order_used(options: Options, otherwise: str) -> Words:
    return say("summary.order", order=say(f"summary.{options.order}")) if options.order else say(otherwise)


def settings(options: Options) -> Words:
    """The choices that the results depend on."""
    said = [
        order_used(options, "summary.no_order"),
        say("summary.partial" if options.partial else "summary.not_partial"),
    ]
    if options.max_year != DEFAULT_MAX_YEAR:
        said.append(say("summary.max_year", year=str(options.max_year)))
    return joined(" ", *said)


def findings(job: FileJob) -> list[Words]:
    found = [settings(job.options)]
    for place, column in job.columns.items():
        if said := _about_order(column) + _about_cells(column) + _about_corrections(column):
            found.append(say("summary.column", name=job.layout.name(place), text=joined(" ", *said)))
    if job.corrections:
        texts = {key(text) for column in job.columns.values() for text in column.texts}
        if unused := [text for text in job.corrections if text not in texts]:
            found.append(say("summary.unused", count=len(unused), text=unused[0][:80]))
    if job.table.apostrophes:
        found.append(say("summary.apostrophes", count=job.table.apostrophes))
    if job.table.left_out_of_sorting:
        found.append(say("summary.left_out_of_sorting"))
    return found


def _about_order(column: DatedColumn) -> list[Words]:
    said = []
    for order, proofs in column.uncorrected.proofs.items():
        row = str(column.rows[proofs[0]] + 1)
        values = {"order": say(f"summary.{order}"), "count": len(proofs), "row": row}
        said.append(say("summary.proof" if len(proofs) == 1 else "summary.proofs", **values))
        if settled := column.uncorrected.settled.get(order):
            said.append(say("summary.settled", count=settled))
            said += [say("summary.check_row", row=row)] * (len(proofs) == 1 and settled >= MANY_ROWS)
    return said


def _about_cells(column: DatedColumn) -> list[Words]:
    warned = Counter(warning for result in column.results for warning in result.warnings)
    said = [
        say(f"summary.{warning}", count=warned[warning])
        for warning in ("mixed_orders", "excel_serial", "needs_partial")
        if warned[warning]
    ]
    pairs = zip(column.texts, column.results, strict=True)
    if unread := sum(not result.iso and bool(SERIAL.fullmatch(text)) for text, result in pairs):
        said.append(say("summary.unread_serials", count=unread))
    return said


def _about_corrections(column: DatedColumn) -> list[Words]:
    said = [say("summary.refreshed")] if column.family else []
    numbers = {"replaced": column.count_replaced(), "listed": len(column.listed), "edited": len(column.edited)}
    said += [say(f"summary.{name}", count=count) for name, count in numbers.items() if count]
    if doubtful := [index for index, result in column.edited.items() if DIFFERS in result.warnings]:
        said.append(say("summary.differs", count=len(doubtful), row=str(column.rows[doubtful[0]] + 1)))
    return said
