"""The check against invention: each year, month and day of a transcript must stand somewhere in the text.

This reads no date. It only finds the tokens that the model can have copied, and marks them as used.
"""

import re
from collections.abc import Callable, Iterable

from ..lexicon import old_words
from ..lexicon.cues import RANKS, SEASONS, Kind
from ..lexicon.spellings import (
    NUMBER_LINKS,
    is_number_word,
    likeness,
    month_spellings,
    month_words,
    number_names,
    republican_spellings,
)
from ..periods import FIXED_FIELDS, IN_TEXT_ORDER, PART_OF_YEAR, REPUBLICAN, SIX_DIGITS
from .written import Date, Text

THOUSANDS = re.compile("mil|thous|taus|[sz]end|cent|h[ou]nd")
TERMS = {"h": (("h", "s"), ("sem", "hal")), "q": (("q", "t"), ("trim", "quart", "viertelj", "kwartaal"))}
UNKNOWN_DIGITS = re.compile(r"[-.?_*]|x+|u+")
CLOCK = re.compile(r"(?<!\d)(?<!\d[-/])(?<!\d{4}:)(?<!\d{4}:\d\d:)\d\d?(?::\d\d){1,2}(?![\d/])")
MOST_WORDS_IN_A_NUMBER = 4
LIKE_A_NUMBER, LIKE_A_MONTH, SURELY_A_MONTH = 0.75, 0.65, 0.8
MAY_BE_MISSPELT = (Kind.WORD, Kind.SPELT)
JOINTS = frozenset(["-", ",", *NUMBER_LINKS.split("|")])


class Evidence:
    """Finds the fields of one date. The dates of a transcript take their turns from the last to the first."""

    def __init__(self, text: Text, date: Date, number: int) -> None:
        self.text, self.tokens, self.date, self.number = text, text.tokens, date, number

    def _use(self, name: str, indices: Iterable[int]) -> bool:
        for index in indices:
            token = self.tokens[index]
            self.date.fields.setdefault(name, index)
            if token.kind is not Kind.USED:
                token.kind, token.date = Kind.USED, self.number
        return True

    def _take(self, name: str, matches: Callable[[str], object], may_share: bool = False) -> bool:
        """Take the free token that is nearest to the date's other fields, or else one that a later date has taken."""
        found = [index for index, token in enumerate(self.tokens) if matches(token.text)]
        if found and ":" in self.text.source:
            found = [index for index in found if not self._is_in_a_clock(index)]
        free = [index for index in found if self.tokens[index].kind is not Kind.USED]
        if not free and may_share:
            return bool(taken := [index for index in found if self.tokens[index].date != self.number]) and self._use(
                name, taken[:1]
            )
        if len(free) > 1 and self.date.fields:
            near = self.date.fields.get("month", self.date.anchor)
            free.sort(key=lambda index: -abs(index - near))
        return bool(free) and self._use(name, free[-1:])

    def _digits(self, name: str, digits: str, may_share: bool = False) -> bool:
        value = digits.lstrip("0")
        return self._take(name, lambda word: word.lstrip("0") == value and len(word) < 5, may_share)

    def _is_in_a_clock(self, index: int) -> bool:
        """Some programs write a date with colons too, as in 2021:03:14."""
        token, source = self.tokens[index], self.text.source
        return len(token.text) < 3 and any(
            match.start() <= token.start < match.end() for match in CLOCK.finditer(source)
        )

    def _within_digits(self, name: str, digits: str) -> bool:
        """A long number, such as 20210303, serves several fields."""
        found = [index for index, token in enumerate(self.tokens) if len(token.text) > 4 and digits in token.text]
        found = [index for index in found if self.date.is_day or len(self.tokens[index].text) < len("20210303")]
        used = [index for index in found if self.tokens[index].date == self.number]
        return bool(found) and self._use(name, (used or found)[:1])

    def _runs(self, longest: int) -> list[tuple[str, list[int]]]:
        """Every run of free words, joined, with its tokens. The longest runs come first."""
        runs, words = [], [i for i, token in enumerate(self.tokens) if token.kind is not Kind.SIGN]
        for start in range(len(words)):
            joined = ""
            for end in range(start, min(start + longest, len(words))):
                token = self.tokens[words[end]]
                if token.kind in (Kind.USED, Kind.NUMBER):
                    break
                joined += token.text
                runs.append((joined, words[start : end + 1]))
        near = self.date.fields.get("month", len(self.tokens))
        return sorted(runs, key=lambda run: (-len(run[1]), abs(run[1][0] - near)))

    def _words(self, name: str, number: int, may_share: bool = False) -> bool:
        names, runs = number_names(number), self._runs(MOST_WORDS_IN_A_NUMBER)
        if exact := next((indices for joined, indices in runs if joined in names), None):
            return self._use(name, exact)
        if may_share and self._take(name, names.__contains__, may_share):
            return True
        runs = [run for run in runs if self.tokens[run[1][0]].kind in MAY_BE_MISSPELT]
        score, indices = max(((likeness(joined, names), indices) for joined, indices in runs), default=(0, []))
        if score >= LIKE_A_NUMBER:
            return self._use(name, indices)
        return self._glued(name, [each for each in names if len(each) > 2])

    def _glued(self, name: str, names: Iterable[str]) -> bool:
        """Two words may have lost the space between them."""
        glued = (i for i, token in enumerate(self.tokens) if token.kind in MAY_BE_MISSPELT or token.date == self.number)
        found = [
            index
            for index in glued
            if any(each in self.tokens[index].text[:] and each != self.tokens[index].text for each in names)
        ]
        return bool(found) and self._use(name, found[:1])

    def _number(self, name: str, digits: str, may_share: bool = False) -> bool:
        return (
            self._digits(name, digits)
            or self._within_digits(name, digits)
            or (may_share and self._digits(name, digits, may_share))
            or self._words(name, int(digits), may_share)
        )

    def _exact_name(self, full: frozenset[str], short: frozenset[str]) -> bool:
        return self._take("month", lambda word: word in full or word in short)

    def _misspelt_name(self, full: frozenset[str], least: float) -> bool:
        """Another month's name is no slip: "juin" is never "juillet"."""
        kinds = (*MAY_BE_MISSPELT, Kind.USED, *[Kind.FILLER, Kind.EDGE] * (least < SURELY_A_MONTH))
        words = [token.text for token in self.tokens if token.kind in kinds and token.date != self.number]
        words = [word for word in words if not word.isdecimal() and word not in month_words()]
        score, best = max(((likeness(word, full), word) for word in words), default=(0, ""))
        return score >= least and self._take("month", best.__eq__, may_share=True)

    def _other_name(self, full: frozenset[str], short: frozenset[str]) -> bool:
        """A name that a later date has taken, that is misspelt, or that is glued to another word."""
        is_shared = self._take("month", lambda word: word in full or word in short, may_share=True)
        return is_shared or self._misspelt_name(full, LIKE_A_MONTH) or self._glued("month", full | short)

    def _spelt_year(self, digits: str) -> bool:
        """A year in words has too many spellings to check whole."""
        numeral = old_words.roman(int(digits)).lower()
        numerals = (numeral, old_words.additive(numeral.upper()).lower())
        if exact := next((indices for joined, indices in self._runs(3) if joined in numerals), None):
            return self._use("year", exact)
        for index, token in enumerate(self.tokens):
            if token.text == digits[0] and self.text.word(index + 1) + self.text.word(index + 2) == f".{digits[1:]}":
                return self._use("year", (index, index + 2))
        starts = [
            index
            for index, token in enumerate(self.tokens)
            if token.kind is not Kind.USED and (THOUSANDS.search(token.text) and token.kind in MAY_BE_MISSPELT)
        ]
        spelt = [index for index in starts if self.tokens[index].kind is Kind.SPELT]
        if starts:
            self._use("year", (spelt or starts)[-1:])
        elif not (self._glued("year", numerals) or self._words("year", int(digits[:2]))):
            return False
        for step in (-1, 1):
            index, passed = self.date.fields["year"] + step, []
            while (word := self.text.word(index)) and self.text.kind(index) is not Kind.USED:
                passed.append(index)
                if is_number_word(word) or (word == "um" and (step > 0 or self.text.word(index + 1).startswith("mil"))):
                    self._use("year", passed)
                elif word not in JOINTS:
                    break
                index += step
        return True

    def _year_month_day(self, year: str, month: str | None, day: str | None) -> bool:
        has_year = len(year) == 4 and (self._digits("year", year, may_share=True) or self._within_digits("year", year))
        names = month_spellings(int(month)) if month and 1 <= int(month) <= 12 else None
        has_month = not month or bool(
            names and (self._exact_name(*names) or self._misspelt_name(names[0], SURELY_A_MONTH))
        )
        numeral = old_words.roman(int(month or 0)).lower()
        has_month = has_month or (len(numeral) > 1 and not self.date.role and self._take("month", numeral.__eq__))
        if day and not self._number("day", day):
            return False
        if month and not has_month:
            has_month = (
                self._digits("month", month, may_share=bool(day))
                or self._within_digits("month", month)
                or (month == "04" and bool(day) and self._take("month", "av".__eq__))
                or self._take("month", numeral.__eq__, may_share=True)
                or bool(names and (self._other_name(*names) or self._words("month", int(month))))
            )
        return has_month and (has_year or (self._number("year", year) if len(year) == 2 else self._spelt_year(year)))

    def _part_of_year(self, part: str) -> bool:
        letter, number = part[0], int(part[1])
        if letter == "s":
            names = frozenset(SEASONS[number - 1].split())
            return self._exact_name(names, names) or self._other_name(names, frozenset())
        stems = RANKS[number - 1] + (RANKS[-1] if part in ("h2", "q4") else ())
        numerals, text = (str(number), old_words.roman(number).lower()), self.text
        initials, names = TERMS[letter]
        for rank, token in enumerate(self.tokens):
            if token.kind is Kind.USED or not (token.text in numerals or token.text.startswith(stems)):
                continue
            if text.word(rank - 1) in initials and text.is_glued(rank):
                return self._use("month", (rank - 1, rank))
            name = text.beyond(rank, 1, (Kind.SIGN, Kind.FILLER))
            if text.word(name).startswith(names):
                return self._use("month", range(rank, text.beyond(name, 1, [Kind.TERM])))
        return False

    def _unknown_digits(self, known: str) -> bool:
        if not self._take("year", known.__eq__):
            return False
        index, missing = self.date.fields["year"] + 1, 4 - len(known)
        while missing > 0 and UNKNOWN_DIGITS.fullmatch(self.text.word(index)):
            self._use("year", [index])
            index, missing = index + 1, missing - len(self.text.spelling(index).replace("…", ".."))
        return missing <= 0

    def _decade_or_hundreds(self, known: str) -> bool:
        if (
            len(known) == 2
            and 12 <= int(known) <= 19
            and self._take("year", old_words.ITALIAN_CENTURIES[int(known) - 12].__eq__)
        ):
            return True
        if len(known) == 2 or not self._digits("year", f"{known}0"):
            return self._unknown_digits(known)
        return any(token.kind is Kind.DECADE or token.text in ("s", "er") for token in self.tokens)

    def is_found(self) -> bool:
        bare = self.date.bare
        if match := FIXED_FIELDS.fullmatch(bare):
            year, new_style, month, day = match.groups()
            found = self._year_month_day(year.lstrip("'"), month, day)
            return found and (not new_style or self._digits("year", new_style))
        if match := IN_TEXT_ORDER.fullmatch(bare):
            first, month_is_named, second, last = match.groups()
            if month_is_named:
                return self._year_month_day(last, second, first)
            fields = {"year": last, "month": second, "day": first}
            return all(self._digits(*each) or self._within_digits(*each) for each in fields.items())
        if match := REPUBLICAN.fullmatch(bare):
            year, month, day = match.groups()
            names = republican_spellings(int(month)) if month and 1 <= int(month) <= 13 else None
            has_month = not month or bool(names and (self._exact_name(*names) or self._other_name(*names)))
            has_year = has_month and (self._republican_year(year) or self._number("year", year, may_share=True))
            return has_year and (not day or self._number("day", day))
        if match := PART_OF_YEAR.fullmatch(bare):
            year, next_year, part = match.groups()
            found = self._year_month_day(year, None, None) and self._part_of_year(part)
            return found and (not next_year or self._digits("year", next_year))
        if SIX_DIGITS.fullmatch(bare):
            return self._within_digits("day", bare)
        if re.fullmatch(r"\d\d(\d[xs]|xx)", bare):
            return self._decade_or_hundreds(bare.rstrip("xs"))
        if re.fullmatch(r"c\d\d", bare):
            for token in self.tokens:
                token.kind = Kind.CENTURY if token.text == "cent" else token.kind  # It is no number here.
            return self._number("year", bare[1:])
        return bool(re.fullmatch(r"\d\d?", bare)) and self._take("year", bare.__eq__)  # the end of 1914-18

    def _republican_year(self, digits: str) -> bool:
        """The year comes after "an", which tells it from a day with the same number."""
        names = number_names(int(digits)) | {digits, digits.lstrip("0")}
        found = [i for i, token in enumerate(self.tokens) if token.text in names and self.text.word(i - 1) == "an"]
        if found and ":" in self.text.source:
            found = [index for index in found if not self._is_in_a_clock(index)]
        free = [index for index in found if self.tokens[index].kind is not Kind.USED]
        return bool(found) and self._use("year", (free or found)[-1:])


def find_evidence(text: Text, dates: list[Date]) -> bool:
    """Return True if the text shows every field of every date."""
    return all(Evidence(text, date, number).is_found() for number, date in reversed(list(enumerate(dates))))
