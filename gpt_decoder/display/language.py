"""French and English. Every string of the page and of the drawings is in a file of strings/.

French has a no-break space before : ; ? and inside « ».
Whatever the server draws carries both languages, so the switch asks nothing of it and loses no result.
"""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

LANGUAGES = {"en": "English", "fr": "Français"}


def _read_strings() -> dict[str, dict[str, Any]]:
    """Return the phrases by section, name and language. Several files may add to one section, such as [error]."""
    sections: dict[str, dict[str, Any]] = {}
    for file in sorted(Path(__file__).with_name("strings").glob("*.toml")):
        for section, phrases in tomllib.loads(file.read_text(encoding="utf-8")).items():
            sections.setdefault(section, {}).update(phrases)
    return sections


STRINGS = _read_strings()


class Words(dict[str, str]):
    """One phrase, by language."""


def in_each(write: Callable[[str], str]) -> Words:
    return Words({language: write(language) for language in LANGUAGES})


def _written(value: Any, language: str) -> Any:
    if type(value) in (int, float):
        value = number(value, decimals=int(type(value) is float))
    return value[language] if isinstance(value, Words) else value


def say(key: str, /, **values: Any) -> Words:
    """say("dates.progress", done=1, count=2). A value may be text, a number or other Words."""
    section, name = key.split(".")
    return in_each(
        lambda language: STRINGS[section][name][language].format(
            **{field: _written(value, language) for field, value in values.items()}
        )
    )


def joined(separator: str, *parts: Words | str) -> Words:
    return in_each(lambda language: separator.join(_written(part, language) for part in parts))


def number(value: float, decimals: int = 0) -> Words:
    text = f"{value:,.{decimals}f}"
    return Words(en=text, fr=text.replace(",", "\u202f").replace(".", ","))


def significant(value: float, digits: int = 3) -> Words:
    text = f"{value:.{digits}g}"
    return Words(en=text, fr=text.replace(".", ","))


def percent(share: float, decimals: int = 0) -> Words:
    return joined("", number(100 * share, decimals), Words(en="%", fr="\u202f%"))


def size(count: float) -> Words:
    power = min((len(str(int(count))) - 1) // 3, 4)
    unit = in_each(lambda language: say("app.byte_units")[language].split()[power])
    return joined("\u00a0", number(count / 1000**power, decimals=int(power > 0 and count < 100 * 1000**power)), unit)
