"""The calendar's verdict on what the model transcribed: the order, the century, and whether the day exists."""

import datetime
import re
from dataclasses import dataclass, replace

from .transcript import INCOMPLETE, NOT_A_DATE, SEVERAL, WEEKDAYS

ORDERS = ("DMY", "MDY", "YMD")
FIRST_YEAR, LAST_YEAR = 1000, 2199
DEFAULT_MAX_YEAR = 2039

FIXED_FIELDS = re.compile(r"(?:'(\d\d)|(\d{4}))-(\d\d)-(\d\d)")
IN_TEXT_ORDER = re.compile(r"(\d\d)/(m?)(\d\d)/(\d\d|\d{4})")
MONTH_OR_YEAR = re.compile(r"\d{4}(-\d\d)?")  # as a workbook may hold them


@dataclass(frozen=True)
class DateResult:
    status: str  # "ok", "ambiguous", "impossible", "incomplete", "not_a_date" or "unsure"
    iso: str | None = None  # only when the status is "ok"
    readings: tuple[str, ...] | list[str] = ()  # what an ambiguous text may mean, day first then month first
    warnings: tuple[str, ...] | list[str] = ()
    confidence: float = 1.0  # the model's probability for its whole transcript

    def __post_init__(self) -> None:
        object.__setattr__(self, "readings", list(self.readings))
        object.__setattr__(self, "warnings", list(self.warnings))

    def warned(self, *warnings: str) -> "DateResult":
        return replace(self, warnings=list(dict.fromkeys([*self.warnings, *warnings])))


@dataclass(frozen=True)
class Options:
    order: str | None = None
    max_year: int = DEFAULT_MAX_YEAR

    def __post_init__(self) -> None:
        if self.order is not None and self.order not in ORDERS:
            raise ValueError(f"order must be None or one of {ORDERS}, not {self.order!r}.")
        if not isinstance(self.max_year, int) or not FIRST_YEAR + 99 <= self.max_year <= LAST_YEAR:
            raise ValueError(
                f"max_year must be a whole number from {FIRST_YEAR + 99} to {LAST_YEAR}, not {self.max_year!r}."
            )


def judge(transcript: str, confidence: float, options: Options, doubts: tuple[str, ...] | None = None) -> DateResult:
    """`doubts`, even if empty, means that the transcript cannot be relied on. A doubtful refusal is still a refusal."""
    order, max_year = options.order, options.max_year
    refusals = {
        INCOMPLETE: ("incomplete", ()),
        NOT_A_DATE: ("not_a_date", ()),
        SEVERAL: ("not_a_date", ("several_dates",)),
    }
    if transcript in refusals:
        status, reasons = refusals[transcript]
        return DateResult(status, warnings=reasons, confidence=confidence)
    written, weekday = split_weekday(transcript)
    if MONTH_OR_YEAR.fullmatch(written):
        return DateResult("incomplete", confidence=confidence)
    fields = _fields(written, order)
    if doubts is not None or not fields:
        return DateResult("unsure", warnings=doubts or (), confidence=confidence)

    year = next(iter(fields.values()))[0]
    if len(year) == 4 and not FIRST_YEAR <= int(year) <= LAST_YEAR:
        return DateResult("impossible", warnings=["year_out_of_range"], confidence=confidence)
    dates = list(dict.fromkeys(_existing(fields, max_year).values()))
    if not dates:
        another_order_works = order is not None and _existing(_fields(written, None), max_year)
        return DateResult(
            "impossible", warnings=["order_mismatch"] if another_order_works else [], confidence=confidence
        )
    warnings = ["century_assumed"] if len(year) == 2 else []
    if weekday is not None and all(date.weekday() != weekday for date in dates):
        warnings.append("weekday_mismatch")
    if len(dates) > 1:
        return DateResult("ambiguous", None, [date.isoformat() for date in dates], warnings, confidence)
    return DateResult("ok", dates[0].isoformat(), [], warnings, confidence)


def possible_orders(transcript: str, max_year: int) -> dict[str, str]:
    """For three numbers in the text's own order, the date that each order makes of them, if any."""
    written = split_weekday(transcript)[0]
    if not (match := IN_TEXT_ORDER.fullmatch(written)):
        return {}
    orders = ORDERS if len(match[4]) == 2 else ORDERS[:2]
    return {order: day.isoformat() for order in orders for day in _existing(_fields(written, order), max_year).values()}


def split_weekday(transcript: str) -> tuple[str, int | None]:
    return (transcript[:-5], WEEKDAYS.index(transcript[-5:])) if transcript.endswith(WEEKDAYS) else (transcript, None)


def _fields(written: str, order: str | None) -> dict[str | None, tuple[str, str, str]]:
    """Year, month and day, under each order that could apply; under None when the text itself fixes them."""
    if match := FIXED_FIELDS.fullmatch(written):
        return {None: (match[1] or match[2], match[3], match[4])}
    if not (match := IN_TEXT_ORDER.fullmatch(written)):
        return {}
    first, month_is_named, second, last = match.groups()
    if order == "YMD" and len(last) == 2:
        return {"YMD": (first, second, last)}
    if month_is_named:
        return {None: (last, second, first)}
    both: dict[str | None, tuple[str, str, str]] = {"DMY": (last, second, first), "MDY": (last, first, second)}
    return {order: both[order]} if order in both else both


def _existing(fields: dict[str | None, tuple[str, str, str]], max_year: int) -> dict[str | None, datetime.date]:
    dates = {}
    for order, (year, month, day) in fields.items():
        full_year = int(year) if len(year) == 4 else max_year - (max_year - int(year)) % 100
        try:
            if FIRST_YEAR <= full_year <= LAST_YEAR:
                dates[order] = datetime.date(full_year, int(month), int(day))
        except ValueError:
            continue
    return dates
