"""The guard's verdict on one transcript. It knows nothing of the model, so it is as safe with any checkpoint."""

import re
from collections.abc import Iterator

from ..judge import split_weekday
from ..lexicon.cues import Kind
from ..lexicon.harmless import UNITS
from ..reading import Reading
from ..spans import SAME_YEAR
from ..transcript import NOT_A_DATE
from .evidence import find_evidence
from .leftovers import dropped_parts, excuse_later_event, excuse_ranks, label_before
from .links import wrong_links
from .qualifiers import Qualifiers
from .unknown_words import unknown_words
from .written import Date, Text, dates_of

# Three digits below this are more often a year that lost its last digit, unless an era follows.
FIRST_PLAIN_YEAR = "220"
PLAIN = frozenset((Kind.USED, Kind.FILLER, Kind.SIGN))
EARLY_YEAR = re.compile(r"0\d{3}(?!\d)")
TWO_MONTHS = re.compile(r"(\d{4})-\d\d[^:,]*:\1-\d\d[^:,]*")


def _is_quantity(text: Text, dates: list[Date]) -> bool:
    """A year alone is any number, so a unit after it or a label before it shows that it is no date."""
    years = [date.anchor for date in dates if date.bare.isdecimal() and len(date.bare) < 5]
    if len(years) < len(dates):
        return False
    unit = max(years) + 1
    is_mark = text.word(unit) == "%" and "%" in dates[-1].marks
    is_elided = text.word(unit + 1) == "'"  # "En 1850 l'armée" counts no litres.
    return (text.word(unit) in UNITS and not (is_mark or is_elided)) or label_before(text, min(years), strictly=True)


def _misused_numbers(text: Text, dates: list[Date]) -> Iterator[int]:
    """The number of "an IV" is no month, and that of "p. 12, mars 1850" is no day."""
    for date in dates:
        month, day = date.fields.get("month"), date.fields.get("day")
        if month and text.word(month - 1) == "an" and date.bare[0] != "r":
            yield from (month - 1, month)
        if day and text.word(day + 1) == "," and text.kind(day - 1) is not Kind.USED and label_before(text, day, False):
            yield day


def _cut_years(text: Text, dates: list[Date]) -> list[int]:
    years = [date.fields["year"] for date in dates if EARLY_YEAR.match(date.bare)]
    cut = [index for index in years if "100" <= text.word(index) < FIRST_PLAIN_YEAR and len(text.word(index)) == 3]
    return cut if cut and not any(token.kind is Kind.ERA for token in text.tokens) else []


def _excuse_day_of_either_year(text: Text, dates: list[Date]) -> None:
    """In "1186-1187, 23 juillet", the day lies within the years, which the transcript marks as less precise."""
    if len(dates) == 2 and dates[1].bare.isdecimal() and "*" in dates[1].marks:
        rest = text.tokens[dates[1].anchor + 1 :]
        if [token.kind for token in rest] == [Kind.SIGN, Kind.NUMBER, Kind.MONTH]:
            text.excuse(rest)


def _lower_case_apr(text: Text) -> int | None:
    """The place of "apr.", which is short for "après" as well as for "April". The model cannot see capitals."""
    found = (
        index for index in range(len(text.tokens)) if text.spelling(index) == "apr" and text.word(index + 1) == "."
    )
    return next(found, None) if "apr." in text.source else None


def _as_the_text_has_it(transcript: str, text: Text, dates: list[Date]) -> str:
    """Add what the model does not write: that a year is given once for two dates, or that "apr." has two senses."""
    first = dates[0]
    if TWO_MONTHS.fullmatch(transcript) and first.fields["year"] == dates[1].fields["year"] > first.anchor:
        return SAME_YEAR + transcript[4:]
    if (apr := _lower_case_apr(text)) is not None and len(dates) == 1 and not first.is_day:
        year, is_unbounded = first.bare[:4], not first.role or text.kind(apr) is Kind.AFTER
        if first.fields["year"] == apr + 2 and year.isdecimal() and is_unbounded:
            return f"{year}-04{first.marks}|{year}{first.marks}:"
    return transcript


def _is_all_used(text: Text, dates: list[Date]) -> bool:
    """Most texts are one complete date and its little words, and need no further check."""
    is_plain_day = len(dates) == 1 and not (dates[0].marks or dates[0].role) and dates[0].is_day
    is_plain_text = all(token.kind in PLAIN and token.text not in ("an", "%", "s", "t") for token in text.tokens)
    return is_plain_day and is_plain_text and ".." not in text.source and not _cut_years(text, dates)


def check(source: str, transcript: str, confidence: float, is_confident: bool = True) -> Reading:
    """The reading of `source`. It can be relied on if the model is confident and the check passes both ways."""
    text = Text(source)
    notes = ("undated",) * any(token.kind is Kind.UNDATED for token in text.tokens)
    if transcript.startswith("["):
        return Reading(transcript, confidence, notes=notes)
    invented = ("not_in_text",) * is_confident  # A model that hesitates is reason enough.
    written, _, bracketed = split_weekday(transcript)[0].partition("!")
    dates = dates_of(written)
    if not dates or not find_evidence(text, dates) or (bracketed and f"[{bracketed}]" not in source):
        return Reading(transcript, confidence, invented)
    if is_confident and _is_all_used(text, dates):
        return Reading(transcript, confidence)
    if _is_quantity(text, dates):
        return Reading(NOT_A_DATE, confidence)

    text.excuse(token for token in text.tokens if token.text == bracketed)
    if (apr := _lower_case_apr(text)) is not None and text.kind(apr) is Kind.MONTH:
        text.tokens[apr].kind = Kind.AFTER
    _excuse_day_of_either_year(text, dates)
    excuse_ranks(text)
    notes += ("later_event",) * excuse_later_event(text)
    qualifiers = Qualifiers(text, dates)
    dropped = [*_cut_years(text, dates), *_misused_numbers(text, dates), *dropped_parts(text, dates)]
    dropped += qualifiers.dropped()
    dropped += unknown_words(text, dates)
    dropped += wrong_links(text, dates, qualifiers.explained)
    if dropped:
        return Reading(transcript, confidence, ("not_understood",), not_understood=text.quote(dropped))
    if qualifiers.is_invented() or not is_confident:
        return Reading(transcript, confidence, invented)
    return Reading(_as_the_text_has_it(transcript, text, dates), confidence, notes=(*notes, *qualifiers.notes))
