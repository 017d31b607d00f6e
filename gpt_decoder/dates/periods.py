"""The days that one date of a transcript stands for: from a single day to a century."""

import calendar
import re
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

ORDERS = ("DMY", "MDY", "YMD")
FIRST_YEAR, LAST_YEAR = 1000, 2199
FIRST_EARLY_YEAR = 100  # `partial` reads years of three digits too

FIXED_FIELDS = re.compile(r"('\d\d|\d{4})(?:=(\d{1,4}))?(?:-(\d\d)(?:-(\d\d))?)?")
IN_TEXT_ORDER = re.compile(r"(\d\d)/(m?)(\d\d)/(\d\d|\d{4})")
SIX_DIGITS = re.compile(r"(\d\d)(\d\d)(\d\d)")
REPUBLICAN = re.compile(r"r(\d\d)(?:-(\d\d)(?:-(\d\d))?)?")
PART_OF_YEAR = re.compile(r"(\d{4})(?:=(\d{1,4}))?-(s[1-4]|h[12]|q[1-4])")  # a season, a half or a quarter
MARKS = "*~?%"


class Refused(Exception):
    def __init__(self, status: str, *warnings: str) -> None:
        self.status, self.warnings = status, warnings


@dataclass(frozen=True)
class Period:
    iso: str  # ISO 8601-2
    earliest: date | None  # None at an open end
    latest: date | None
    warnings: tuple[str, ...] = ()

    @property
    def start(self) -> str:
        """A period that the notation has no name for, such as a Republican year, is an interval with two ends."""
        return self.iso.partition("/")[0]

    @property
    def end(self) -> str:
        return self.iso.rpartition("/")[2]


# Each way to read a text, by the order that gives it, or under None when the text leaves no choice.
Readings = dict[str | None, Period]


def readings_of(written: str, order: str | None, max_year: int) -> Readings:
    """Only those that the calendar has."""
    bare = written.rstrip(MARKS)
    marks = written[len(bare) :]
    found = _bare_readings(bare, order, max_year)
    if not marks:
        return found
    mark, warnings = marks.lstrip("*"), ("less_precise",) * ("*" in marks)
    if mark not in ("", "~", "?", "%"):
        raise Refused("unsure")
    return {
        key: replace(each, iso=each.iso.replace("/", f"{mark}/") + mark, warnings=each.warnings + warnings)
        for key, each in found.items()
    }


def _bare_readings(written: str, order: str | None, max_year: int) -> Readings:
    if match := FIXED_FIELDS.fullmatch(written):
        year, new_style, month, day = match.groups()
        if not new_style:
            return _existing({None: (year.lstrip("'"), month, day)}, max_year)
        if not month or int(month) > 3 or not str(int(year.lstrip("'")) + 1).endswith(new_style):
            raise Refused("not_a_date", "several_dates")
        return _existing(
            {None: (str(int(year.lstrip("'")) + 1).zfill(len(year.lstrip("'"))), month, day)}, max_year, "dual_year"
        )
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
        return _republican(*(field and int(field) for field in match.groups()))  # type: ignore[arg-type]
    if match := PART_OF_YEAR.fullmatch(written):
        return {None: _part_of_year(*match.groups())}
    if re.fullmatch(r"c\d\d", written):  # the 19th century is the years that start with 18
        return {None: _years(f"{max(int(written[1:]) - 1, 0):02}XX")}
    if re.fullmatch(r"\d{3}s", written):
        return {"decade": _years(f"{written[:3]}X"), "century": _years(f"{written[:2]}XX")}
    if re.fullmatch(r"\d\d[\dx]x", written):
        return {None: _years(written.upper())}
    raise Refused("unsure")


def _check_year(year: int) -> int:
    if not FIRST_EARLY_YEAR <= year <= LAST_YEAR:
        raise Refused("impossible", "year_out_of_range")
    return year


def _years(iso: str) -> Period:
    first, last = (_check_year(int(iso.replace("X", digit))) for digit in "09")
    return Period(iso, date(first, 1, 1), date(last, 12, 31))


def _last_day(year: int, month: int) -> date:
    return date(year, month, calendar.monthrange(year, month)[1])


def _part_of_year(digits: str, next_year: str | None, part: str) -> Period:
    """Seasons are three whole months from March, so a winter starts in its year and ends in the next."""
    year, kind, number = _check_year(int(digits)), part[0], int(part[1])
    if next_year and not (part == "s4" and str(year + 1).endswith(next_year)):
        raise Refused("not_a_date", "several_dates")
    if kind == "s":
        end = _last_day(year + 1, 2) if number == 4 else _last_day(year, 3 * number + 2)
        return Period(f"{digits}-2{number}", date(year, 3 * number, 1), end)
    length = 6 if kind == "h" else 3
    first, last = length * (number - 1) + 1, length * number
    return Period(f"{digits}-{first:02}/{digits}-{last:02}", date(year, first, 1), _last_day(year, last))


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
        latest = earliest if day else _last_day(year, int(month or 12))
        iso = "-".join(filter(None, (f"{year:04}", month, day)))
        found[order] = Period(iso, earliest, latest, warnings + ("century_assumed",) * is_short)
    return found


@cache
def _republican(year: int, month: int | None, day: int | None) -> Readings:
    from convertdate import french_republican  # it brings an astronomy library, since the year began at the equinox

    if not year or (month is not None and not 1 <= month <= 13):
        return {}
    length = 30 if (month or 13) < 13 else 5 + french_republican.leap(year)
    if day is not None and not 1 <= day <= length:
        return {}
    first = date(*french_republican.to_gregorian(year, month or 1, day or 1))
    last = date(*french_republican.to_gregorian(year, month or 13, day or length))
    return {None: Period(str(first) if day else f"{first}/{last}", first, last)}
