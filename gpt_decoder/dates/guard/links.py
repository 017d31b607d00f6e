"""What joins two dates in the text, against what joins them in the transcript."""

from collections.abc import Iterator
from itertools import pairwise

from ..lexicon.cues import AND_WORDS, RANGE_WORDS, Kind
from .written import Date, Text

LIST_SIGNS = frozenset(",;([)")


def _is_linked_as_written(one: Date, other: Date, gap: list[str], is_between: bool) -> bool:
    # Commas and dashes also stand inside a date, so they tell a list from a range only between bare years.
    is_bare = one.bare.isdecimal() and other.bare.isdecimal()
    has_and, has_to = bool(AND_WORDS.intersection(gap)), bool((RANGE_WORDS - {"t"}).intersection(gap))
    if one.role != "start" or one.is_open:
        has_link = has_and or bool(LIST_SIGNS.intersection(gap))
        return has_link and not (is_between or has_to or (is_bare and "-" in gap))
    has_link = has_to or "-" in gap or "/" in gap or ".." in "".join(gap)
    return (is_between and has_and) or (has_link and ";" not in gap and not (is_bare and "," in gap))


def _is_in_order(text: Text, one: Date, other: Date) -> bool:
    """Each date has its own year and month. Small numbers are too alike for their places to tell."""
    for name in one.fields.keys() & other.fields.keys():
        places = one.fields[name], other.fields[name]
        is_small = any(text.word(each).isdecimal() and len(text.word(each)) < 3 for each in places)
        if places[0] > places[1] and not is_small:
            return False
    return True


def wrong_links(text: Text, dates: list[Date], explained: set[tuple[int, str]]) -> Iterator[int]:
    """The tokens between two dates that do not join them as the transcript does. See Qualifiers for `explained`."""
    for number, (one, other) in enumerate(pairwise(dates)):
        first, last = sorted((one.anchor, other.anchor))
        free = [index for index in range(first + 1, last) if text.kind(index) is not Kind.USED]
        strangers = [
            each for each in free if text.kind(each) in (Kind.WORD, Kind.THAT_IS) and text.word(each).isascii()
        ]
        before = text.tokens[dates[number - 1].anchor if number else 0 : first]
        is_between = any(token.kind is Kind.BETWEEN for token in before)
        is_two_bounds = {(number, "start"), (number + 1, "end")} <= explained
        is_linked = _is_linked_as_written(one, other, list(map(text.word, free)), is_between)
        if strangers or not (is_two_bounds or (is_linked and _is_in_order(text, one, other))):
            yield from strangers or free or (first, last)
