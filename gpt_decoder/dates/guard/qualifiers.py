"""The words that negate, bound, divide or doubt, against the marks of the transcript. Each must explain the other."""

from collections.abc import Iterator
from itertools import pairwise

from ..lexicon import cues
from ..lexicon.cues import Kind
from .written import CLAUSE_ENDS, TRANSPARENT, Date, Text

BOUNDS = {Kind.BEFORE: "end", Kind.UNTIL: "end", Kind.AFTER: "start", Kind.SINCE: "start"}
OPPOSITE = {"start": "end", "end": "start"}
MARKS = {Kind.ABOUT: "~", Kind.DOUBT: "?"}
PARTS = (Kind.EDGE, Kind.FRACTION)
CHECKED = frozenset(
    (*BOUNDS, *MARKS, *PARTS, Kind.TERM, Kind.DECADE, Kind.CENTURY, Kind.RELATIVE, Kind.NAMED_DAY, Kind.BETWEEN)
)
NEGATION_REACH = 4  # tokens from "pas" to "avant"


class Qualifiers:
    def __init__(self, text: Text, dates: list[Date]) -> None:
        self.text, self.dates = text, dates
        self.first, self.last = text.edges
        self.is_one_day = len(dates) == 1 and dates[0].is_day and not dates[0].role
        self.notes: list[str] = []  # warnings for the result
        self.explained: set[tuple[int, str]] = set()  # each date's marks and bounds that a word accounts for
        self.negations: set[int] = set()  # the tokens of negation that a bound accounts for

    def dropped(self) -> Iterator[int]:
        """The words that the transcript should have used, and did not."""
        for index, token in enumerate(self.text.tokens):
            if token.kind in CHECKED and not self._is_bracket(index):
                number = self._date_of(index)
                if not (self._is_harmless_apart(index) if number is None else self._fits(index, number)):
                    yield index
        for index, token in enumerate(self.text.tokens):
            if token.kind in (Kind.NOT, Kind.OR, Kind.OTHER_ERA) and self._changes_the_date(index):
                yield index
        yield from self._glued_signs()
        yield from self._open_ends()
        yield from self._years_among_decades()

    def is_invented(self) -> bool:
        """Return True if the transcript has a mark or an open end that no word accounts for."""
        return any(
            (number, needed) not in self.explained
            for number, date in enumerate(self.dates)
            for needed in (*date.doubts, *[date.role] * date.is_open)
        )

    # Which date a word speaks of.

    def _is_bracket(self, index: int) -> bool:
        other = {"<": ">", ">": "<"}.get(self.text.word(index))
        return bool(other) and any(token.text == other for token in self.text.tokens)

    def _ends_its_clause(self, index: int) -> bool:
        text, token = self.text, self.text.tokens[index]
        if token.text in ("?", "~"):
            return text.word(index - 1) not in ("-", ",") and text.word(index + 1) != "c"
        before, after = (text.beyond(index, step, [token.kind]) for step in (-1, 1))
        next_word = text.word(after + (text.word(after) == "."))
        if (
            next_word in ("", ")", "]", *CLAUSE_ENDS)
            or token.text in cues.TRAILING
            or text.word(before) in cues.OR_WORDS
        ):
            return True
        follows_its_date = text.kind(before) is Kind.USED or token.text == "later"
        return follows_its_date and next_word in ("-", "(", *cues.AND_WORDS) and token.kind is not Kind.EDGE

    def _date_of(self, index: int) -> int | None:
        """The date that the word leads to, or else the one whose clause it ends."""
        text = self.text
        before, after = text.neighbour(index, -1), text.neighbour(index, 1)
        follows = text.kind(before) is Kind.USED
        if follows and (after == len(text.tokens) or self._ends_its_clause(index)):
            return text.tokens[before].date
        leads = text.kind(after) is Kind.USED and (not text.tokens[index].weak or text.in_one_clause(index, after))
        return text.tokens[after].date if leads else None

    # A word that touches a date.

    def _fits(self, index: int, number: int) -> bool:
        kind, date = self.text.kind(index), self.dates[number]
        if kind in BOUNDS:
            return self._bound_fits(index, number)
        if kind in MARKS:
            return self._mark_fits(index, number)
        if kind in PARTS and not date.is_day:
            self.notes.append("less_precise")
            return True
        match kind:
            case Kind.EDGE | Kind.FRACTION:  # "Date de fin" may stand beside a day, and not inside it.
                return not self.first < index < self.last
            case Kind.DECADE:
                return not (date.is_round_year and index < self.last)
            case Kind.CENTURY:
                return any(each.bare.startswith("c") or each.bare.endswith("xx") for each in self.dates)
            case Kind.BETWEEN:
                return bool(date.role) and not date.is_open
            case Kind.NAMED_DAY:
                return date.is_day
            case Kind.RELATIVE:
                return date.is_day and index == self.last + 1  # "le 3 mars 1850 suivant"
        return False

    def _is_validity(self, index: int) -> bool:
        return any(token.text.startswith(cues.VALIDITY) for token in self.text.tokens[:index])

    def _negation_of(self, index: int) -> int | None:
        text = self.text
        found = text.beyond(index, -1, (text.tokens[index].kind, Kind.FILLER, Kind.SIGN, Kind.DOUBT))
        is_near = index - found <= NEGATION_REACH and text.in_one_clause(found, index)
        return found if text.kind(found) is Kind.NOT and is_near else None

    def _bound_fits(self, index: int, number: int) -> bool:
        text, token, date = self.text, self.text.tokens[index], self.dates[number]
        if text.kind(index - 1) is Kind.EDGE and text.kind(index + 1) is Kind.EDGE:  # "mid to late"
            return True
        if token.kind in (Kind.BEFORE, Kind.AFTER) and text.word(index - 1) in cues.DURATIONS and index < self.first:
            return False  # "deux ans après"
        negation = self._negation_of(index)
        role = BOUNDS[token.kind] if negation is None else OPPOSITE[BOUNDS[token.kind]]
        if date.role == role:
            self.explained.add((number, role))
            self.negations.update([] if negation is None else [negation])
            # With no second bound, "after 1850-1860" bounds the whole range, which the notation cannot say.
            opens_a_range = token.kind is Kind.AFTER and index < self.first and not date.is_open
            return not opens_a_range or any(each.kind in BOUNDS for each in text.tokens[self.first :])
        if self.is_one_day and self._is_deadline(index, is_negated=negation is not None):
            self.negations.update(range(index))
            self.notes.append("deadline")
            return True
        return token.text in cues.OPTIONAL and index < self.last

    def _is_deadline(self, index: int, is_negated: bool) -> bool:
        """A deadline names its day: "until", "no later than", "à payer avant le", or a certificate's "not after:"."""
        text = self.text
        if is_negated:
            return text.word(index) in ("later", "oltre") or text.word(index + 1) == ":" or self._is_validity(index)
        return text.kind(index) in (Kind.UNTIL, Kind.SINCE) or self._is_validity(index)

    def _mark_fits(self, index: int, number: int) -> bool:
        text, word = self.text, self.text.word(index)
        mark = MARKS[text.tokens[index].kind]
        if mark in self.dates[number].doubts:  # A word qualifies all that follows it, or at the end the whole text.
            self.explained.update((each, mark) for each in range(0 if index > self.last else number, len(self.dates)))
            return True
        if word in ("?", "¿"):
            is_unknown_day = (
                "?" in (text.word(index - 1), text.word(index + 1)) and self.dates[number].bare.count("-") == 1
            )
            return is_unknown_day or any(token.text in cues.ASKING for token in text.tokens)
        if text.word(index + 1) == "'":  # "c'est"
            return True
        if word == "c":  # It is also short for "century".
            return index > self.first and any(date.bare.startswith("c") for date in self.dates)
        # A short word may be an initial, a verb ("est"), or the end of a time ("10 h", "4:05 EST").
        is_letter = len(word) == 1 and word.isalpha()
        opens_a_clause = text.kind(index - 1) in (None, Kind.SIGN) and text.word(index - 1) != "'" and index < self.last
        is_a_remark = text.word(index - 1) == "(" and not self.is_one_day
        return (is_letter or word in cues.OPTIONAL) and not (opens_a_clause or is_a_remark)

    # A word that touches no date, or whose kind no transcript has a mark for.

    def _is_harmless_apart(self, index: int) -> bool:
        """Return True if it is plain that the word speaks of something else than the date."""
        text, token, after = self.text, self.text.tokens[index], self.text.neighbour(index, 1)
        if token.weak or (token.kind not in BOUNDS and token.kind not in MARKS):
            return True
        is_set_apart = any(each.text in (*CLAUSE_ENDS, ":") for each in text.between(after, self.first))
        if index < self.first and text.kind(after) is Kind.WORD and is_set_apart:  # "attribué à Rodin, 1890"
            return True
        if token.kind is Kind.DOUBT:
            is_of_another_word = token.text == "?" and not text.touches(index, -1)
            return self._mark_fits(index, 0 if index < self.first else len(self.dates) - 1) or is_of_another_word
        if text.kind(after) in (Kind.HARMLESS, Kind.SPELT):  # "avant 14 h"
            return True
        if index > self.last:
            has_its_object = text.kind(after) is Kind.WORD and text.in_one_clause(index, after)  # "après un incendie"
            return has_its_object or (self.is_one_day and text.kind(text.neighbour(index, -1)) is Kind.HARMLESS)
        if self.is_one_day and token.kind in BOUNDS and self._is_validity(index):
            return True
        return index < self.first and not text.in_one_clause(index, self.first)

    def _changes_the_date(self, index: int) -> bool:
        text, kind = self.text, self.text.kind(index)
        if kind is Kind.NOT:
            return index not in self.negations and self._negates(index)
        if kind is Kind.OTHER_ERA:
            return text.touches(index, -1)
        # "1850 or later" is checked by its last word. Any other "or" after a date offers a second one.
        is_qualifier = text.kind(text.beyond(index, 1, [Kind.FILLER])) in (*BOUNDS, *MARKS)
        is_between_dates = text.touches(index, 1) and not self.dates[0].role
        return text.touches(index, -1) and (is_between_dates or not is_qualifier)

    def _negates(self, index: int) -> bool:
        """A negation matters when it touches the date, or when a bound follows it. "Lettre non signée" has neither."""
        text = self.text
        bounds = (each for each in range(index, self.last) if text.kind(each) in BOUNDS and text.touches(each, 1))
        has_bound = any(text.in_one_clause(index, bound) for bound in bounds)
        if text.word(index) == "no":  # It is also "number", and Portuguese for "in the".
            return text.kind(index + 1) in BOUNDS or (has_bound and text.kind(index + 1) is Kind.WORD)
        if text.tokens[index].weak:
            return self._date_of(index) is not None
        return has_bound or text.touches(index, 1) or text.touches(index, -1)

    def _years_among_decades(self) -> Iterator[int]:
        """In "les années 1970, 1980 et 1990", one word governs every number, so all are decades or all are years."""
        text, first = self.text, self.dates[0]
        if not (first.bare.endswith("x") and any(token.kind is Kind.DECADE for token in text.tokens[: self.first])):
            return
        for earlier, date in pairwise(self.dates):
            links = {token.text for token in text.between(earlier.anchor, date.anchor)}
            if len(date.bare) == 4 and date.bare.isdecimal() and links <= {",", *cues.AND_WORDS}:
                yield date.anchor

    # Signs.

    def _glued_signs(self) -> Iterator[int]:
        """An "s" makes a decade of a year, and "%" is our own mark for both "~" and "?"."""
        text = self.text
        for number, date in enumerate(self.dates):
            ending = date.anchor + 1 + (text.word(date.anchor + 1) == "'")
            if date.is_round_year and text.word(ending) in ("s", "er") and text.is_glued(ending):
                yield from (date.anchor, ending)
            if "%" in date.marks and "%" in text.source:
                self.explained.update(((number, "~"), (number, "?")))
        if text.word(self.last + 1) == "%" and "%" not in self.dates[-1].marks:
            yield self.last + 1

    def _open_ends(self) -> Iterator[int]:
        """A dash or two dots at the edge of a lone date leave that end open, as in "1850-" and "../1850"."""
        text, date = self.text, self.dates[0]
        is_year = date.bare.isdecimal()
        for role, edge, step in (("start", self.last, 1), ("end", self.first, -1)) * (len(self.dates) == 1):
            if text.kind(edge + step) is None:
                continue
            end = text.beyond(edge, step, TRANSPARENT - BOUNDS.keys())
            signs, is_last = "".join(token.text for token in text.between(edge, end)), text.kind(end) is None
            if date.role == role:
                if "/.." in signs or "../" in signs or (is_last and ("-" in signs or ".." in signs)):
                    self.explained.add((0, role))
                continue
            if is_year and step > 0 and is_last and signs.startswith(("+", "→", "..")):
                yield edge + step
            has_dash = text.word(edge + step) == "-" and text.is_glued(max(edge, edge + step))
            is_dangling = is_year and is_last and has_dash and not text.word(edge + 2 * step).isalpha()
            is_unknown_day = step < 0 and text.word(self.first + 1) == "/"  # "../03/1957"
            if is_dangling or (("/.." if step > 0 else "../") in signs and not is_unknown_day):
                yield edge + step
