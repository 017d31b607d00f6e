"""A guard against invention: each year, month and day of a transcript must stand somewhere in the text.

This reads no date. It does not know which number is the day: only that a day 9 cannot come from a text with no 9 in it.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache, cached_property

from .judge import split_weekday
from .periods import FIXED_FIELDS, IN_TEXT_ORDER, REPUBLICAN, SIX_DIGITS
from .synthetic import old_words
from .synthetic.phrases import LANGUAGES
from .synthetic.words import NUMBER_LOCALES, fold, month_names, spelling

THOUSANDS = re.compile("mil|thous|taus|[sz]end|cent|h[ou]nd")


def _joined(names: Iterable[str]) -> frozenset[str]:
    return frozenset(re.sub("[^a-z0-9]", "", fold(name)) for name in names)


@cache
def _number_names(number: int) -> frozenset[str]:
    locales = {locale for language in LANGUAGES for locale in NUMBER_LOCALES.get(language, (language,))}
    names = [spelling(number, locale, form) for locale in locales for form in ("cardinal", "ordinal")]
    names += [old_words.roman(number) + suffix for suffix in ("", "e", "eme", "o", "th", "de", "ste") if number]
    return _joined([*names, *old_words.LATIN_DAYS[number - 1 : number]])


@cache
def _month_names(month: int) -> tuple[frozenset[str], frozenset[str]]:
    """The full names, which may be misspelt, and the short ones, which may not."""
    full, short = zip(*(month_names(language, month) for language in LANGUAGES), strict=True)
    numbered = (rank + ending for rank in old_words.NUMBERED_MONTHS.get(month, ()) for ending in ("br", "ber"))
    return _joined(sum(full, old_words.LATIN_MONTHS[month - 1].split())), _joined(sum(short, list(numbered)))


@cache
def _every_month_name() -> frozenset[str]:
    return frozenset(name for month in range(1, 13) for names in _month_names(month) for name in names)


class Evidence:
    def __init__(self, text: str) -> None:
        """`text` is as the model saw it: in lower case, with no accents."""
        self.text = text.replace("[UNK]", "?")
        self.numbers, self.words = re.findall(r"\d+", self.text), re.findall("[a-z]+", self.text)
        self.letters = "".join(self.words)

    @cached_property
    def phrases(self) -> set[str]:
        """What may be misspelt. "Nov" is not: it is a month, and no slip for "nove"."""
        starts = [index for index, word in enumerate(self.words) if word not in _every_month_name()]
        return {"".join(self.words[start : start + length]) for start in starts for length in (1, 2, 3, 4)}

    def _has_word(self, names: frozenset[str]) -> bool:
        return not names.isdisjoint(self.words) or any(len(name) > 2 and name in self.letters for name in names)

    def _has_word_like(self, names: frozenset[str], likeness: float) -> bool:
        return any(get_close_matches(name, self.phrases, 1, likeness) for name in names if len(name) > 2)

    def _take_digits(self, field: str, unused: list[str]) -> bool:
        """A number serves one field. A long one, such as 20210303, serves several."""
        for number in unused:
            if number.lstrip("0") == field.lstrip("0"):
                unused.remove(number)
                return True
        return any(len(number) > 4 and field in number for number in unused)

    def _has_number(self, field: str, unused: list[str]) -> bool:
        if self._take_digits(field, unused):
            return True
        names = _number_names(int(field))
        return self._has_word(names) or self._has_word_like(names, 0.75)

    def _has_month(self, field: str, unused: list[str]) -> bool:
        if not 1 <= int(field) <= 12:
            return self._take_digits(field, unused)
        full, short = _month_names(int(field))
        if any(name in self.text for name in full) or any(name in self.text.replace("ae", "a") for name in short):
            return True
        return self._has_number(field, unused) or self._has_word_like(full, 0.65)

    def _has_year(self, field: str, unused: list[str]) -> bool:
        if len(field) == 2:
            return self._has_number(field, unused)
        if self._take_digits(field, unused) or f"{field[0]}.{field[1:]}" in self.text.replace(" ", ""):
            return True
        numeral = old_words.roman(int(field))
        if any(each.lower() in self.letters for each in (numeral, old_words.additive(numeral))):
            return True
        # A year in words has too many spellings to check whole.
        return bool(THOUSANDS.search(self.letters)) or self._has_number(field[:2], [])

    def supports(self, date: str) -> bool:
        unused = self.numbers[:]
        if match := FIXED_FIELDS.fullmatch(date):
            year, _, month, day = match.groups()
            return (
                self._has_year(year.lstrip("'"), unused)
                and (not day or self._has_number(day, unused))
                and (not month or self._has_month(month, unused))
            )
        if match := IN_TEXT_ORDER.fullmatch(date):
            first, month_is_named, second, last = match.groups()
            has_second = self._has_month if month_is_named else self._take_digits
            return self._take_digits(last, unused) and self._take_digits(first, unused) and has_second(second, unused)
        if match := REPUBLICAN.fullmatch(date):
            return self._has_number(match[1], unused) and self._has_number(match[3], unused)
        if SIX_DIGITS.fullmatch(date):
            return date in self.text
        if re.fullmatch(r"\d{3}[xs]", date):
            return date[:3] in self.text
        return not re.fullmatch(r"c?\d\d?", date) or self._has_number(date.lstrip("c"), unused)


def is_supported(transcript: str, text: str) -> bool:
    if transcript.startswith("["):
        return True
    evidence = Evidence(text)
    return all(evidence.supports(date.rstrip("*~?%")) for date in split_weekday(transcript)[0].split(":") if date)
