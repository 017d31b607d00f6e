"""The calendar's verdict on what the model transcribed: the order, the century, and whether the date exists."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from .periods import FIRST_YEAR, LAST_YEAR, ORDERS, Readings, Refused, range_readings, readings_of
from .transcript import INCOMPLETE, NOT_A_DATE, SEVERAL, WEEKDAYS

DEFAULT_MAX_YEAR = 2039
ONE_DAY = re.compile(r"[^-/:]+[-/][^-/:]+[-/]\d+|\d{6}")
REFUSALS = {INCOMPLETE: ("incomplete",), NOT_A_DATE: ("not_a_date",), SEVERAL: ("not_a_date", "several_dates")}
QUALIFIERS = {"before": "^:", "after": ":$", "approximate": "[~%]", "uncertain": "[?%]"}


@dataclass(frozen=True)
class Options:
    order: str | None = None
    max_year: int = DEFAULT_MAX_YEAR
    partial: bool = False

    def __post_init__(self) -> None:
        if self.order is not None and self.order not in ORDERS:
            raise ValueError(f"order must be None or one of {ORDERS}, not {self.order!r}.")
        if not isinstance(self.max_year, int) or not FIRST_YEAR + 99 <= self.max_year <= LAST_YEAR:
            raise ValueError(
                f"max_year must be a whole number from {FIRST_YEAR + 99} to {LAST_YEAR}, not {self.max_year!r}."
            )


@dataclass(frozen=True)
class DateResult:
    status: str  # "ok", "ambiguous", "impossible", "incomplete", "not_a_date" or "unsure"
    iso: str | None = None  # only when the status is "ok"
    readings: tuple[str, ...] | list[str] = ()  # what an ambiguous text may mean, day first then month first
    warnings: tuple[str, ...] | list[str] = ()
    confidence: float = 1.0  # the model's probability for its whole transcript
    earliest: str | None = None  # the first and the last day that `iso` covers; None at an open end
    latest: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "readings", list(self.readings))
        object.__setattr__(self, "warnings", list(dict.fromkeys(self.warnings)))

    def warned(self, *warnings: str) -> "DateResult":
        return replace(self, warnings=[*self.warnings, *warnings])

    def as_json(self, partial: bool) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if partial or name not in ("earliest", "latest")}


def split_weekday(transcript: str) -> tuple[str, int | None]:
    return (transcript[:-5], WEEKDAYS.index(transcript[-5:])) if transcript.endswith(WEEKDAYS) else (transcript, None)


def judge(transcript: str, confidence: float, options: Options, doubts: tuple[str, ...] | None = None) -> DateResult:
    """`doubts`, even if empty, means that the transcript cannot be relied on. A doubtful refusal is still a refusal."""
    if transcript in REFUSALS:
        status, *reasons = REFUSALS[transcript]
        return DateResult(status, warnings=reasons, confidence=confidence)
    written, weekday = split_weekday(transcript)
    result = DateResult("unsure", warnings=doubts or (), confidence=confidence)
    if doubts is None:
        try:
            result = _verdict(written, weekday, confidence, options)
        except Refused as refusal:
            result = DateResult(refusal.status, warnings=refusal.warnings, confidence=confidence)
    if options.partial or ONE_DAY.fullmatch(written):
        return result

    hint = ["needs_partial"] if result.status in ("ok", "ambiguous") else []
    if ":" in written.strip(":") and not re.fullmatch(r"\d{4}:(0[1-9]|1[0-2])", written):  # which may be a month
        return DateResult("not_a_date", warnings=["several_dates", *hint], confidence=confidence)
    qualifiers = [name for name, mark in QUALIFIERS.items() if re.search(mark, written)]
    return DateResult("incomplete", warnings=qualifiers + hint, confidence=confidence)


def _readings(written: str, order: str | None, max_year: int) -> Readings:
    start, is_range, end = written.partition(":")
    return range_readings(start, end, order, max_year) if is_range else readings_of(written, order, max_year)


def _verdict(written: str, weekday: int | None, confidence: float, options: Options) -> DateResult:
    found = {each.iso: each for each in _readings(written, options.order, options.max_year).values()}
    if not found:
        another_order_works = options.order is not None and _readings(written, None, options.max_year)
        raise Refused("impossible", *(["order_mismatch"] if another_order_works else []))
    period, days = next(iter(found.values())), [each.earliest for each in found.values() if each.earliest]
    warnings = list(period.warnings)
    if weekday is not None and all(day.weekday() != weekday for day in days):
        warnings.append("weekday_mismatch")
    if len(found) > 1:
        return DateResult("ambiguous", None, list(found), warnings, confidence)
    earliest, latest = (day.isoformat() if day else None for day in (period.earliest, period.latest))
    return DateResult("ok", period.iso, [], warnings, confidence, earliest, latest)
