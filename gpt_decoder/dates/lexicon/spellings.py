"""From a word back to the month or the number that it spells. Every word here is in lower case, with no accents."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import cache, lru_cache

from . import old_words
from .names import LANGUAGES, NUMBER_LOCALES, fold, month_names, one_edit_from, spelling, weekday_names

NUMBER_LINKS = "et|and|y|e|und|en|oh|o"
ORDINAL_ENDINGS = "e|es|er|en|em|(?<=e)[rnm]|s|a|o|eme|ieme|th|de|ste|te|ter|ten|sten"
OTHER_NUMBER_WORDS = (
    "mil mila cent cien ciento cento hundred hundert honderd thousand tausend duizend octante un primer"
)


def _joined(names: Iterable[str]) -> frozenset[str]:
    return frozenset(re.sub("[^a-z0-9]", "", fold(name).replace("ß", "ss")) for name in names)


@cache
def number_names(number: int) -> frozenset[str]:
    """In words or in Roman numerals, with the spaces left out."""
    locales = {locale for language in LANGUAGES for locale in NUMBER_LOCALES.get(language, (language,))}
    names = [spelling(number, locale, form) for locale in locales for form in ("cardinal", "ordinal")]
    names += [spelling(number, "de", "ordinal") + ending for ending in "rnms"]
    endings = ("", "e", "eme", "o", "th", "st", "de", "ste", "tes")
    names += [old_words.roman(number) + ending for ending in endings if number]
    return _joined([*names, *old_words.LATIN_DAYS[number - 1 : number]])


@cache
def month_spellings(month: int) -> tuple[frozenset[str], frozenset[str]]:
    """The full names, which may be misspelt, and every name."""
    full, short = zip(*(month_names(language, month) for language in LANGUAGES), strict=True)
    ranks = old_words.NUMBERED_MONTHS.get(month, ())
    numbered = [rank + ending for rank in ranks for ending in old_words.NUMBERED_ENDINGS]
    full_names = _joined(sum(full, old_words.LATIN_MONTHS[month - 1].split()))
    return full_names, full_names | _joined(sum(short, numbered))


@cache
def republican_spellings(month: int) -> tuple[frozenset[str], frozenset[str]]:
    name = fold(old_words.REPUBLICAN_MONTHS[month - 1])
    return frozenset([name]), frozenset(name[:length] for length in range(3 if month == 4 else 4, len(name) + 1))


@cache
def month_words() -> frozenset[str]:
    ordinary = (name for month in range(1, 13) for names in month_spellings(month) for name in names)
    return frozenset([*ordinary, *republican_words()])


@cache
def republican_words() -> frozenset[str]:
    return frozenset(map(fold, old_words.REPUBLICAN_MONTHS[:12]))


@lru_cache(maxsize=1024)
def is_full_month(word: str) -> bool:
    return word in republican_words() or any(word in month_spellings(month)[0] for month in range(1, 13))


@cache
def weekday_words() -> frozenset[str]:
    names = (
        name for language in LANGUAGES for day in range(7) for each in weekday_names(language, day) for name in each
    )
    return _joined(names)


@cache
def _number_word() -> re.Pattern[str]:
    numbers = (*range(1, 32), *range(40, 100, 10), *range(100, 1001, 100))
    pieces = {name for number in numbers for name in number_names(number) if not is_roman(name) and len(name) > 2}
    pieces |= {*OTHER_NUMBER_WORDS.split(), "dix", "vent", "trent", "quarant", "cinquant", "sessant", "settant"}
    piece = "|".join(sorted(pieces | {"ottant", "novant", "ein"}, key=len, reverse=True))
    return re.compile(f"(?:{piece})(?:(?:{NUMBER_LINKS})?(?:{piece})){{0,6}}(?:{ORDINAL_ENDINGS})?")


@lru_cache(maxsize=4096)
def is_number_word(word: str) -> bool:
    return bool(_number_word().fullmatch(word))


def is_roman(word: str) -> bool:
    """A day, a month, a century or a year. Most other strings of these letters are words, such as "mil" and "di"."""
    return bool(re.fullmatch(r"(?=.)x{0,3}(?:i[xv]|v?i{0,4})(?<=[ivx])(?:e|eme|th)?|m[dcm][dclxvi]+", word))


@lru_cache(maxsize=4096)
def is_like_a_month(word: str) -> bool:
    """Return True if one slip of the keyboard makes this word of a month's full name."""
    return 4 < len(word) < 12 and any(
        len(each) > 4 and is_full_month(each) for each in one_edit_from(word) & month_words()
    )


@lru_cache(maxsize=4096)
def likeness(word: str, names: frozenset[str]) -> float:
    """From 0 to 1, how near the word is to the nearest of the names."""
    matcher, best = SequenceMatcher(b=word), 0.0
    for name in names:
        matcher.set_seq1(name)
        if len(name) > 2 and matcher.real_quick_ratio() > best and matcher.quick_ratio() > best:
            best = max(best, matcher.ratio())
    return best
