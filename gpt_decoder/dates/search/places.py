"""The places of a text that are worth reading: each date with its qualifiers, and no count, price or address."""

import re
from collections.abc import Iterator

from ..guard.leftovers import label_before
from ..guard.written import Text
from ..lexicon import prose
from ..lexicon.cues import ADVERB_ENDINGS, DURATIONS, THAN, Kind
from ..lexicon.harmless import CURRENCIES, UNITS
from .shapes import DATE, letters_of, with_dates_in_digits

PARAGRAPH = re.compile(r"\S(?:[^\n\f]|\n(?![ \t\r]*\n))*")
ONLY_YEARS = re.compile(r"[bf]*[Yy](?:[-t&]f*[Yyd])?")
BOUNDS = (Kind.BEFORE, Kind.AFTER, Kind.UNTIL, Kind.SINCE)
SENTENCE_SIGNS = frozenset(".,;:!?()")
ADDRESS_REACH, NEGATION_REACH, MOST_QUALIFIERS = 8, 8, 10  # in tokens


class Paragraph:
    def __init__(self, source: str) -> None:
        self.text = text = Text(source)
        text.tokens = with_dates_in_digits(source, text.tokens)
        self.letters = letters_of(source, text.tokens)

    def _letter(self, index: int) -> str:
        return self.letters[index] if 0 <= index < len(self.letters) else "x"

    def _is_address(self, first: int, last: int) -> bool:
        """Streets are named after dates, and house numbers and postcodes look like years."""
        text, before = self.text, first - 1
        while text.word(before) in ("du", "de", "del", "des", "of") or (
            text.word(before) == "." and text.word(before - 1) in ("av", "bd", "str")
        ):
            before -= 1
        is_figurative = text.word(before) in ("place", "cours", "via") and text.word(before - 1) in (
            "en",
            "au",
            "sur",
            "took",
            "take",
            "takes",
        )
        if (
            text.word(before) in prose.STREETS
            and not is_figurative
            and (self._letter(first) in "dS" or before == first - 1)
        ):
            return True
        if first != last or self._letter(first) != "Y" or text.word(first - 1) in prose.TIME_WORDS:
            return False
        after = first + 1 + (text.word(first + 1) == ",")
        is_named = text.kind(after) is not None and text.spelling(after)[0].isupper()
        if text.word(after) in prose.STREETS or (
            is_named and {text.word(after + 1), text.word(after + 2)} & prose.STREETS
        ):
            return True
        earlier = (text.word(index) for index in range(first - ADDRESS_REACH, first))
        return is_named and any(word in prose.STREETS or word.endswith(("strasse", "straat")) for word in earlier)

    def _is_among_digits(self, first: int, last: int) -> bool:
        """A phone number, a decimal and a reference have more digits beside them."""
        text = self.text
        for edge, step in ((first, -1), (last, 1)):
            sign = text.word(edge + step)
            is_joined = (
                sign in "-./,:"
                and text.is_glued(max(edge, edge + step))
                and text.is_glued(max(edge + step, edge + 2 * step))
            )
            beside = edge + 2 * step if sign and (is_joined or self._letter(edge + step) in "t)") else edge + step
            is_phone = beside == edge + step and self._letter(beside) == "Y"
            if (self._letter(beside) in "dyn" or is_phone) and (
                is_joined or text.word(first - 1) not in prose.TIME_WORDS
            ):
                return (
                    "\n" not in text.source[text.tokens[min(edge, beside)].end : text.tokens[max(edge, beside)].start]
                )
        return (
            text.is_glued(first)
            and text.kind(first - 1) is Kind.WORD
            or (text.is_glued(last + 1) and text.kind(last + 1) is Kind.WORD)
        )

    def _is_amount(self, first: int, last: int) -> bool:
        """`first` and `last` are the tokens of a bare year, or of a range of them."""
        text = self.text
        before, following = text.word(first - 1), text.word(last + 1)
        is_elided = text.word(last + 2) == "'"  # "En 1850 l'armée" counts no litres.
        if (following in UNITS | DURATIONS - {"an", "j"} and not is_elided) or before in CURRENCIES | {"+"}:
            return True
        if label_before(text, first, strictly=True) or self._is_among_digits(first, last):
            return True
        is_lower_case = text.kind(last + 1) is Kind.WORD and text.spelling(last + 1).islower()
        if self._letter(last) == "y":
            is_dated = (
                before in ("en", "an", "in", "year", "jahr", "ano", "anno", "vers") or self._letter(last + 1) == "E"
            )
            return not is_dated or is_lower_case
        if before in prose.TIME_WORDS:
            return False
        if (
            self._letter(first) == "y"
            or text.word(text.beyond(first, -1, (Kind.FILLER,)) - (before == ":")) in prose.AMOUNTS
        ):
            return True
        is_plural = following.endswith(("s", "x")) and following not in prose.NOT_PLURALS
        is_rough = text.word(last).endswith("00") or text.word(first - 1) in ("environ", "about", "around", "circa")
        return is_lower_case and (is_plural or is_rough)

    def _qualifies(self, index: int, date: int) -> bool:
        text, token = self.text, self.text.tokens[index]
        passed = {text.word(each) for each in range(index + 1, date)}
        if token.kind is Kind.DOUBT:
            return token.text in prose.DOUBTING_A_DATE - {"?"} or token.text.endswith(ADVERB_ENDINGS)
        if token.kind in (Kind.BEFORE, Kind.AFTER):
            start = text.beyond(index, -1, (token.kind,)) + 1
            is_superlative = text.word(start) in ("au", "at", "al", "como", "in", "on") or token.text.endswith("ens")
            if not is_superlative and (passed & prose.TIME_WORDS - {"an", "annee", "year"} or "on" in passed):
                return False
            if not is_superlative and token.text in prose.COMPARATIVES and not passed & THAN:
                return False
        if len(token.text) == 1 and token.text.isalpha() and text.word(index + 1) != ".":
            return False
        is_cue = token.kind in (*BOUNDS, Kind.ABOUT, Kind.RELATIVE, Kind.NOT)
        is_in_a_phrase = text.kind(index - 1) is token.kind
        return is_cue and (
            is_in_a_phrase
            or not token.text.startswith(prose.NOT_QUALIFYING)
            or token.text in ("tot", "toward", "towards")
        )

    def _with_qualifiers(self, first: int, floor: int) -> int:
        """The first token of the date, with the words before it that change its meaning."""
        text, start, index = self.text, first, first - 1
        while index >= max(floor, first - MOST_QUALIFIERS):
            is_abbreviation_dot = (
                text.word(index) == "."
                and len(text.word(index - 1)) < 5
                and text.kind(index - 1) in (Kind.ABOUT, Kind.DOUBT, *BOUNDS)
            )
            if text.kind(index) is Kind.NOT and text.kind(start) not in BOUNDS:
                break
            if self._qualifies(index, start):
                start = text.beyond(index, -1, (text.tokens[index].kind,)) + 1
                index = start
            elif not (
                text.kind(index) is Kind.FILLER
                and self._letter(index) != "&"
                or text.word(index) == "'"
                or is_abbreviation_dot
            ):
                break
            index -= 1
        if text.kind(start) not in (Kind.BEFORE, Kind.AFTER):
            return max(start, floor)
        if text.word(start - 1) in DURATIONS:  # "deux ans après 1850"
            return max(start - 2, floor)
        for index in range(start - 1, max(floor, start - NEGATION_REACH) - 1, -1):  # "n'est pas bâti avant 1850"
            if text.word(index) in SENTENCE_SIGNS:
                break
            if text.kind(index) is Kind.NOT and not text.tokens[index].weak:
                return index
        return max(start, floor)

    def _with_afterthought(self, last: int) -> int:
        """The last token of the date, with a "(?)" or an "au plus tard" that follows it."""
        text = self.text
        is_bracketed = text.word(last + 1) in ("(", "[")
        start = last + 1 + is_bracketed
        kind = text.kind(start)
        if kind not in (Kind.UNTIL, Kind.AFTER, Kind.ABOUT, Kind.DOUBT, Kind.OTHER_ERA):
            return last
        end = text.beyond(start, 1, (kind, Kind.SIGN) if kind is Kind.OTHER_ERA else (kind,))
        if is_bracketed:
            return end if text.word(end) in (")", "]") else last
        is_whole = text.word(start) in ("au", "at", "environ", "circa", "al", "onwards") and text.word(end) in (
            *SENTENCE_SIGNS,
            "",
        )
        return end - 1 if is_whole or kind is Kind.OTHER_ERA else last

    def places(self) -> Iterator[tuple[int, int]]:
        text, position = self.text, 0
        while match := DATE.search(self.letters, position):
            floor, first, last = position, match.start(), match.end() - 1
            if match["link"] == "t" and text.word(first - 1) in prose.TIME_WORDS:  # "en 1803 à 1850 personnes"
                last = match.end("first") - 1
            position = last + 1
            number = first + len(match[0]) - len(match[0].lstrip("bf"))
            is_bare = ONLY_YEARS.fullmatch(self.letters, first, position)
            if self._is_address(first, last) or (is_bare and self._is_amount(number, last)):
                continue
            if (
                self._letter(first) == "N"
                and label_before(text, first, strictly=True)
                or text.word(first - 1) in ("v", "version")
            ):
                continue
            start, last = self._with_qualifiers(first, floor), self._with_afterthought(last)
            if start == first and is_bare and self._letter(first) == "y" and self._letter(last) != "E":
                start -= 1  # Three digits are a year only with the word before them.
            position = last + 1
            yield text.tokens[start].start, text.tokens[last].end


def places(text: str) -> Iterator[tuple[int, int]]:
    """The start and the end of each piece of text that may be a date. The time is linear in the text's length."""
    for paragraph in PARAGRAPH.finditer(text):
        for start, end in Paragraph(paragraph[0]).places():
            yield paragraph.start() + start, paragraph.start() + end
