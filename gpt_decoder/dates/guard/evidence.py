"""The check against invention: each year, month and day of a transcript must stand somewhere in the text.

This reads no date. It only finds the tokens that the model can have copied, and marks them as used.
"""

import re

from ..lexicon.cues import RANKS, SEASONS, Kind
from ..lexicon.old_words import ITALIAN_CENTURIES, additive, roman
from ..lexicon.spellings import NUMBER_LINKS, is_number_word, month_spellings, number_names, republican_spellings
from ..periods import FIXED_FIELDS, IN_TEXT_ORDER, PART_OF_YEAR, REPUBLICAN, SIX_DIGITS
from .claims import SURELY_A_MONTH, Claims
from .written import Date, Text

THOUSANDS = re.compile("mil|thous|taus|[sz]end|cent|h[ou]nd")
LONG_NUMBER_WORD = 11  # letters; a shorter unknown word such as "Milan" is no misspelt year
JOINTS = frozenset(("-", ",", *NUMBER_LINKS.split("|")))
# The initials of a half-year and of a quarter, as in "Q3", then the stems of their names.
TERMS = {"h": (("h", "s"), ("sem", "hal")), "q": (("q", "t"), ("trim", "quart", "viertelj", "kwartaal"))}
UNKNOWN_DIGITS = re.compile(r"[-.?_*]|x+|u+")


def find_evidence(text: Text, dates: list[Date]) -> bool:
    """Return True if the text shows every field of every date."""
    if not all(_has_date(Claims(text, dates[number], number)) for number in reversed(range(len(dates)))):
        return False
    for number in reversed(range(len(dates) - 1)):  # In "about May 27-28", the shared month opens the first date.
        for index in dates[number].fields.values():
            if index < dates[number].anchor:
                text.tokens[index].date = number
    return True


def _has_date(claims: Claims) -> bool:
    bare = claims.date.bare
    if match := FIXED_FIELDS.fullmatch(bare):
        year, new_style, month, day = match.groups()
        return _has_fields(claims, year.lstrip("'"), month, day) and (not new_style or claims.digits("year", new_style))
    if match := IN_TEXT_ORDER.fullmatch(bare):
        first, month_is_named, second, last = match.groups()
        if month_is_named:
            return _has_fields(claims, last, second, first)
        fields = (("year", last), ("month", second), ("day", first))
        return all(claims.digits(*each) or claims.within_digits(*each) for each in fields)
    if match := REPUBLICAN.fullmatch(bare):
        return _has_republican_fields(claims, *match.groups())
    if match := PART_OF_YEAR.fullmatch(bare):
        year, next_year, part = match.groups()
        found = _has_fields(claims, year, None, None) and _has_part_of_year(claims, part)
        return found and (not next_year or claims.digits("year", next_year))
    if SIX_DIGITS.fullmatch(bare):
        return claims.within_digits("day", bare)
    if re.fullmatch(r"\d\d(\d[xs]|xx)", bare):
        return _has_decade_or_hundreds(claims, bare.rstrip("xs"))
    if re.fullmatch(r"c\d\d", bare):
        for token in claims.tokens:
            token.kind = Kind.CENTURY if token.text == "cent" else token.kind  # It is no French number here.
        return claims.any_number("year", bare[1:])
    return bool(re.fullmatch(r"\d\d?", bare)) and claims.word("year", [bare])  # the end of 1914-18


def _has_fields(claims: Claims, year: str, month: str | None, day: str | None) -> bool:
    """The surest fields go first, so that a number or a word is not taken for the wrong one."""
    has_year = len(year) == 4 and (claims.digits("year", year, may_share=True) or claims.within_digits("year", year))
    has_month = not month or _has_month_in_letters(claims, int(month))
    if day and not claims.any_number("day", day):
        return False
    if month and not has_month and not _has_month_otherwise(claims, month, has_day=bool(day)):
        return False
    return has_year or (claims.any_number("year", year) if len(year) == 2 else _has_spelt_year(claims, year))


def _has_month_in_letters(claims: Claims, month: int) -> bool:
    if not 1 <= month <= 12:
        return False
    full, every = month_spellings(month)
    if claims.word("month", every) or claims.misspelt_month(full, SURELY_A_MONTH):
        return True
    numeral = roman(month).lower()
    return len(numeral) > 1 and not claims.date.role and claims.word("month", [numeral])


def _has_month_otherwise(claims: Claims, month: str, has_day: bool) -> bool:
    if claims.digits("month", month, may_share=has_day) or claims.within_digits("month", month):
        return True
    if not 1 <= int(month) <= 12:
        return False
    others = [roman(int(month)).lower(), *["av"] * (month == "04" and has_day)]  # With no day, "av." is "avant".
    return (
        claims.word("month", others, may_share=True)
        or claims.month_name(*month_spellings(int(month)))
        or claims.spelt("month", int(month))
    )


def _has_spelt_year(claims: Claims, digits: str) -> bool:
    text, numeral = claims.text, roman(int(digits))
    numerals = (numeral.lower(), additive(numeral).lower())
    if exact := next((indices for joined, indices in claims.runs(3) if joined in numerals), None):
        return claims.use("year", exact)
    for index, token in enumerate(text.tokens):
        if token.text == digits[0] and text.word(index + 1) + text.word(index + 2) == f".{digits[1:]}":  # 1.999
            return claims.use("year", (index, index + 2))

    # A year in words has too many spellings to check whole, so its word for "thousand" or "hundred" stands for it.
    found = [index for index, token in enumerate(text.tokens) if THOUSANDS.search(token.text)]
    exact = [index for index in found if text.kind(index) is Kind.SPELT]
    misspelt = [
        index
        for index in found
        if (text.kind(index) is Kind.WORD or text.tokens[index].date == claims.number)
        and (len(text.word(index)) >= LONG_NUMBER_WORD or Kind.SPELT in (text.kind(index - 1), text.kind(index + 1)))
    ]
    if exact or misspelt:
        claims.use("year", (exact or misspelt)[-1:])
    elif not (claims.glued("year", numerals) or claims.spelt("year", int(digits[:2]))):
        return False
    for step in (-1, 1):
        _use_rest_of_number(claims, step)
    return True


def _use_rest_of_number(claims: Claims, step: int) -> None:
    text, index, passed = claims.text, claims.date.fields["year"] + step, []
    while (word := text.word(index)) and text.kind(index) is not Kind.USED:
        passed.append(index)
        is_one = word == "um" and (step > 0 or text.word(index + 1).startswith("mil"))  # In German it is "about".
        if is_number_word(word) or is_one:
            claims.use("year", passed)
        elif word not in JOINTS:
            break
        index += step


def _has_republican_fields(claims: Claims, year: str, month: str | None, day: str | None) -> bool:
    text = claims.text
    if month and not (1 <= int(month) <= 13 and claims.month_name(*republican_spellings(int(month)))):
        return False
    # The year comes after "an", which tells it from a day with the same number.
    names = number_names(int(year)) | {year, year.lstrip("0")}
    found = [index for index, token in enumerate(text.tokens) if token.text in names and text.word(index - 1) == "an"]
    free = [index for index in found if text.kind(index) is not Kind.USED]
    has_year = claims.use("year", (free or found)[-1:]) if found else claims.any_number("year", year, may_share=True)
    return has_year and (not day or claims.any_number("day", day))


def _has_part_of_year(claims: Claims, part: str) -> bool:
    text, letter, number = claims.text, part[0], int(part[1])
    if letter == "s":
        seasons = frozenset(SEASONS[number - 1].split())
        return claims.month_name(seasons, seasons)
    stems = RANKS[number - 1] + (RANKS[-1] if part in ("h2", "q4") else ())
    numerals, (initials, names) = (str(number), roman(number).lower()), TERMS[letter]
    for rank, token in enumerate(text.tokens):
        if token.kind is Kind.USED or not (token.text in numerals or token.text.startswith(stems)):
            continue
        if text.word(rank - 1) in initials and text.is_glued(rank):
            return claims.use("month", (rank - 1, rank))
        name = text.beyond(rank, 1, (Kind.SIGN, Kind.FILLER))
        if text.word(name).startswith(names):
            return claims.use("month", range(rank, text.beyond(name, 1, [Kind.TERM])))
    return False


def _has_decade_or_hundreds(claims: Claims, known: str) -> bool:
    text = claims.text
    if len(known) == 3 and claims.digits("year", f"{known}0"):
        return any(token.kind is Kind.DECADE or token.text in ("s", "er") for token in text.tokens)
    if len(known) == 2 and 12 <= int(known) <= 19 and claims.word("year", [ITALIAN_CENTURIES[int(known) - 12]]):
        return True
    if not claims.word("year", [known]):
        return False
    index, missing = claims.date.fields["year"] + 1, 4 - len(known)
    while missing > 0 and UNKNOWN_DIGITS.fullmatch(text.word(index)):
        claims.use("year", [index])
        index, missing = index + 1, missing - len(text.spelling(index).replace("…", ".."))
    return missing <= 0
