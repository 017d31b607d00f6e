"""The words of a date: months, weekdays, numbers spelt out, and ordinary words to tell them from."""

import re
import string
import unicodedata
from collections import defaultdict
from functools import cache
from random import Random

from babel import Locale
from num2words import num2words

from .old_words import LATIN_MONTHS
from .phrases import EXTRA_MONTHS, LANGUAGES, LOCALES

NUMBER_LOCALES = {"fr": ("fr", "fr", "fr", "fr_BE", "fr_CH"), "pt": ("pt", "pt_BR")}
# Other accepted spellings, as (pattern, replacement). Each applies some of the time.
RESPELLINGS = {
    "fr": [("^mille", "mil"), ("huitante", "octante"), ("cents", "cent"), ("vingts", "vingt"), ("premier", "1er")],
    "en": [(" and ", " "), (",", ""), ("^one thousand", "a thousand"), ("oh-", "o ")],
    "es": [("veinti", "veinte y "), ("dieci", "diez y "), ("uno$", "un"), ("primero", "primer"), ("^mil ", "un mil ")],
    "de": [("^eintausend", "tausend"), ("(tausend|hundert)(?=.)", r"\1 "), ("(tausend|hundert)(?=[a-z])", r"\1und")],
    "it": [("(mille|mila|cento)(?=.)", r"\1 "), ("(mille|mila)(?=[a-z])", r"\1e"), ("centott", "centoott")],
    "pt": [("catorze", "quatorze"), (",", ""), (" e ", " "), ("^mil ", "um mil ")],
    "nl": [
        ("(duizend|honderd)(?=.)", r"\1 "),
        ("(duizend|honderd) (?=.)", r"\1 en "),
        ("[eë]n(?=[tvzdna].*tig)", " en "),
    ],
}


def fold(text: str) -> str:
    """Lower case without accents, as the model will see it."""
    return "".join(
        letter for letter in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(letter)
    )


def _calendar_names(language: str, table: str, index: int, widths: tuple[str, ...]) -> list[str]:
    tables = [getattr(Locale.parse(name), table) for name in LOCALES[language]]
    return sorted(
        {names[use][width][index] for names in tables for use in ("format", "stand-alone") for width in widths}
    )


@cache
def month_names(language: str, month: int) -> tuple[list[str], list[str]]:
    """The full names, and the shortened ones that can mean no other month."""
    full = _calendar_names(language, "months", month, ("wide",))
    others = [
        name
        for other in range(1, 13)
        if other != month
        for name in _calendar_names(language, "months", other, ("wide",))
    ]
    short = [name.rstrip(".") for name in _calendar_names(language, "months", month, ("abbreviated",))]
    short += [name[:length] for name in full for length in (3, 3, 4, 5) if length < len(name)]
    extra = EXTRA_MONTHS[language].get(month, "").split("|")  # type: ignore[attr-defined]
    short = [name for name in short + extra if name and not any(other.startswith(name) for other in others)]
    return full, short


@cache
def weekday_names(language: str, weekday: int) -> tuple[list[str], list[str]]:
    full = _calendar_names(language, "days", weekday, ("wide",))
    full += [name.removesuffix("-feira") for name in full]
    short = [name.rstrip(".") for name in _calendar_names(language, "days", weekday, ("abbreviated",))]
    short += [name[:length] for name in full for length in (3, 3, 4, 5) if length < len(name)]
    if language == "pt" and weekday < 5:
        short += [f"{weekday + 2}ª feira"]
    full += {("de", 5): ["Sonnabend"], ("en", 2): ["Weds"]}.get((language, weekday), [])
    return full, short


def _one_edit_from(word: str) -> set[str]:
    cuts = [(word[:index], word[index:]) for index in range(len(word) + 1)]
    edits = {left + right[1:] for left, right in cuts} | {left + right[1::-1] + right[2:] for left, right in cuts}
    return edits | {
        left + letter + right[skip:] for left, right in cuts for letter in string.ascii_lowercase for skip in (0, 1)
    }


@cache
def months_near() -> dict[str, set[int]]:
    """For every spelling within one typo of a month's full name in any language, the months it could be."""
    near: dict[str, set[int]] = defaultdict(set)
    exact: dict[str, set[int]] = {}
    for language in LANGUAGES:
        for month in range(1, 13):
            full, short = month_names(language, month)
            exact |= {fold(name): {month} for name in full + short}
            for name in full:
                for spelling in _one_edit_from(fold(name)):
                    near[spelling].add(month)
    latin = {fold(name): {month} for month, names in enumerate(LATIN_MONTHS, start=1) for name in names.split()}
    return near | exact | latin


@cache
def spelling(number: int, locale: str, form: str) -> str:
    return num2words(number, lang=locale, to=form)


def in_words(random: Random, number: int, language: str, form: str = "cardinal") -> str:
    """`form` is "cardinal", "ordinal" or "year"."""
    locale = random.choice(NUMBER_LOCALES.get(language, (language,)))
    century, rest = divmod(number, 100)
    if (
        form == "year"
        and language in ("fr", "en", "de", "nl")
        and 11 <= century <= (19 if language == "fr" else 21)
        and random.random() < 0.45
    ):
        # Counted in hundreds: "dix-neuf cent douze", "nineteen twelve".
        hundred = {"fr": " cent ", "en": " hundred and ", "de": "hundert", "nl": "honderd"}[language]
        if rest >= 10 and language != "fr" and (century >= 20 or random.random() < 0.35):
            hundred = " "
        words = spelling(century, locale, "cardinal") + hundred + (spelling(rest, locale, "cardinal") if rest else "")
        words = words.strip().removesuffix(" and")
    else:
        cardinal = form == "year" and random.random() < 0.35
        words = spelling(number, locale, "cardinal" if cardinal else form)
    if language == "de" and form == "ordinal":
        words += random.choice(("", "r", "n", "n", "m"))
    for pattern, replacement in RESPELLINGS[language]:
        if random.random() < (0.85 if pattern == "," else 0.25):
            words = re.sub(pattern, replacement, words)
    return random.choice(
        (words, words, words, words.replace("-", " "), words.replace("-", " "), words.replace(" ", "-"))
    )


@cache
def _ordinary_words(language: str) -> list[str]:
    """Names of places, languages and currencies, less any that could be read as part of a date."""
    locale = Locale.parse(language)
    names = [*locale.territories.values(), *locale.languages.values(), *locale.currencies.values()]
    names += [zone["city"] for zone in locale.time_zones.values() if "city" in zone]
    taken = set(months_near())
    for other in LANGUAGES:
        taken |= {fold(name) for day in range(7) for names in weekday_names(other, day) for name in names}
        taken |= {
            fold(spelling(n, other, form)) for n in [*range(1, 32), 100, 1000] for form in ("cardinal", "ordinal")
        }
    return sorted({word for name in names for word in re.findall(r"[^\W\d]{3,}", name) if fold(word) not in taken})


def ordinary_word(random: Random, language: str) -> str:
    """A word that says nothing about a date: a real one, an invented one, or one in another script."""
    kind = random.random()
    if kind < 0.04:
        return "".join(random.choices("абвгдежзиклм", k=random.randint(1, 9)))
    if kind < 0.3:
        syllables = random.randint(2, 4)
        word = "".join(random.choice("bcdfghjklmnprstvwz") + random.choice("aeiou") for _ in range(syllables))
        word += random.choice(("", "n", "s", "r", "t", "l"))
        if word not in months_near():
            return word
    return random.choice(_ordinary_words(language))
