"""What joins two dates in the text, against what joins them in the transcript."""

from collections.abc import Iterator
from itertools import pairwise

from ..lexicon.cues import AND_WORDS, RANGE_WORDS, Kind
from .qualifiers import Qualifiers
from .written import Date, Text

LIST_SIGNS = frozenset(",;([)")
CENTURY_WORDS = frozenset(("sec", "ss", "cent"))


def _is_range(gap: list[str], is_between: bool, is_bare: bool) -> bool:
    if is_between and AND_WORDS.intersection(gap):
        return True
    has_link = bool(RANGE_WORDS.intersection(gap)) or "-" in gap or "/" in gap or ".." in "".join(gap)
    return has_link and ";" not in gap and not (is_bare and "," in gap)


def _is_list(gap: list[str], is_between: bool, is_bare: bool) -> bool:
    has_link = bool(AND_WORDS.intersection(gap) or LIST_SIGNS.intersection(gap))
    return has_link and not is_between and not (RANGE_WORDS - {"t"}).intersection(gap) and not (is_bare and "-" in gap)


def _in_order(text: Text, one: Date, other: Date) -> bool:
    """Each date has its own year and month. Numbers below 32 are too alike for their places to tell."""
    for name in one.fields.keys() & other.fields.keys():
        places = one.fields[name], other.fields[name]
        if places[0] > places[1] and not any(
            text.word(each).isdecimal() and len(text.word(each)) < 3 for each in places
        ):
            return False
    return True


def wrong_links(text: Text, dates: list[Date], qualifiers: Qualifiers) -> Iterator[int]:
    for number, (one, other) in enumerate(pairwise(dates)):
        first, last = sorted((one.anchor, other.anchor))
        free = [index for index in range(first + 1, last) if text.kind(index) is not Kind.USED]
        strangers = [
            index
            for index in free
            if text.kind(index) in (Kind.WORD, Kind.THAT_IS)
            and text.word(index) not in CENTURY_WORDS
            and text.word(index).isascii()
        ]
        gap, is_bare = [text.word(index) for index in free], one.bare.isdecimal() and other.bare.isdecimal()
        before = text.tokens[dates[number - 1].anchor if number else 0 : first]
        is_between = any(token.kind is Kind.BETWEEN for token in before)
        is_one_range = (one.role, other.role) == ("start", "end") and not one.is_open
        if is_one_range and {(number, "start"), (number + 1, "end")} <= qualifiers.explained:
            yield from strangers
        elif (
            strangers
            or not _in_order(text, one, other)
            or not (_is_range if is_one_range else _is_list)(gap, is_between, is_bare)
        ):
            yield from strangers or free or (first, last)
