"""The days that one date of a transcript stands for: a day, a month, a year, a decade or a century."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

ORDERS = ("DMY", "MDY", "YMD")
FIRST_YEAR, LAST_YEAR = 1000, 2199

FIXED_FIELDS = re.compile(r"('\d\d|\d{4})(?:=(\d{1,4}))?(?:-(\d\d)(?:-(\d\d))?)?")
IN_TEXT_ORDER = re.compile(r"(\d\d)/(m?)(\d\d)/(\d\d|\d{4})")
SIX_DIGITS = re.compile(r"(\d\d)(\d\d)(\d\d)")
REPUBLICAN = re.compile(r"r(\d\d)-(\d\d)-(\d\d)")


class Refused(Exception):
    def __init__(self, status: str, *warnings: str) -> None:
        self.status, self.warnings = status, warnings


@dataclass(frozen=True)
class Period:
    iso: str  # ISO 8601-2
    earliest: date | None  # None at an open end
    latest: date | None
    warnings: tuple[str, ...] = ()


# Each way to read a text, by the order that gives it, or under None when the text leaves no choice.
Readings = dict[str | None, Period]


def readings_of(written: str, order: str | None, max_year: int) -> Readings:
    """Only those that the calendar has."""
    bare = written.rstrip("*~?%")
    marks = written[len(bare) :]
    found = _bare_readings(bare, order, max_year)
    if not marks:
        return found
    warnings = ("less_precise",) * ("*" in marks)
    return {
        key: replace(each, iso=each.iso + marks.lstrip("*"), warnings=each.warnings + warnings)
        for key, each in found.items()
    }


def _bare_readings(written: str, order: str | None, max_year: int) -> Readings:
    if match := FIXED_FIELDS.fullmatch(written):
        year, new_style, month, day = match.groups()
        if not new_style:
            return _existing({None: (year.lstrip("'"), month, day)}, max_year)
        if not month or int(month) > 3 or not str(int(year.lstrip("'")) + 1).endswith(new_style):
            raise Refused("not_a_date", "several_dates")
        return _existing({None: (str(int(year.lstrip("'")) + 1), month, day)}, max_year, "dual_year")
    if match := IN_TEXT_ORDER.fullmatch(written):
        first, month_is_named, second, last = match.groups()
        if order == "YMD" and len(last) == 2:
            return _existing({order: (first, second, last)}, max_year)
        if month_is_named:
            return _existing({None: (last, second, first)}, max_year)
        return _in_orders(first, second, last, (order,) if order in ORDERS[:2] else ORDERS[:2], max_year)
    if match := SIX_DIGITS.fullmatch(written):
        return _in_orders(match[1], match[2], match[3], (order,) if order else ORDERS, max_year)
    if match := REPUBLICAN.fullmatch(written):
        return _existing(_from_republican(*map(int, match.groups())), max_year)
    if re.fullmatch(r"c\d\d", written):  # the 19th century is the years that start with 18
        return {None: _years(f"{max(int(written[1:]) - 1, 0):02}XX")}
    if re.fullmatch(r"\d{3}s", written):
        return {"decade": _years(f"{written[:3]}X"), "century": _years(f"{written[:2]}XX")}
    if re.fullmatch(r"\d\d[\dx]x", written):
        return {None: _years(written.upper())}
    raise Refused("unsure")


def _check_year(year: int) -> int:
    if not FIRST_YEAR <= year <= LAST_YEAR:
        raise Refused("impossible", "year_out_of_range")
    return year


def _years(iso: str) -> Period:
    first, last = (_check_year(int(iso.replace("X", digit))) for digit in "09")
    return Period(iso, date(first, 1, 1), date(last, 12, 31))


def _in_orders(first: str, second: str, last: str, orders: tuple[str | None, ...], max_year: int) -> Readings:
    fields = {"DMY": (last, second, first), "MDY": (last, first, second), "YMD": (first, second, last)}
    return _existing({order: each for order, each in fields.items() if order in orders}, max_year)


def _existing(fields: dict[str | None, tuple[str, str, str]], max_year: int, *warnings: str) -> Readings:
    """From a year, and a month and a day if the text has them."""
    found: Readings = {}
    for order, (digits, month, day) in fields.items():
        is_short = len(digits) == 2
        year = max_year - (max_year - int(digits)) % 100 if is_short else _check_year(int(digits))
        try:
            earliest = date(year, int(month or 1), int(day or 1))
        except ValueError:
            continue
        last_month = int(month or 12)
        latest = earliest if day else date(year, last_month, calendar.monthrange(year, last_month)[1])
        iso = "-".join(filter(None, (str(year), month, day)))
        found[order] = Period(iso, earliest, latest, warnings + ("century_assumed",) * is_short)
    return found


@cache
def _from_republican(year: int, month: int, day: int) -> dict[str | None, tuple[str, str, str]]:
    from convertdate import french_republican  # it brings an astronomy library, since the year began at the equinox

    if not (year and 1 <= month <= 13 and 1 <= day <= (30 if month < 13 else 5 + french_republican.leap(year))):
        return {}
    year, month, day = french_republican.to_gregorian(year, month, day)
    return {None: (str(year), f"{month:02}", f"{day:02}")}


def range_readings(start: str, end: str, order: str | None, max_year: int) -> Readings:
    """Both ends are read in the same order. One of them may be empty."""
    if not start or not end:
        found = readings_of(start or end, order, max_year).items()
        if start:
            return {key: replace(each, iso=f"{each.iso}/..", latest=None) for key, each in found}
        return {key: replace(each, iso=f"../{each.iso}", earliest=None) for key, each in found}

    as_month: Readings = {}
    if short := re.fullmatch(r"(\d{4})[~?]?:(\d\d?)([~?]?)", f"{start}:{end}"):  # 1914-18
        year, digits, mark = short.groups()
        end = str(int(year[: -len(digits)] + digits) + 100 * (digits == "00")) + mark
        if len(digits) == 2 and (not mark or end <= start):
            as_month = _existing({"month": (year, digits, "")}, max_year)
        if as_month and end <= start:
            return readings_of(f"{year}-{digits}{mark}", order, max_year)

    starts, ends = (readings_of(each, order, max_year) for each in (start, end))
    pairs = {key: (starts.get(key) or starts.get(None), ends.get(key) or ends.get(None)) for key in starts | ends}
    whole = {key: (first, last) for key, (first, last) in pairs.items() if first and last}
    forwards = {
        key: Period(f"{first.iso}/{last.iso}", first.earliest, last.latest, first.warnings + last.warnings)
        for key, (first, last) in whole.items()
        if (first.earliest or date.min) <= (last.latest or date.max)
    }
    if whole and not forwards:
        raise Refused("impossible", "backwards")
    return as_month | forwards
