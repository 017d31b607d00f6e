"""Finding the token that shows one field of a date, in digits or in words, and marking it as used."""

import re
from collections.abc import Container, Iterable

from ..lexicon.cues import Kind
from ..lexicon.spellings import likeness, month_spellings, month_words, number_names
from .written import Date, Text

# Some programs write a date with colons too, as in 2021:03:14 and 2021-03-14:08:30.
CLOCK = re.compile(r"(?<!\d)(?<!\d[-/])(?<!\d{4}:)(?<!\d{4}:\d\d:)\d\d?(?::\d\d){1,2}(?![\d/])")
MOST_WORDS_IN_A_NUMBER = 4
LIKE_A_NUMBER, LIKE_A_MONTH, SURELY_A_MONTH = 0.75, 0.65, 0.8
MAY_BE_MISSPELT = (Kind.WORD, Kind.SPELT)


class Claims:
    """Each method is given a field ("year", "month" or "day"), and returns True if it found a token for it.

    The dates of a transcript take their turns from the last to the first. With `may_share`, a date may take what a
    later one has taken, as the 3rd does with the month and the year in "du 3 au 5 juin 1987".
    """

    def __init__(self, text: Text, date: Date, number: int) -> None:
        self.text, self.tokens, self.date, self.number = text, text.tokens, date, number

    def use(self, field: str, indices: Iterable[int]) -> bool:
        for index in indices:
            token = self.tokens[index]
            self.date.fields.setdefault(field, index)
            if token.kind is not Kind.USED:
                token.kind, token.date = Kind.USED, self.number
        return True

    def word(self, field: str, spellings: Container[str], may_share: bool = False) -> bool:
        """Take the token that is nearest to the date's other fields."""
        found = [index for index, token in enumerate(self.tokens) if token.text in spellings]
        if found and ":" in self.text.source:
            found = [index for index in found if not self._is_in_a_clock(index)]
        free = [index for index in found if self.tokens[index].kind is not Kind.USED]
        if not free:
            shared = [index for index in found if may_share and self.tokens[index].date != self.number]
            return bool(shared) and self.use(field, shared[:1])
        if len(free) > 1 and self.date.fields:
            near = self.date.fields.get("month", self.date.anchor)
            free.sort(key=lambda index: -abs(index - near))
        return self.use(field, free[-1:])

    def _is_in_a_clock(self, index: int) -> bool:
        token, clocks = self.tokens[index], CLOCK.finditer(self.text.source)
        return len(token.text) < 3 and any(clock.start() <= token.start < clock.end() for clock in clocks)

    def digits(self, field: str, digits: str, may_share: bool = False) -> bool:
        value = digits.lstrip("0") or "0"
        return self.word(field, (value, value.zfill(2), digits), may_share)

    def within_digits(self, field: str, digits: str) -> bool:
        """A long number, such as 20210303, serves several fields. A date that is no day would leave some of it out."""
        lengths = range(5, 100 if self.date.is_day else 8)
        found = [
            index for index, token in enumerate(self.tokens) if len(token.text) in lengths and digits in token.text
        ]
        own = [index for index in found if self.tokens[index].date == self.number]
        return bool(found) and self.use(field, (own or found)[:1])

    def runs(self, longest: int) -> list[tuple[str, list[int]]]:
        """Every run of free words, joined, with its tokens. The longest come first, then those nearest to the month."""
        runs, words = [], [index for index, token in enumerate(self.tokens) if token.kind is not Kind.SIGN]
        for start in range(len(words)):
            joined = ""
            for end in range(start, min(start + longest, len(words))):
                token = self.tokens[words[end]]
                if token.kind is Kind.USED or token.kind is Kind.NUMBER:
                    break
                joined += token.text
                runs.append((joined, words[start : end + 1]))
        near = self.date.fields.get("month", len(self.tokens))
        return sorted(runs, key=lambda run: (-len(run[1]), abs(run[1][0] - near)))

    def spelt(self, field: str, number: int, may_share: bool = False) -> bool:
        """A number in words or in Roman numerals."""
        names, runs = number_names(number), self.runs(MOST_WORDS_IN_A_NUMBER)
        if exact := next((indices for joined, indices in runs if joined in names), None):
            return self.use(field, exact)
        if may_share and self.word(field, names, may_share):
            return True
        runs = [run for run in runs if self.tokens[run[1][0]].kind in MAY_BE_MISSPELT]
        score, indices = max(((likeness(joined, names), indices) for joined, indices in runs), default=(0, []))
        if score >= LIKE_A_NUMBER:
            return self.use(field, indices)
        return self.glued(field, [name for name in names if len(name) > 2])

    def glued(self, field: str, names: Iterable[str]) -> bool:
        """Two words may have lost the space between them."""
        for index, token in enumerate(self.tokens):
            is_free = token.kind in MAY_BE_MISSPELT or token.date == self.number
            if is_free and any(name in token.text and name != token.text for name in names):
                return self.use(field, [index])
        return False

    def any_number(self, field: str, digits: str, may_share: bool = False) -> bool:
        return (
            self.digits(field, digits, may_share)
            or self.within_digits(field, digits)
            or self.spelt(field, int(digits), may_share)
        )

    def misspelt_month(self, names: frozenset[str], least: float) -> bool:
        """A slip is nearer to its own month than to any other: "juin" is never "juillet", nor "diiembre" November."""
        kinds = (*MAY_BE_MISSPELT, Kind.USED, *[Kind.FILLER, Kind.EDGE] * (least < SURELY_A_MONTH))
        words = [token.text for token in self.tokens if token.kind in kinds and token.date != self.number]
        words = [word for word in words if not word.isdecimal() and word not in month_words()]
        score, best = max(((likeness(word, names), word) for word in words), default=(0, ""))
        if score < least or any(likeness(best, month_spellings(month)[0]) > score for month in range(1, 13)):
            return False
        return self.word("month", [best], may_share=True)

    def month_name(self, full: frozenset[str], every: frozenset[str]) -> bool:
        """Only the `full` names may be misspelt."""
        return (
            self.word("month", every, may_share=True)
            or self.misspelt_month(full, LIKE_A_MONTH)
            or self.glued("month", every)
        )
