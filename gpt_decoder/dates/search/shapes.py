"""Where a date may stand in a text. Each token becomes one letter, and regular expressions look at the letters.

    Y  a year of four digits   M  a month        p  a part: "fin", "2e moitié"   -  a dash     t  "à", "to"
    y  three digits            m  a short month  Z  a season, a quarter          &  "et"       b  "entre"
    d  one or two digits       W  a weekday      D  "années"                     |  "ou"       f  "de", "of the"
    R  a Roman numeral         S  a number word  C  "siècle"                     a  "an"       o  "er", "th"
    N  a date in digits        E  "ap. J.-C."    n  any other number             x  any other token

The letters only delimit the date. The model reads it from the text's own characters.
"""

import re

from ..lexicon.cues import AND_WORDS, RANGE_WORDS, RANKS, Kind
from ..lexicon.prose import DAY_ENDINGS, INNER_WORDS, PLURAL_CENTURIES
from ..lexicon.spellings import is_full_month, is_number_word, republican_words, weekday_words
from ..lexicon.tokens import Token
from ..periods import FIRST_YEAR, LAST_YEAR

LETTERS = {
    Kind.SPELT: "S",
    Kind.EDGE: "p",
    Kind.FRACTION: "p",
    Kind.SEASON: "Z",
    Kind.TERM: "Z",
    Kind.DECADE: "D",
    Kind.CENTURY: "C",
    Kind.BETWEEN: "b",
    Kind.OR: "|",
    Kind.ERA: "E",
}
IN_DIGITS = re.compile(
    r"(?<![\d./-])(?<!\d:)(?:[0-3]?\d([/.-])[0-3]?\d\1[12]\d{3}|[0-3]?\d/[0-3]?\d/\d\d|[0-3]\d([.-])[0-3]\d\2\d\d"
    r"|[12]\d{3}([/.-])[01]?\d\3[0-3]?\d|[0-3]?\d\. [01]?\d\. [12]\d{3}|[0-3]?\d\. ?[IVX]{1,4}\. ?[12]\d{3}"
    r"|[0-3]?\d-[A-Za-z]{3}-(?:[12]\d)?\d\d|[01]\d/[12]\d{3})(?!\d|\.\d|[/-]\d{1,3}(?![\d./]))"
)

DAY = r"(?:W,?f?)?(?:do?\.?|S(?:[-&]?S){0,2})"
MONTH = r"(?:M|m\.?)"
YEAR = r"(?:Y(?:/d(?![/d]))?|yE*|f*a[RdS]|S(?:[-&]?S){1,8}|R)"
RANK = r"(?:[dR]o?\.?|S)"
PART = rf"(?:{RANK}?p-?f{{0,3}})"
CENTURY = rf"(?:{RANK}-?C|C\.?R)"
CORES = (
    r"(?:W,?f?)?N",
    rf"{DAY}f{{0,4}}{MONTH},?f{{0,4}}{YEAR}",
    rf"(?:W,?)?{MONTH}f?do?,?Y",
    rf"f{{0,2}}a(?:Y|S(?:[-&]?S){{1,8}}),?&?f{{1,2}}{DAY}f{{0,4}}M(?!f?Y)",  # "L'an mil huit cent, le trois mars"
    rf"{DAY}f?{MONTH}d(?=[,.x]|$)",
    rf"{PART}?(?:{MONTH}f{{0,3}}(?:Y|yE*|a[Rd]|S(?:[-&]?S){{2,8}})|{RANK}?Zf{{0,2}}Y(?:[-/][dY])?|Df?Y|Yf?oD?|{CENTURY}|aR)",
    rf"{PART}?(?:Y|yE*)",
)
CORE = f"(?:{'|'.join(CORES)})"
# The first end of a range may leave out what the second end says, as in "du 3 au 5 juin 1987".
ELLIPSES = (
    rf"(?:{DAY}(?:f?{MONTH})?(?:[-&|t]f?|,(?=d))){{1,3}}{DAY}f{{0,2}}{MONTH},?f?{YEAR}",
    rf"{MONTH}do?[-&|t]{MONTH}?do?,?Y",
    rf"{PART}?{MONTH}[-&/t]f?{PART}?(?:{DAY})?{MONTH}f?Y",
    rf"{PART}?{RANK}[-&t]f{{0,2}}{PART}?{RANK}-?C",
    r"Df?Y(?:,Y)*[&|]Y",  # "les années 1990 et 2000"
    r"Y-d(?![-./,]?[dn]|f?[Mm])",
)
RANGE = rf"(?:bf{{0,2}}{CORE}&f{{0,2}}{CORE}|(?P<first>{CORE})(?P<link>[-t])f{{0,2}}{CORE})"
WITHOUT_YEAR = r"(?:W,?f?)?(?:do?\.?f?M|Mdo)"
DATE = re.compile(rf"(?:bf{{0,2}})?(?:{'|'.join(ELLIPSES)})|{RANGE}|{CORE}|(?P<yearless>{WITHOUT_YEAR})")


def _number_letter(digits: str) -> str:
    if len(digits) == 4:
        return "Y" if FIRST_YEAR <= int(digits) <= LAST_YEAR else "n"
    return "d" if len(digits) < 3 else "y" if len(digits) == 3 and digits[0] != "0" else "n"


def _letter(text: str, token: Token, previous: Token | None, following: Token | None) -> str:
    word, is_glued = token.text, previous is not None and previous.end == token.start
    if token.kind is Kind.NUMBER:
        return _number_letter(word)
    if is_glued and previous and word in DAY_ENDINGS and (previous.kind is Kind.NUMBER or word == "s"):
        return "o"
    if token.kind is Kind.ROMAN:
        return "R" if text[token.start].isupper() or word.endswith("e") else "x"
    if token.kind in (Kind.MONTH, Kind.FILLER) and is_number_word(word) and previous and following:
        is_in_a_number = previous.kind is Kind.SPELT or following.kind in (Kind.SPELT, Kind.MONTH)
        if is_in_a_number and following.kind is not Kind.NUMBER and word != "un":  # "sept" is also a month.
            return "S"
    if token.kind is Kind.MONTH or word in republican_words():
        return "M" if is_full_month(word) else "m"
    if word.startswith(RANKS[-1]) and following and following.kind in (Kind.FRACTION, Kind.TERM):
        return "S"
    if word in PLURAL_CENTURIES and previous and previous.kind in (Kind.SPELT, Kind.NUMBER):  # "quatre siècles"
        return "x"
    if token.kind in LETTERS:
        return LETTERS[token.kind]
    if word in weekday_words() and len(word) > 4:
        return "W"
    if word in "-,./" or word == "an":
        return word[0]
    return "t" if word in RANGE_WORDS else "&" if word in AND_WORDS - {"en"} else "f" if word in INNER_WORDS else "x"


def letters_of(text: str, tokens: list[Token]) -> str:
    neighbours = zip([None, *tokens], tokens, [*tokens[1:], None], strict=False)
    letters = [_letter(text, token, previous, following) for previous, token, following in neighbours]
    return "".join("N" if token.kind is Kind.USED else letter for token, letter in zip(tokens, letters, strict=True))


def with_dates_in_digits(text: str, tokens: list[Token]) -> list[Token]:
    """Make one token of each date such as 04/05/2021, whose numbers would otherwise be taken one by one."""
    ends = {match.start(): match.end() for match in IN_DIGITS.finditer(text)}
    merged: list[Token] = []
    for token in tokens:
        if token.start in ends:
            merged.append(Token(text[token.start : ends[token.start]], token.start, ends[token.start], Kind.USED))
        elif not merged or token.start >= merged[-1].end:
            merged.append(token)
    return merged
