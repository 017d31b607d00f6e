"""The names of months, weekdays and numbers, from Babel and num2words."""

import string
import unicodedata
from collections import defaultdict
from functools import cache

from babel import Locale
from num2words import num2words

from .old_words import LATIN_MONTHS

LANGUAGES = ("fr", "en", "es", "de", "it", "pt", "nl")
LOCALES = {
    "fr": ("fr", "fr_CA", "fr_BE", "fr_CH", "fr_MA"),
    "en": ("en", "en_GB", "en_AU", "en_CA", "en_IN", "en_ZA", "en_NZ"),
    "es": ("es", "es_MX", "es_AR", "es_PE", "es_CL", "es_CO", "es_US"),
    "de": ("de", "de_AT", "de_CH"),
    "it": ("it", "it_CH"),
    "pt": ("pt", "pt_PT"),
    "nl": ("nl", "nl_BE"),
}
NUMBER_LOCALES = {"fr": ("fr", "fr", "fr", "fr_BE", "fr_CH"), "pt": ("pt", "pt_BR")}
# Spellings that Babel does not have, by month number.
EXTRA_MONTHS = {
    "fr": {1: "janv|jvier", 2: "fév|febvrier", 5: "may", 6: "juing", 7: "jul|juilet", 8: "aoust|aoû", 10: "octbre"},
    "en": {},
    "es": {3: "mzo", 8: "agto", 9: "setiembre|sbre", 10: "obre", 11: "nbre", 12: "dbre"},
    "de": {1: "Jänner|Jän|Jenner", 2: "Feber|Hornung", 3: "Mrz|Maerz|Merz", 5: "May", 6: "Juno|Juny", 7: "Julei|July"}
    | {9: "Septbr|Sptbr|Septemb", 10: "Octbr|Oktbr|October", 11: "Novbr|Novemb", 12: "Decbr|Dezbr|December"},
    "it": {},
    "pt": {},
    "nl": {3: "mrt|mar"},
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


def one_edit_from(word: str) -> set[str]:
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
                for spelling in one_edit_from(fold(name)):
                    near[spelling].add(month)
    latin = {fold(name): {month} for month, names in enumerate(LATIN_MONTHS, start=1) for name in names.split()}
    return near | exact | latin


@cache
def spelling(number: int, locale: str, form: str) -> str:
    return num2words(number, lang=locale, to=form)
