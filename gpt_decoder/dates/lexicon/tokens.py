"""Cutting a text into words, numbers and signs, each with its kind and its place."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache

from .cues import CUES, Kind
from .names import fold, one_edit_from
from .spellings import is_number_word, is_roman, month_words, weekday_words

TOKEN = re.compile(
    r"""(?<![\d\[])\d\d\[\d\d\] | (?<!\d)\[\d\d\]\d\d(?!\d) | \d{3}\[\d\]         # 18[44] is one number.
      | (?<!\d)(?:[789]|10|(?<![a-z])(?:x|vii|viii|ix))[ .]?b(?:re|er|ris|ro|r)\b  # 8bre is a month.
      | \d+
      | [^\W\d_]+ (?: [?\ufffd©¨«»¤§¶]+[^\W\d_]+                                   # f?vrier lost its accent.
                    | [\xad\u0300-\u036f]+[^\W\d_]* )*                             # An accent may follow its letter.
      | \S""",
    re.VERBOSE,
)
SOFT_HYPHEN = "\xad"
LOST_ACCENT = re.compile("a?[©¨«»¤§¼¶]+|[?\ufffd]")
LOOK_ALIKES = {"‘’´`′ʼ": "'", "−": "-", "⁄∕": "/", "º": "°"}
PHRASE_JOINTS = frozenset("'-./")
LONGEST_STEM = 12
SHORTEST_MISSPELT_CUE = 7  # one letter makes another word of a shorter one
MAY_BE_MISSPELT = (Kind.BEFORE, Kind.AFTER, Kind.UNTIL, Kind.ABOUT, Kind.DOUBT)
COMPOUNDING = frozenset((Kind.NOT, Kind.BEFORE, Kind.AFTER))
# "na" is Dutch for "after", and Portuguese for "in the".
AFTER_PORTUGUESE_NA = frozenset("decada primavera primeira segunda terca quarta quinta sexta ultima data".split())


@dataclass(slots=True)
class Token:
    text: str  # in lower case, with no accents
    start: int  # its place in the text as it was written
    end: int
    kind: Kind
    weak: bool = False  # It has other senses, so it counts only when it touches a date.
    date: int | None = None  # the date of the transcript that uses it


@lru_cache(maxsize=4096)
def _plain(character: str) -> str:
    """One character for one, so that places do not move."""
    category = unicodedata.category(character)
    if character.isspace() or (category == "Cf" and character != SOFT_HYPHEN):
        return " "
    look_alike = next((plain for group, plain in LOOK_ALIKES.items() if character in group), "")
    folded = "-" if category == "Pd" else look_alike or fold(character)
    return folded if len(folded) == 1 else "." if character == "…" else character.lower()[0]


def plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.lower()
    return "".join(map(_plain, text))


class _Dictionary:
    def __init__(self) -> None:
        self.words: dict[str, tuple[Kind, bool]] = {}
        self.stems: dict[str, Kind] = {}
        self.phrases: dict[str, list[tuple[list[str], Kind]]] = {}
        for kind, entries in CUES.items():
            for entry in entries.split():
                if "_" in entry:
                    first, *rest = entry.split("_")
                    self.phrases.setdefault(first, []).append((rest, kind))
                elif entry.endswith("*"):
                    self.stems[entry[:-1]] = kind
                else:
                    self.words.setdefault(entry.rstrip("?") or entry, (kind, entry != "?" and entry.endswith("?")))
        for phrases in self.phrases.values():
            phrases.sort(key=lambda phrase: -len(phrase[0]))
        self.long_cues = {
            word: kind
            for word, (kind, weak) in self.words.items()
            if kind in MAY_BE_MISSPELT and not weak and len(word) >= SHORTEST_MISSPELT_CUE
        }


_dictionary = cache(_Dictionary)


@lru_cache(maxsize=65536)
def _kind_of(word: str) -> tuple[Kind, bool]:
    dictionary = _dictionary()
    if word in dictionary.words:
        return dictionary.words[word]
    if word.isdecimal():
        return Kind.NUMBER, False
    if not word[0].isalnum():
        return Kind.SIGN, False
    if word in month_words():
        return Kind.MONTH, word in weekday_words()
    if word in weekday_words():
        return Kind.FILLER, False
    if is_roman(word):
        return Kind.ROMAN, False
    if stem := next(
        (word[:end] for end in range(min(len(word), LONGEST_STEM), 2, -1) if word[:end] in dictionary.stems), None
    ):
        return dictionary.stems[stem], False
    if is_number_word(word):
        return Kind.SPELT, False
    if SHORTEST_MISSPELT_CUE - 1 <= len(word) < 16:
        alike = (cue for cue in dictionary.long_cues if cue[0] == word[0] and abs(len(cue) - len(word)) < 2)
        if cue := next((cue for cue in alike if word in _slips(cue)), None):
            return dictionary.long_cues[cue], True
    return Kind.WORD, False


_slips = cache(one_edit_from)


def _phrase_end(tokens: list[Token], index: int, rest: list[str]) -> int | None:
    for word in rest:
        index += 1
        while index < len(tokens) and tokens[index].text in PHRASE_JOINTS:
            index += 1
        if index == len(tokens) or tokens[index].text != word:
            return None
    return index + 1


def _is_circa(tokens: list[Token], end: int) -> bool:
    """In "b. c. 1850" and "1779 à c. 1781", the letters name no era."""
    following = next((token.kind for token in tokens[end : end + 2] if token.text != "."), None)
    return tokens[end - 1].text == "c" and following in (Kind.NUMBER, Kind.MONTH)


def _starts_a_compound(tokens: list[Token], index: int) -> bool:
    """Return True for "Pas-de-Calais" and "avant-projet", and False for "pre-1850" and "post-June"."""
    if index + 2 >= len(tokens) or tokens[index + 1].text != "-" or tokens[index + 2].start != tokens[index].end + 1:
        return False
    return tokens[index + 2].kind is Kind.WORD or tokens[index + 2].text == "de"


def _mark_phrases(tokens: list[Token]) -> None:
    phrases, free = _dictionary().phrases, 0
    for index, token in enumerate(tokens):
        if token.text == "na" and index + 1 < len(tokens) and tokens[index + 1].text in AFTER_PORTUGUESE_NA:
            token.kind = Kind.FILLER
        if token.kind in COMPOUNDING and _starts_a_compound(tokens, index):
            token.kind = Kind.WORD
        for rest, kind in phrases.get(token.text, ()) if index >= free else ():
            if (end := _phrase_end(tokens, index, rest)) and not _is_circa(tokens, end):
                for each in tokens[index:end]:
                    each.kind, each.weak = kind, False
                free = end
                break


@lru_cache(maxsize=65536)
def _look_up(written: str) -> tuple[str, Kind, bool]:
    word = (re.sub(r"[\[\] .\xad\u0300-\u036f]", "", written) or written if len(written) > 1 else written).replace(
        "ß", "ss"
    )
    if _kind_of(word)[0] is Kind.WORD and len(word) > 3:
        # German may write "ae" for "ä", and an accent may have gone through the wrong encoding.
        for guess in (re.sub("(?<=[aou])e", "", word), *(LOST_ACCENT.sub(vowel, word) for vowel in "eauo")):
            if _kind_of(guess)[0] not in (Kind.WORD, Kind.FILLER) and not _kind_of(guess)[1]:
                return guess, *_kind_of(guess)
    return word, *_kind_of(word)


def tokenize(text: str) -> list[Token]:
    tokens = []
    for match in TOKEN.finditer(plain(text)):
        word, kind, weak = _look_up(match[0])
        start, end = match.span()
        if word == "des" and text[start:end].lower() != word:  # "dès" is a bound, and "des" is an article.
            kind, weak = Kind.SINCE, True
        tokens.append(Token(word, start, end, kind, weak))
    _mark_phrases(tokens)
    return tokens
