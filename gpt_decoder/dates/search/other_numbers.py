"""Numbers that look like a date in running text, and are an address, a phone number or an amount."""

import re

from ..guard.leftovers import label_before
from ..guard.written import Text
from ..lexicon import prose
from ..lexicon.cues import DURATIONS, Kind
from ..lexicon.harmless import CURRENCIES, PARTICIPLE, UNITS

ADDRESS_REACH = 8  # tokens from a street to its postcode
MEASURES = UNITS | prose.COUNTED | DURATIONS - {"an", "j"}
DIGITS_BEFORE = re.compile(r"(?:\d[-./,:]|\b[A-Z]{1,3}-|[^\W_])\Z")  # "555-1914", "CH-1204", "A1850"
DIGITS_AFTER = re.compile(r"[-./,:]\d|[^\W_]")


def _is_capitalised(text: Text, index: int) -> bool:
    return text.kind(index) is not None and text.spelling(index)[0].isupper()


def names_a_street(text: Text, first: int) -> bool:
    """Return True for the date of "rue du 8 Mai 1945"."""
    street = first - 1
    while text.word(street) in ("du", "de", "del", "des", "of"):
        street -= 1
    street -= text.word(street) == "." and text.word(street - 1) in ("av", "bd", "str")
    is_figurative = text.word(street - 1) in prose.BEFORE_FIGURATIVE_STREETS and text.word(street) in (
        "place",
        "cours",
        "route",
    )
    starts_with_a_day = len(text.word(first)) < 3 or text.kind(first) is Kind.SPELT
    return text.word(street) in prose.STREETS and not is_figurative and (starts_with_a_day or street == first - 1)


def _is_in_an_address(text: Text, index: int) -> bool:
    """A house number comes before its street, and a postcode comes after it."""
    after = index + 1 + (text.word(index + 1) == ",")
    if text.word(after) in prose.STREETS or (
        text.word(index - 1) == "au" and text.word(text.neighbour(index, 1)) in prose.STREETS
    ):
        return True
    near = (text.word(each) for each in (*range(index - ADDRESS_REACH, index), after + 1, after + 2))
    return _is_capitalised(text, after) and any(
        word in prose.STREETS or word.endswith(("strasse", "straat")) for word in near
    )


def _is_in_a_longer_number(text: Text, first: int, last: int) -> bool:
    start, end = text.tokens[first].start, text.tokens[last].end
    return bool(DIGITS_BEFORE.search(text.source, max(start - 5, 0), start) or DIGITS_AFTER.match(text.source, end))


def _has_a_number_beside(text: Text, first: int, last: int) -> bool:
    """As in a phone number, or in "de 800 à 1200". A number on another line does not count."""
    for edge, step in ((first, -1), (last, 1)):
        is_linked = text.word(edge + step) in ("a", "to", "bis")
        other = edge + step * (1 + is_linked)
        if text.kind(other) is Kind.NUMBER:
            gap = text.source[text.tokens[min(edge, other)].end : text.tokens[max(edge, other)].start]
            if "\n" not in gap:
                return True
    return False


def _counts_the_next_word(text: Text, first: int, last: int) -> bool:
    noun = text.word(last + 1)
    if text.kind(last + 1) is not Kind.WORD or noun in prose.NOT_PLURALS or PARTICIPLE.fullmatch(noun):
        return False
    follows_a_verb = text.word(first - 1) == "und" or (
        text.kind(first - 1) is Kind.WORD and not _is_capitalised(text, first - 1)
    )
    if _is_capitalised(text, last + 1):  # German gives its nouns a capital.
        return follows_a_verb
    is_rough = text.word(last).endswith("00") or text.word(first - 1) in ("environ", "about", "around", "circa")
    return is_rough or noun.endswith(("s", "x")) or (follows_a_verb and noun.endswith(("e", "i", "en")))


def is_no_year(text: Text, first: int, last: int) -> bool:
    """`first` and `last` are the tokens of a bare number, or of a range of two."""
    before = text.word(first - 1)
    is_elided = text.word(last + 2) == "'"  # "En 1850 l'armée" counts no litres.
    is_heading = before == "#" and not text.is_glued(first)
    if (text.word(last + 1) in MEASURES and not is_elided) or before in CURRENCIES or before == "+":
        return True
    if (label_before(text, first, strictly=True) and not is_heading) or _is_in_a_longer_number(text, first, last):
        return True
    if len(text.word(first)) == 3:
        has_a_noun = text.kind(last + 1) in (Kind.WORD, Kind.NUMBER) and not _is_capitalised(text, last + 1)
        return has_a_noun or not (before in prose.BEFORE_EARLY_YEARS or text.kind(last + 1) is Kind.ERA)
    if before in prose.TIME_WORDS:
        return False
    subject = text.beyond(first, -1, [Kind.FILLER]) - (before == ":")
    return (
        text.word(subject) in prose.AMOUNTS
        or _is_in_an_address(text, first)
        or _has_a_number_beside(text, first, last)
        or _counts_the_next_word(text, first, last)
    )
