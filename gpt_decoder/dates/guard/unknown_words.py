"""Words that the lexicon lacks. Most are names or subjects, but their form or their place can betray a qualifier."""

from collections.abc import Iterator

from ..lexicon import cues, harmless
from ..lexicon.cues import Kind
from .written import CLAUSE_ENDS, Date, Text

SHORTEST_ADVERB, LONGEST_ABBREVIATION = 7, 5


def _is_adverb(text: Text, index: int) -> bool:
    """As in "conceivably 1850". In "consumir preferentemente antes del", the adverb belongs to a deadline."""
    word = text.word(index)
    is_beside = text.touches(index, 1) or (text.touches(index, -1) and text.kind(text.neighbour(index, 1)) is None)
    if len(word) < SHORTEST_ADVERB or not word.endswith(cues.ADVERB_ENDINGS) or not is_beside:
        return False
    return not any(token.text.startswith(cues.VALIDITY) for token in text.tokens[:index])


def _leads_a_period(text: Text, index: int) -> bool:
    """An abbreviation, as in "mutm. 1850", or a comparison, as in "older than 1850"."""
    word, date = text.word(index), text.neighbour(index, 1)
    if text.kind(date) is not Kind.USED:
        return False
    if text.word(index + 1) in cues.THAN and all(each.kind is Kind.FILLER for each in text.between(index, date)):
        return True
    is_abbreviation = text.word(index + 1) == "." != text.word(index + 2) and 1 < len(word) <= LONGEST_ABBREVIATION
    is_alone = text.kind(index - 1) in (None, Kind.SIGN) and text.spelling(index) == word
    return is_abbreviation and is_alone and word not in harmless.EVENT_ABBREVIATIONS | harmless.LABELS


def _goes_on_from_a_period(text: Text, index: int) -> bool:
    """A common word that no comma sets off, as in "1850 et suiv.", "1850 bis heute" and "1850 (guessed)"."""
    word, last = text.word(index), text.edges[1]
    gap = text.between(last, index)
    if not text.spelling(index).islower() or text.neighbour(index, -1) != last:
        return False
    # A bound with an object of its own, as in "après un incendie", does not speak of the date.
    if any(each.text in (*CLAUSE_ENDS, ":", "_") or each.kind in (Kind.BEFORE, Kind.AFTER) for each in gap):
        return False
    is_label = word in harmless.LABELS or word in harmless.DATED_LABELS
    is_known = word in harmless.REMARKS or word.startswith(cues.COPYING) or harmless.PARTICIPLE.fullmatch(word)
    is_file_type = text.word(index - 1) == "." and text.is_glued(index)
    return not (is_known or is_file_type or (is_label and text.kind(text.neighbour(index, 1)) is Kind.HARMLESS))


def unknown_words(text: Text, dates: list[Date]) -> Iterator[int]:
    """A complete date stands in all kinds of sentences, so only an adverb is held against it."""
    is_day, (first, last) = all(date.is_day for date in dates), text.edges
    for index, token in enumerate(text.tokens):
        if token.kind is not Kind.WORD or not token.text.isascii():
            continue
        is_attached = _leads_a_period if index < first else _goes_on_from_a_period if index > last else None
        if _is_adverb(text, index) or (not is_day and is_attached and is_attached(text, index)):
            yield index
