"""Widening a date's place to the words that change its meaning. Without them, "pas avant 1850" would be 1850."""

from ..guard.qualifiers import BOUNDS
from ..guard.written import Text
from ..lexicon import prose
from ..lexicon.cues import ADVERB_ENDINGS, AND_WORDS, DURATIONS, RANGE_WORDS, THAN, Kind

SENTENCE_SIGNS = frozenset(".,;:!?()")
REACH = 10  # tokens


def _bounds_the_date(text: Text, first: int, last: int, date: int) -> bool:
    """Return True for "au plus tôt en 1850" and "plus tard que 1850", and False for "plus tard en 1850"."""
    if text.word(first) in ("au", "at", "al", "como", "in", "on") or text.word(last).endswith("ens"):
        return True
    passed = {token.text for token in text.between(last, date)}
    is_comparison_open = text.word(last) in prose.COMPARATIVES and not passed & THAN
    return not (is_comparison_open or passed & {"en", "in", "im", "em", "on"})


def _qualifies(text: Text, first: int, last: int, date: int) -> bool:
    """`first` and `last` are the tokens of a word or a phrase that stands before the date."""
    kind, word = text.kind(last), text.word(last)
    if kind is Kind.DOUBT:
        return word in prose.DOUBTING_A_DATE or word.endswith(ADVERB_ENDINGS)
    if kind in (Kind.NOT, Kind.RELATIVE):  # "pas avant", but "la veille du" and not "la saison suivante jusqu'à"
        return (text.kind(date) in BOUNDS) == (kind is Kind.NOT)
    if kind in (Kind.BEFORE, Kind.AFTER) and not _bounds_the_date(text, first, last, date):
        return False
    if len(word) == 1 and word.isalpha() and text.word(last + 1) != ".":
        return False
    has_another_sense = word in prose.NOT_ENDING_A_QUALIFIER or (first == last and word in prose.NOT_QUALIFYING)
    return kind in (*BOUNDS, Kind.ABOUT) and not has_another_sense


def _is_passed_over(text: Text, index: int) -> bool:
    word = text.word(index)
    if word == ".":  # It must end an abbreviation, and not a sentence.
        return len(text.word(index - 1)) < 5 and text.kind(index - 1) in (Kind.ABOUT, Kind.DOUBT, *BOUNDS)
    return word == "'" or (text.kind(index) is Kind.FILLER and (word == "en" or word not in AND_WORDS))


def first_with_qualifiers(text: Text, first: int, floor: int) -> int:
    """The date's first token once its qualifiers are added. The tokens before `floor` are another date's."""
    start, index, floor = first, first - 1, max(floor, first - REACH)
    while index >= floor:
        if not _is_passed_over(text, index):
            opening = max(text.beyond(index, -1, [text.tokens[index].kind]) + 1, floor)
            if not _qualifies(text, opening, index, start):
                break
            start = index = opening
        index -= 1
    if text.kind(start) not in (Kind.BEFORE, Kind.AFTER):
        return start
    if text.word(start - 1) in DURATIONS:  # "deux ans après 1850"
        return max(start - 2, floor)
    for index in range(start - 1, floor - 1, -1):  # "n'est pas bâti avant 1850"
        if text.word(index) in SENTENCE_SIGNS:
            break
        if text.kind(index) is Kind.NOT and not text.tokens[index].weak:
            return index
    return start


def _end_of_the_present(text: Text, link: int) -> int | None:
    """Return the last token of "à nos jours" or "to the present", if such an open end starts at `link`."""
    if text.word(link) in (*RANGE_WORDS, "-"):
        for index in range(link + 1, link + 5):
            if text.word(index) in prose.THE_PRESENT:
                return index
            if text.word(index) not in prose.BEFORE_THE_PRESENT:
                break
    return None


def last_with_afterthought(text: Text, last: int) -> int:
    """The date's last token once a "(?)", an "au plus tard", an "à nos jours" or an "av. J.-C." after it is added."""
    if open_end := _end_of_the_present(text, last + 1):
        return open_end
    is_bracketed = text.word(last + 1) in ("(", "[")
    start = last + 1 + is_bracketed
    kind = text.kind(start)
    if kind not in (Kind.UNTIL, Kind.AFTER, Kind.ABOUT, Kind.DOUBT, Kind.OTHER_ERA):
        return last
    end = text.beyond(start, 1, [kind])
    if is_bracketed:
        return end if text.word(end) in (")", "]") else last
    is_whole = text.word(start) in prose.AFTERTHOUGHTS and (not text.word(end) or text.word(end) in SENTENCE_SIGNS)
    return end - 1 if is_whole or kind is Kind.OTHER_ERA else last
