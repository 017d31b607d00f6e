"""Numbers spelt out in every accepted way, and ordinary words to tell them from."""

import re
from functools import cache
from random import Random

from babel import Locale

from ..lexicon.names import LANGUAGES, NUMBER_LOCALES, fold, months_near, spelling, weekday_names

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
