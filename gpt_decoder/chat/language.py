"""The language to reply in. A small model does not follow the question's language unless its system prompt does."""

import re
import tomllib
import unicodedata
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..text.prompts import Message, message_text
from .catalog import profile

CUES = tomllib.loads(Path(__file__).with_name("language_cues.toml").read_text(encoding="utf-8"))
WORDS = {language: frozenset(cues["words"].split()) for language, cues in CUES.items()}
SPELLINGS = {language: re.compile(cues["spelling"], re.VERBOSE) for language, cues in CUES.items()}
KNOWN_WORD = 3  # a common word is worth this many words that only look like the language
FIRST_WORD = 6  # the first word asks the question, and the rest may be a foreign title
# What follows a colon or an opening quotation mark is often in another language: a text to translate, or code.
QUOTED = re.compile(r"[:\n«“\"`]")


def language_of(text: str) -> str | None:
    """Return "fr", "en" or "other", or None if the text gives no clue, as "2 + 2" does."""
    text = unicodedata.normalize("NFC", text[:2_000]).replace("’", "'")
    return _best_language(QUOTED.split(text)[0], KNOWN_WORD) or _best_language(text, 1)


def _best_language(text: str, lead: int) -> str | None:
    """Return the language that leads the others by `lead` points."""
    points = Counter(fr=int(bool(re.search(r"\w\s[?!]", text))))  # French puts a space before ? and !
    for index, word in enumerate(dict.fromkeys(re.findall(r"[^\W\d_]+'?", re.sub(r"\w*\d\w*", "", text)))):
        lower = word.lower()
        plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", lower))
        if known := [language for language, words in WORDS.items() if plain in words]:
            worth = FIRST_WORD if index == 0 else 1 if word.istitle() else KNOWN_WORD
            points.update(dict.fromkeys(known, worth))
        elif index == 0 or word == lower:  # a name says little: "Who was Molière?" is English
            points.update(language for language, spelling in SPELLINGS.items() if spelling.search(lower))
    if points["other"] >= max(points["fr"], points["en"]) + KNOWN_WORD:
        return "other"
    french_lead = points["fr"] - points["en"]
    return None if abs(french_lead) < lead else "fr" if french_lead > 0 else "en"


def reply_language(messages: Sequence[Message], fallback: str = "en") -> str:
    """Return the language of the newest question that shows one, or else `fallback`, which is the page's."""
    questions = (message_text(message) for message in reversed(messages) if message.get("role") == "user")
    language = next(filter(None, map(language_of, questions)), fallback)
    return "en" if language == "other" else language  # the English system prompt does not impose its language


def system_prompt(model: str, messages: Sequence[Message], given: str | None = None, fallback: str = "en") -> str:
    """Return the system prompt that the user gave, or else the model's default for the reply's language."""
    return (
        given if given and given.strip() else profile(model).system_prompt.get(reply_language(messages, fallback), "")
    )


def with_system_prompt(
    model: str, messages: Sequence[Message], given: str | None = None, fallback: str = "en"
) -> list[Message]:
    system = system_prompt(model, messages, given, fallback)
    return [{"role": "system", "content": system}, *messages] if system else list(messages)
