"""The days that a whole transcript stands for: one period, a bound, a range or a list."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from .periods import Period, Readings, Refused, readings_of

SAME_YEAR = "^"  # the year of a range's start, when the text gives only that of its end
SHORT_END = re.compile(r"(\d{4})[~?%]?:(\d\d?)([~?%]?)")  # 1914-18
SET_MEMBER = re.compile(r"\d{4}(-[01]\d){0,1}(-\d\d)?[~?%]?|\d\d[\dX]X")
MONTHS_ACROSS_NEW_YEAR = 6  # a longer range that seems to run backwards is more likely a slip


def span_readings(written: str, order: str | None, max_year: int) -> Readings:
    if "|" in written:
        choices = (span_readings(each, order, max_year) for each in written.split("|"))
        return {period.iso: period for readings in choices for period in readings.values()}
    if "," in written:
        return _list_readings(written.split(","), order, max_year)
    start, is_range, end = written.partition(":")
    if not is_range:
        return readings_of(written, order, max_year)
    if start and end:
        return _range_readings(start, end, order, max_year)
    found = readings_of(start or end, order, max_year).items()
    if start:
        return {key: replace(each, iso=f"{each.start}/..", latest=None) for key, each in found}
    return {key: replace(each, iso=f"../{each.end}", earliest=None) for key, each in found}


def _together(members: Sequence[Readings]) -> dict[str | None, list[Period]]:
    """Every member is read in the same order."""
    keys = dict.fromkeys(key for member in members for key in member)
    found = {key: [period for member in members if (period := member.get(key) or member.get(None))] for key in keys}
    return {key: periods for key, periods in found.items() if len(periods) == len(members)}


def _with_its_year(start: str, end: str) -> str:
    """A range from December to January starts in the year before its end."""
    year, months_back = int(end[:4]), int(start[2:4]) - int(end[5:7])
    return f"{year - (months_back >= 12 - MONTHS_ACROSS_NEW_YEAR):04}{start[1:]}"


def _range_readings(start: str, end: str, order: str | None, max_year: int) -> Readings:
    if start.startswith(SAME_YEAR):
        start = _with_its_year(start, end)
    as_month: Readings = {}
    if short := SHORT_END.fullmatch(f"{start}:{end}"):
        year, digits, mark = short.groups()
        last_year = f"{int(year[: -len(digits)] + digits) + 100 * (digits == '00'):04}"
        end = last_year + mark
        if len(digits) == 2 and 1 <= int(digits) <= 12:
            month = readings_of(f"{year}-{digits}{mark}", order, max_year)
            if last_year <= year:
                return month
            if mark in ("", "?"):  # "c. 1905-07" is how catalogues write a range, and never a month
                as_month = {"month": month[None]}

    whole = _together([readings_of(each, order, max_year) for each in (start, end)])
    forwards = {
        key: Period(f"{first.start}/{last.end}", first.earliest, last.latest, first.warnings + last.warnings)
        for key, (first, last) in whole.items()
        if (first.earliest or date.min) <= (last.latest or date.max)
    }
    if whole and not forwards:
        raise Refused("impossible", "backwards")
    return as_month | forwards


def _is_set_member(period: Period) -> bool:
    """EDTF's sets hold dates, and runs of plain dates whose two ends are equally precise."""
    if period.start == period.end:
        return bool(SET_MEMBER.fullmatch(period.iso))
    return len(period.start) == len(period.end) and all(
        SET_MEMBER.fullmatch(end) and end[-1].isdigit() for end in (period.start, period.end)
    )


def _as_set(members: list[Period]) -> Period:
    firsts, lasts = (
        [each.earliest for each in members if each.earliest],
        [each.latest for each in members if each.latest],
    )
    if not all(map(_is_set_member, members)):
        raise Refused("not_a_date", "several_dates")
    iso = ",".join(each.iso.replace("/", "..") for each in members)
    return Period(f"{{{iso}}}", min(firsts), max(lasts), sum((each.warnings for each in members), ()))


def _list_readings(members: list[str], order: str | None, max_year: int) -> Readings:
    lists = _together([span_readings(member, order, max_year) for member in members])
    republican = [member.startswith("r") for member in members]
    if sorted(republican) != [False, True] or ":" in "".join(members):
        return {key: _as_set(periods) for key, periods in lists.items()}

    # A date in each calendar is most often one date that is given twice, as in "an IX (1801)".
    found: Readings = {}
    for key, periods in lists.items():
        old, new = periods if republican[0] else reversed(periods)
        if (old.earliest or date.min) <= (new.latest or date.max) and (new.earliest or date.min) <= (
            old.latest or date.max
        ):
            found[key] = new if new.earliest == new.latest else old
        elif old.earliest == old.latest:
            raise Refused("not_a_date", "several_dates")
        else:
            found[key] = _as_set(periods)
    return found
