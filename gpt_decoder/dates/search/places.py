"""The places of a text that are worth reading: each date with its qualifiers, and no count, price or address."""

import re
from collections.abc import Iterator

from ..guard.leftovers import label_before
from ..guard.written import Text
from ..lexicon.prose import BEFORE_EARLY_YEARS, TIME_WORDS
from .other_numbers import is_no_year, names_a_street
from .qualified import first_with_qualifiers, last_with_afterthought
from .shapes import DATE, letters_of, with_dates_in_digits

PARAGRAPH = re.compile(r"\S(?:[^\n\f]|\n(?![ \t\r]*\n))*")
BARE_NUMBERS = re.compile(r"[bf]*(?P<numbers>[Yy](?:[-t&]f*[Yyd])?)")


def _places_in_paragraph(source: str) -> Iterator[tuple[int, int]]:
    text = Text(source)
    text.tokens = with_dates_in_digits(source, text.tokens)
    letters, position = letters_of(source, text.tokens), 0
    while match := DATE.search(letters, position):
        floor, first, position = position, match.start(), match.end()
        if match["link"] == "t" and text.word(first - 1) in TIME_WORDS:  # "en 1803 à 1850 personnes" is no range.
            position = match.end("first")
        bare = BARE_NUMBERS.fullmatch(letters, first, position)
        is_reference = letters[first] == "N" and (
            label_before(text, first, True) or text.word(first - 1) in ("v", "version")
        )
        if (
            is_reference
            or names_a_street(text, first)
            or (bare and is_no_year(text, bare.start("numbers"), position - 1))
        ):
            continue
        start, last = first_with_qualifiers(text, first, floor), last_with_afterthought(text, position - 1)
        if start == first > floor and letters[first] == "y" and text.word(first - 1) in BEFORE_EARLY_YEARS:
            start -= 1  # Three digits are a year only with the word before them.
        position = last + 1
        yield text.tokens[start].start, text.tokens[last].end


def places(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each piece of text that may be a date. The time is linear in the text's length."""
    for paragraph in PARAGRAPH.finditer(text):
        for start, end in _places_in_paragraph(paragraph[0]):
            yield paragraph.start() + start, paragraph.start() + end
