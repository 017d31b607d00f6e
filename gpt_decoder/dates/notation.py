"""Checking a value that is typed in our own notation, ISO 8601-2. No model is needed, since it has one spelling."""

import re

from .judge import DateResult, Options, judge

DATE = r"(?:\d{4}(?:-\d\d){0,2}|\d\d[\dX]X)[~?%]?"
MEMBER = rf"{DATE}(?:\.\.{DATE})?"
VALUE = re.compile(rf"{DATE}(?:/{DATE}|/\.\.)?|\.\./{DATE}|\{{{MEMBER}(?:,{MEMBER})+\}}", re.ASCII)


def transcript_of(iso: str) -> str:
    with_colons = re.sub(r"\.\./|/\.\.|\.\.|/", ":", iso.strip("{}").lower())
    return re.sub(r"(?<=\d{4}-)2([1-4])(?![-\d])", r"s\1", with_colons)


def read_iso(value: str) -> DateResult:
    """The calendar's verdict on a typed value. Here 1914-22 is a season and 1905-07 is a month, as in the standard."""
    value = re.sub("[‐-―−]", "-", re.sub(r", +", ",", value.strip())).upper()
    if not VALUE.fullmatch(value):
        return DateResult("not_a_date", warnings=["not_iso"])
    return judge(transcript_of(value), 1.0, Options(partial=True))
