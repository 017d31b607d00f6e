"""The dates of a transcript, taken apart, and the text that they are checked against."""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ..lexicon.cues import Kind
from ..lexicon.tokens import Token, plain, tokenize
from ..periods import MARKS

DAY = re.compile(r"[^-/]+[-/][^-/]+[-/]\d+|\d{6}")
CLAUSE_ENDS = frozenset(",;|")
SOLID = frozenset((Kind.USED, Kind.WORD, Kind.NUMBER, Kind.HARMLESS, Kind.MONTH, Kind.ROMAN, Kind.SPELT))
TRANSPARENT = frozenset(Kind) - SOLID  # These may stand between a word and its date without keeping them apart.


@dataclass
class Date:
    bare: str  # without its marks
    marks: str
    role: str  # "start" or "end" in a range or a bound, otherwise ""
    is_open: bool  # Its range has no other end.
    fields: dict[str, int] = field(default_factory=dict)  # the token that shows its "year", "month" and "day"

    @property
    def is_day(self) -> bool:
        return bool(DAY.fullmatch(self.bare))

    @property
    def is_round_year(self) -> bool:
        return self.bare.isdecimal() and self.bare.endswith("0")

    @property
    def doubts(self) -> str:
        """Its marks "~" and "?", for which "%" stands too."""
        return self.marks.replace("%", "~?").replace("*", "")

    @property
    def anchor(self) -> int:
        """Two dates may share a year or a month, but each has its most precise field to itself."""
        return next(self.fields[name] for name in ("day", "month", "year") if name in self.fields)


def dates_of(written: str) -> list[Date]:
    dates = []
    for member in written.split(","):
        ends = member.split(":")
        for role, end in zip(("start", "end") if len(ends) > 1 else ("",), ends, strict=False):
            if bare := end.rstrip(MARKS):
                dates.append(Date(bare, end[len(bare) :], role, "" in ends))
    return dates


class Text:
    def __init__(self, source: str) -> None:
        self.source, self.tokens = source, tokenize(source)

    @cached_property
    def edges(self) -> tuple[int, int]:
        """The first and the last token that the transcript uses. It is asked for once the evidence is found."""
        used = [index for index, token in enumerate(self.tokens) if token.kind is Kind.USED]
        return used[0], used[-1]

    def word(self, index: int) -> str:
        return self.tokens[index].text if 0 <= index < len(self.tokens) else ""

    def kind(self, index: int) -> Kind | None:
        return self.tokens[index].kind if 0 <= index < len(self.tokens) else None

    def spelling(self, index: int) -> str:
        return self.source[self.tokens[index].start : self.tokens[index].end]

    def is_glued(self, index: int) -> bool:
        """Return True if no space separates this token from the one before."""
        return 0 < index < len(self.tokens) and self.tokens[index - 1].end == self.tokens[index].start

    def beyond(self, index: int, step: int, skipped: Container[Kind]) -> int:
        """The next token in that direction that is of none of these kinds. It may be one past the text's end."""
        index += step
        while 0 <= index < len(self.tokens) and self.tokens[index].kind in skipped:
            index += step
        return index

    def neighbour(self, index: int, step: int) -> int:
        """The next number or full word in that direction."""
        return self.beyond(index, step, TRANSPARENT)

    def touches(self, index: int, step: int) -> bool:
        """Return True if only little words and signs lie between this token and the date."""
        return self.kind(self.neighbour(index, step)) is Kind.USED

    def between(self, one: int, other: int) -> list[Token]:
        return self.tokens[max(min(one, other) + 1, 0) : max(one, other)]

    def in_one_clause(self, one: int, other: int) -> bool:
        return not any(token.text in CLAUSE_ENDS for token in self.between(one, other))

    def excuse(self, tokens: Iterable[Token]) -> None:
        for token in tokens:
            if token.kind is not Kind.USED:
                token.kind = Kind.HARMLESS

    def unused(self) -> str:
        """The text with "¤" for each character that the transcript accounts for."""
        characters = list(plain(self.source))
        for token in self.tokens:
            if token.kind is Kind.USED:
                characters[token.start : token.end] = "¤" * (token.end - token.start)
        return "".join(characters)

    def quote(self, indices: Iterable[int]) -> tuple[str, ...]:
        """The tokens as they were written. Neighbours are joined, with the little words between them."""
        spans: list[list[int]] = []
        for index in sorted(set(indices)):
            if spans and all(each.kind in (Kind.SIGN, Kind.FILLER) for each in self.between(spans[-1][1], index)):
                spans[-1][1] = index
            else:
                spans.append([index, index])
        return tuple(self.source[self.tokens[first].start : self.tokens[last].end] for first, last in spans)
