"""What the rows of a column say about each other: the order of their numbers, and whether a number is a date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

from .judge import DateResult, Options, split_weekday
from .periods import IN_TEXT_ORDER, ORDERS, SIX_DIGITS, readings_of
from .reading import Reading

MANY_ROWS = 10  # when one row settles the order of so many, it may well be a typo
EXCEL_EPOCH, SERIAL = date(1899, 12, 30), re.compile(r"\s*([1-9]\d{4})([.,]\d+)?\s*")
SERIAL_REACH_YEARS, SERIALS_FOR_A_DATE = 25, 10


@dataclass
class Column:
    results: list[DateResult]
    proofs: dict[str, list[int]] = field(default_factory=dict)  # by order, the rows that are a date in no other
    settled: dict[str, int] = field(default_factory=dict)  # by order, how many other rows were read in it for that

    def settle(self, order: str, results: dict[int, DateResult]) -> None:
        changed = {row: each for row, each in results.items() if each != self.results[row]}
        self.settled[order] = len(changed.keys() - set(self.proofs[order]))
        doubtful = len(self.proofs[order]) == 1 and self.settled[order] >= MANY_ROWS
        warnings = ["year_first"] * (order == "YMD") + ["order_from_one_row"] * doubtful
        for row, result in changed.items():
            self.results[row] = result.warned(*warnings)


def _possible_orders(reading: Reading, max_year: int) -> dict[str, str] | None:
    """For three numbers in the text's own order, the date that each order makes of them. None for any other text."""
    written = split_weekday(reading.transcript)[0]
    if reading.doubts is not None or not (IN_TEXT_ORDER.fullmatch(written) or SIX_DIGITS.fullmatch(written)):
        return None
    year_is_last = written[-4:].isdigit() and "/" in written
    if year_is_last and reading.judged(Options(None, max_year)).status == "impossible":
        return {}
    return {
        order: period.iso
        for order in (ORDERS[:2] if year_is_last else ORDERS)
        for period in readings_of(written, order, max_year).values()
    }


def _year_may_lead(reading: Reading) -> bool:
    return not re.search(r"/\d{4}", reading.transcript)


def _find_year_first(
    column: Column, readings: Sequence[Reading], possible: dict[int, dict[str, str]], options: Options
) -> bool:
    short = {row: orders for row, orders in possible.items() if _year_may_lead(readings[row])}
    proofs = [row for row, orders in short.items() if list(orders) == ["YMD"]]
    if proofs and all("YMD" in orders for orders in short.values()):
        column.proofs["YMD"] = proofs
        column.settle("YMD", {row: readings[row].judged(replace(options, order="YMD")) for row in short})
        return True
    if len(proofs) > 1:  # other rows prove the opposite, and this is more than a typo
        column.proofs["YMD"] = proofs
        for row, orders in short.items():
            if "YMD" in orders and len(dates := list(dict.fromkeys(orders.values()))) > 1:
                result = column.results[row]
                column.results[row] = DateResult(
                    "ambiguous", None, dates, [*result.warnings, "mixed_orders"], result.confidence
                )
    return False


def _find_day_or_month_first(
    column: Column, readings: Sequence[Reading], possible: dict[int, dict[str, str]], options: Options
) -> None:
    for row, orders in possible.items():
        if column.results[row].iso and ("DMY" in orders) != ("MDY" in orders):
            column.proofs.setdefault("DMY" if "DMY" in orders else "MDY", []).append(row)
    proven = [order for order in ORDERS[:2] if order in column.proofs]
    open_rows = [
        row
        for row, result in enumerate(column.results)
        if result.status == "ambiguous" and "mixed_orders" not in result.warnings
    ]
    if len(proven) == 1:
        # Six digits may be year first whatever the rows with separators do, so only their own kind settles them.
        compact = any(SIX_DIGITS.match(readings[row].transcript) for row in column.proofs[proven[0]])
        rows = [row for row in open_rows if compact or not SIX_DIGITS.match(readings[row].transcript)]
        column.settle(proven[0], {row: readings[row].judged(replace(options, order=proven[0])) for row in rows})
    elif proven:
        for row in open_rows:
            column.results[row] = column.results[row].warned("mixed_orders")


def _read_serials(column: Column, texts: Sequence[str], epoch: date) -> None:
    """Excel stores a date as a count of days, which shows when a cell loses its format. So does an amount of money."""
    serials = {row: int(match[1]) for row, text in enumerate(texts) if (match := SERIAL.fullmatch(text))}
    if not serials:
        return
    years = [
        int(iso[:4]) for each in column.results for iso in (each.earliest, *each.readings[:1]) if iso and iso[0] != "."
    ]
    if len(serials) > SERIALS_FOR_A_DATE * len(years):
        return
    first, last = min(years) - SERIAL_REACH_YEARS, max(years) + SERIAL_REACH_YEARS
    for row, serial in serials.items():
        if first <= (day := epoch + timedelta(serial)).year <= last:
            column.results[row] = Reading(day.isoformat()).judged(Options()).warned("excel_serial")


def judge_column(
    texts: Sequence[str], readings: Sequence[Reading], options: Options, epoch: date = EXCEL_EPOCH
) -> Column:
    column = Column([reading.judged(options) for reading in readings])
    if options.order not in ORDERS[:2]:
        by_reading = {reading: _possible_orders(reading, options.max_year) for reading in set(readings)}
        possible = {row: orders for row, reading in enumerate(readings) if (orders := by_reading[reading])}
        if options.order == "YMD" or _find_year_first(column, readings, possible, options):
            possible = {row: orders for row, orders in possible.items() if not _year_may_lead(readings[row])}
        _find_day_or_month_first(column, readings, possible, options)
    _read_serials(column, texts, epoch)
    return column
