"""The numbers, months and seasons that a transcript leaves out. Each must be shown to be harmless."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..judge import corrected_year
from ..lexicon import harmless
from ..lexicon.cues import (
    AND_WORDS,
    ARITHMETIC,
    COPYING,
    DURATIONS,
    LATER,
    RANGE_WORDS,
    RANKS,
    THIRDS_AND_QUARTERS,
    Kind,
)
from ..lexicon.spellings import is_like_a_month
from ..lexicon.tokens import Token
from ..periods import FIRST_YEAR, LAST_YEAR
from .written import TRANSPARENT, Date, Text

DATE_PARTS = frozenset((Kind.NUMBER, Kind.ROMAN, Kind.SPELT, Kind.MONTH, Kind.SEASON))
LITTLE = frozenset((Kind.SIGN, Kind.FILLER))
RANK_NUMERALS = frozenset(("1", "2", "3", "4", "i", "ii", "iii", "iv"))
SURE_UNITS = harmless.UNITS - {"t", "°", "x", "%"}  # "25t", "1°", "185X" and "1850%" are dates.
LINKS = RANGE_WORDS | AND_WORDS | {"-", "/"}


def excuse_later_event(text: Text) -> bool:
    """Return True if the date is followed by that of a copy, as in "1943, cast 1958" and "1954, printed later"."""
    last = text.edges[1]
    openings = [index for index in range(last, len(text.tokens)) if text.word(index) in (",", ";", "(")]
    is_later = False
    for start, end in pairwise([*openings, len(text.tokens)]):
        clause = text.tokens[start + 1 : end]
        is_dated = any(each.kind in (Kind.NUMBER, Kind.AFTER) or each.text.startswith(LATER) for each in clause)
        if is_dated and any(each.text.startswith(COPYING) for each in clause):
            text.excuse(clause)
            is_later = True
    return is_later


def excuse_ranks(text: Text) -> None:
    """The ordinal of "2e quart" or "letztes Drittel" belongs to the name of the part."""
    for index, token in enumerate(text.tokens):
        if token.kind is Kind.FRACTION or (token.text in THIRDS_AND_QUARTERS and token.kind is not Kind.USED):
            rank = text.beyond(index, -1, LITTLE)
            is_rank = text.word(rank) in RANK_NUMERALS or text.word(rank).startswith(sum(RANKS, ()))
            if is_rank and text.kind(rank) is not Kind.USED:
                text.tokens[rank].kind, token.kind = Kind.FILLER, Kind.FRACTION


def _field_shown(token: Token) -> str:
    return "month" if token.kind is Kind.MONTH else "year" if len(token.text) > 2 else "day"


def _excuse_corrections(text: Text, dates: list[Date]) -> None:
    """In "1923 [i.e. 1924]", a field before the bracket is harmless if the transcript takes that field from inside."""
    for index, token in enumerate(text.tokens):
        is_set_off = text.word(index - 1) in ("[", "(", ",", "sic", "!")
        if token.kind is Kind.THAT_IS and (is_set_off or not token.weak) and text.touches(index, 1):
            replaced = {name for date in dates for name, place in date.fields.items() if place > index}
            start = text.beyond(index, -1, DATE_PARTS | TRANSPARENT) + 1
            for each in text.tokens[start:index]:
                if each.kind in DATE_PARTS and _field_shown(each) in replaced:
                    each.kind = Kind.FILLER  # A "vers" before it then touches the corrected date.


def _excuse_patterns(text: Text, dates: list[Date]) -> None:
    unused, is_day = text.unused(), all(date.is_day for date in dates)
    sure = (harmless.TIME, harmless.CODE, harmless.FOOTNOTE)
    for pattern in (*sure, *[harmless.TIME_OF_A_DAY] * is_day):
        for match in pattern.finditer(unused):
            inside = [
                i for i, token in enumerate(text.tokens) if match.start() < token.end and token.start < match.end()
            ]
            if inside and not _may_be_a_date(text, pattern, match[0], inside):
                text.excuse(text.tokens[index] for index in inside)


def _may_be_a_date(text: Text, pattern: re.Pattern[str], found: str, inside: list[int]) -> bool:
    """Return True if what the pattern found, in the tokens `inside`, could as well be a second date."""
    if pattern is harmless.CODE:
        is_compact = len(text.word(text.edges[0])) == 8
        return is_compact and bool(harmless.COMPACT_DAY.fullmatch(found))
    if pattern is harmless.FOOTNOTE:
        year = text.word(inside[0] - 1)
        is_corrected = len(year) == 4 and year.isdecimal() and corrected_year(int(year), found[1:-1])
        return bool(is_corrected) or inside[0] < text.edges[1]
    if pattern is harmless.TIME_OF_A_DAY:
        after = text.neighbour(inside[-1], 1)  # "10.01." is a day and a month in "10.01.-01.02.1809".
        is_inside = text.edges[0] < inside[0] < text.edges[1] and text.kind(after) is Kind.USED
        return (
            is_inside
            or text.kind(after) is Kind.MONTH
            or (text.kind(after) is Kind.USED and _is_linked(text, inside[-1], after))
        )
    return False


def _is_linked(text: Text, one: int, other: int) -> bool:
    return any(token.text in LINKS or token.kind is Kind.OR for token in text.between(one, other))


def label_before(text: Text, index: int, strictly: bool) -> bool:
    """Return True if the number follows a word such as "page" or "n°", perhaps with more digits between.

    With `strictly`, a word such as "édition" does not count, since its number may be a year.
    """
    while text.is_glued(index) and text.word(index - 1) in "-/." and text.word(index - 2).isdecimal():
        if text.kind(index - 2) is Kind.USED:
            return False
        index -= 2
    before = index - 1
    while text.word(before) in (".", "°", ":") or (text.word(before) == "o" and text.word(before - 1) == "."):
        before -= 1
    is_ending = text.is_glued(before) and text.word(before - 1)[-1:] in "0123456789'"  # as in "1950s" and "25t"
    word = text.word(before)
    is_label = (
        word in harmless.LABELS or word in harmless.CURRENCIES or (word in harmless.DATED_LABELS and not strictly)
    )
    return is_label and not is_ending


def _is_harmless_number(text: Text, index: int, is_day: bool) -> bool:
    word, next_word, after = text.word(index), text.word(index + 1), text.neighbour(index, 1)
    first, last = text.edges
    is_year = len(word) == 4 and word.isdecimal() and FIRST_YEAR <= int(word) <= LAST_YEAR
    if next_word in DURATIONS and text.word(index - 1) in ARITHMETIC:  # "+ 30 jours"
        return False
    if label_before(text, index, strictly=is_year and index > last) or next_word in SURE_UNITS:
        return True
    if text.word(index + 2) == "feira" or (index == 0 and next_word == "date"):  # "2ª feira", or a line of GEDCOM
        return True
    if next_word == "x" and text.word(index + 2).isdecimal():  # "60 x 80 cm"
        return True
    is_a_day_or_century = text.kind(after) is Kind.MONTH or text.kind(index + 1) is Kind.CENTURY
    if is_year or is_a_day_or_century or text.word(index - 1) == "an":
        return False
    if is_day and len(word) > 2 and word.isdecimal():  # It is no day, month or year.
        return True

    # A small number is harmless when it counts something, or when a word names it, as in "Apollo 11".
    is_named = text.kind(text.beyond(index, -1, [Kind.SIGN])) in (Kind.WORD, Kind.HARMLESS)
    is_counting = text.kind(text.beyond(index, 1, [Kind.SIGN])) is Kind.WORD or next_word in DURATIONS
    if index > last:
        is_attached = index == last + 2 and text.is_glued(index) and text.is_glued(index - 1)
        return (is_named or is_counting) and (is_day or not is_attached)
    if index > first:
        return False
    if text.kind(after) in (Kind.USED, Kind.NUMBER):
        return is_day and is_named and not _is_linked(text, index, after)
    # In "24 xyz 1833", the unknown word may be the month.
    return is_day or not text.touches(after, 1) or any(each.text in ",;:" for each in text.between(index, first))


def _is_harmless_word(text: Text, index: int, is_day: bool) -> bool:
    """Months and numbers in words are also names and ordinary words, so they count only when they touch the date."""
    token, before = text.tokens[index], index - 1 - (text.word(index - 1) in ("de", "del"))
    sides = [side for step in (-1, 1) if text.kind(side := text.neighbour(index, step)) is Kind.USED]
    ends_a_name = text.kind(before) is Kind.WORD and text.spelling(index)[0].isupper()  # "Rio de Janeiro"
    if not sides or (text.kind(index + 1) is Kind.WORD and text.spelling(index + 1)[0].isupper()):
        return True
    if not is_day:
        return (ends_a_name and text.word(index + 1) == ",") or text.kind(index + 1) is Kind.WORD
    if token.kind is Kind.SPELT:
        sides = [side for side in sides if side > index]
    return token.weak or ends_a_name or not any(_is_linked(text, index, side) for side in sides)


def _misspelt_months(text: Text, dates: list[Date]) -> Iterator[int]:
    for date in dates:
        for index in (text.neighbour(date.anchor, step) for step in (-1, 1) if date.bare.isdecimal()):
            is_beside = text.kind(index) is Kind.WORD and text.in_one_clause(index, date.anchor)
            if is_beside and is_like_a_month(text.word(index)):
                yield index


def dropped_parts(text: Text, dates: list[Date]) -> Iterator[int]:
    """The tokens that may be part of a date, and are neither used nor harmless."""
    yield from _misspelt_months(text, dates)
    if not any(token.kind in DATE_PARTS for token in text.tokens):
        return
    _excuse_corrections(text, dates)
    _excuse_patterns(text, dates)
    is_day = all(date.is_day for date in dates)
    # One date may be written twice, as in "14 juillet 1789 (14/07/1789)".
    repeated = {token.text.lstrip("0") for token in text.tokens if token.date is not None and len(dates) == 1}
    for index, token in enumerate(text.tokens):
        if token.kind is Kind.ROMAN:
            is_letter = (len(token.text) == 1 or token.text == "xx") and text.word(index - 1) != "an"
            if is_letter or text.kind(index - 1) is Kind.WORD:  # "Louis XIV"
                continue
        if token.kind in (Kind.NUMBER, Kind.ROMAN):
            if _is_harmless_number(text, index, is_day):
                token.kind = Kind.HARMLESS
            elif not (token.text.lstrip("0") in repeated and (is_day or len(token.text) == 4)):
                yield index
        elif token.kind in DATE_PARTS and not _is_harmless_word(text, index, is_day):
            yield index
