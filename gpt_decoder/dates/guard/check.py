"""The guard's verdict on one transcript. It knows nothing of the model, so it is as safe with any checkpoint."""

import re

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
from .written import Date, Text, dates_of

# Three digits below this are more often a year that lost its last digit, unless an era follows.
FIRST_PLAIN_YEAR = 220
PLAIN = frozenset((Kind.USED, Kind.FILLER, Kind.SIGN))
TWO_MONTHS = re.compile(r"(\d{4})-\d\d[^:,]*:\1-\d\d[^:,]*")


def _is_quantity(text: Text, dates: list[Date]) -> bool:
    """A year alone is any number, so a unit after it or a label before it shows that it is no date."""
    years = [date.anchor for date in dates if date.bare.isdecimal() and len(date.bare) < 5]
    if len(years) < len(dates):
        return False
    unit = max(years) + 1
    is_mark = text.word(unit) == "%" and "%" in dates[-1].marks
    return (text.word(unit) in UNITS and not is_mark) or label_before(text, min(years), strictly=True)


def _republican_years_as_months(text: Text, dates: list[Date]) -> list[int]:
    months = (date.fields["month"] for date in dates if "month" in date.fields and date.bare[0] != "r")
    return [each for index in months if text.word(index - 1) == "an" for each in (index - 1, index)]


def _cut_years(text: Text, dates: list[Date]) -> list[int]:
    if any(token.kind is Kind.ERA for token in text.tokens):
        return []
    early = (
        date for date in dates if re.match(r"0\d{3}(?!\d)", date.bare) and 100 <= int(date.bare[:4]) < FIRST_PLAIN_YEAR
    )
    return [date.fields["year"] for date in early if len(text.word(date.fields["year"])) < 4]


def _excuse_day_of_either_year(text: Text, dates: list[Date]) -> None:
    """In "1186-1187, 23 juillet", the day lies within the years, which the transcript marks as less precise."""
    end = dates[-1].anchor
    kinds = [token.kind for token in text.tokens[end + 1 :]]
    if (
        len(dates) == 2
        and dates[1].bare.isdecimal()
        and "*" in dates[1].marks
        and kinds == [Kind.SIGN, Kind.NUMBER, Kind.MONTH]
    ):
        text.excuse(text.tokens[end + 1 :])


def _as_the_text_has_it(transcript: str, text: Text, dates: list[Date]) -> str:
    """Add what the model cannot see or does not write: the case of a word, and a year that is given once."""
    first = dates[0]
    if TWO_MONTHS.fullmatch(transcript) and first.fields["year"] == dates[1].fields["year"] > first.anchor:
        return SAME_YEAR + transcript[4:]
    if len(dates) == 1 and re.match(r"apr\. ?\d{4}\W*$", text.source.lstrip(" ([")):  # "après", or "April"
        return f"{first.bare[:4]}-04{first.marks}|{first.bare[:4]}{first.marks}:"
    return transcript


def check(source: str, transcript: str, confidence: float, is_confident: bool = True) -> Reading:
    text = Text(source)
    notes = ["undated"] * any(token.kind is Kind.UNDATED for token in text.tokens)
    written, _, bracketed = split_weekday(transcript)[0].partition("!")
    if transcript.startswith("["):
        return Reading(transcript, confidence, notes=tuple(notes))

    dates = dates_of(written)
    if not dates or not find_evidence(text, dates) or (bracketed and f"[{bracketed}]" not in source):
        return Reading(transcript, confidence, ("not_in_text",) * is_confident)
    if _is_quantity(text, dates):
        return Reading(NOT_A_DATE, confidence)
    if bracketed:
        text.excuse(token for token in text.tokens if token.text == bracketed)
    if text.word(0) == "apr" and text.word(1) == "." and text.kind(0) is not Kind.USED:
        text.tokens[0].kind = Kind.AFTER
    _excuse_day_of_either_year(text, dates)
    excuse_ranks(text)
    if excuse_later_event(text):
        notes.append("later_event")

    dropped = [*_cut_years(text, dates), *_republican_years_as_months(text, dates), *dropped_parts(text, dates)]
    qualifiers = Qualifiers(text, dates)
    dropped += qualifiers.dropped()
    dropped += wrong_links(text, dates, qualifiers)
    if dropped:
        return Reading(transcript, confidence, ("not_understood",), not_understood=text.quote(dropped))
    if qualifiers.is_invented() or not is_confident:
        return Reading(transcript, confidence, ("not_in_text",) * is_confident)
    return Reading(_as_the_text_has_it(transcript, text, dates), confidence, notes=(*notes, *qualifiers.notes))
