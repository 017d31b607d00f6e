"""The calendar's verdict on what the model transcribed: the order, the century, and whether the date exists."""

import re
from dataclasses import asdict, dataclass, replace
from typing import Any

from .periods import FIRST_YEAR, LAST_YEAR, ORDERS, Refused
from .spans import span_readings
from .transcript import INCOMPLETE, NOT_A_DATE, SEVERAL, WEEKDAYS

DEFAULT_MAX_YEAR = 2039
ONE_DAY = re.compile(r"[^-/:,|]+[-/][^-/:,|]+[-/]\d+|\d{6}")
MAY_BE_SEASON = re.compile(r"\d{4}[~?%]?:2[1-4][~?%]?")
CORRECTED_YEARS = 2  # two digits in brackets correct a year that is so near to them, and are otherwise a footnote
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
    not_understood: tuple[str, ...] | list[str] = ()  # the words of the text that its reading would have dropped

    def __post_init__(self) -> None:
        object.__setattr__(self, "readings", list(self.readings))
        object.__setattr__(self, "warnings", list(dict.fromkeys(self.warnings)))
        object.__setattr__(self, "not_understood", list(self.not_understood))

    def warned(self, *warnings: str) -> "DateResult":
        return replace(self, warnings=[*self.warnings, *warnings])

    def as_json(self, partial: bool) -> dict[str, Any]:
        left_out = ("earliest", "latest") * (not partial) + ("not_understood",) * (not self.not_understood)
        return {name: value for name, value in asdict(self).items() if name not in left_out}


@dataclass(frozen=True, kw_only=True)
class FoundDate(DateResult):
    """A date of a longer text, which is `text[start:end]`."""

    start: int
    end: int


def split_weekday(transcript: str) -> tuple[str, int | None]:
    return (transcript[:-5], WEEKDAYS.index(transcript[-5:])) if transcript.endswith(WEEKDAYS) else (transcript, None)


def judge(transcript: str, confidence: float, options: Options, doubts: tuple[str, ...] | None = None) -> DateResult:
    """`doubts`, even if empty, means that the transcript cannot be relied on. A doubtful refusal is still a refusal."""
    if transcript in REFUSALS:
        status, *reasons = REFUSALS[transcript]
        return DateResult(status, warnings=reasons, confidence=confidence)
    written, weekday = split_weekday(transcript)
    written = _with_corrected_year(written)
    result = DateResult("unsure", warnings=doubts or (), confidence=confidence)
    if doubts is None:
        try:
            result = _verdict(written, weekday, confidence, options)
        except Refused as refusal:
            result = DateResult(refusal.status, warnings=refusal.warnings, confidence=confidence)
    if not options.partial:
        return _only_complete(written, result)
    return result.warned("may_be_season") if doubts is None and MAY_BE_SEASON.fullmatch(written) else result


def corrected_year(year: int, digits: str) -> int | None:
    """The year that "1916[17]" stands for, or None if the brackets hold a footnote."""
    near = range(year - CORRECTED_YEARS, year + CORRECTED_YEARS + 1)
    return next((each for each in near if each != year and str(each).endswith(digits)), None)


def _with_corrected_year(written: str) -> str:
    if not (match := re.fullmatch(r"(\d{4})([-\d]*)!(\d\d)", written)):
        return written
    return f"{corrected_year(int(match[1]), match[3]) or match[1]}{match[2]}"


def _only_complete(written: str, result: DateResult) -> DateResult:
    """Without `partial`, anything but one day of a four-digit year is refused."""
    hint, confidence = ["needs_partial"] if result.status in ("ok", "ambiguous") else [], result.confidence
    is_one_day = ONE_DAY.fullmatch(written) or ("," in written and ONE_DAY.fullmatch(result.iso or ""))
    if is_one_day and (result.iso or "".join(result.readings)).startswith("0"):
        return DateResult("impossible", warnings=["year_out_of_range", *hint], confidence=confidence)
    if is_one_day:
        return result
    may_be_month = re.fullmatch(r"\d{4}:(0[1-9]|1[0-2])", written) or "|" in written
    if ("," in written or ":" in written.strip(":")) and not may_be_month:
        return DateResult("not_a_date", warnings=["several_dates", *hint], confidence=confidence)
    qualifiers = [name for name, mark in QUALIFIERS.items() if re.search(mark, written) and "|" not in written]
    return DateResult("incomplete", warnings=qualifiers + hint, confidence=confidence)


def _verdict(written: str, weekday: int | None, confidence: float, options: Options) -> DateResult:
    found = {each.iso: each for each in span_readings(written, options.order, options.max_year).values()}
    if not found:
        another_order_works = options.order is not None and span_readings(written, None, options.max_year)
        raise Refused("impossible", *(["order_mismatch"] if another_order_works else []))
    period, days = next(iter(found.values())), [each.earliest for each in found.values() if each.earliest]
    warnings = list(period.warnings)
    if weekday is not None and all(day.weekday() != weekday for day in days):
        warnings.append("weekday_mismatch")
    if len(found) > 1:
        return DateResult("ambiguous", None, list(found), warnings, confidence)
    earliest, latest = (day.isoformat() if day else None for day in (period.earliest, period.latest))
    return DateResult("ok", period.iso, [], warnings, confidence, earliest, latest)
