"""Draws a date or a refusal, then surrounds it with what real text has around it."""

import calendar
from random import Random

from ..lexicon.names import LANGUAGES
from ..transcript import MAX_TEXT_LENGTH, MAX_TRANSCRIPT_TOKENS
from . import cataloguer, clock, combined, old_forms, partial, parts, phrases, refusals
from .asides import with_aside, with_document_number, with_label
from .formats import Example, Style, Writer
from .inventory_phrases import OWN_OBJECTS
from .noise import roughen
from .partial_phrases import EVENTS
from .ranges import date_range
from .words import ordinary_word

LANGUAGE_SHARES = (22, 26, 11, 11, 10, 10, 10)


def numbered_document(writer: Writer) -> Example:
    day, month = f"{writer.day:02}", f"{writer.month:02}"
    if writer.chance(0.2):
        return with_document_number(writer, writer.transcript()), writer.transcript()
    text = writer.random.choice("....-/").join((day, month, str(writer.year)))
    return with_document_number(writer, text), f"{day}/{month}/{writer.year}"


OLD_FORMS: dict[Style, float] = {
    old_forms.old_month: 2.5,
    old_forms.roman_year: 2.2,
    old_forms.dual_year: 0.8,
    old_forms.republican: 2,
    old_forms.ordinal_and_number: 0.3,
}
PARTIAL_FORMS: dict[Style, float] = {
    partial.period: 10,
    partial.qualified: 11,
    date_range: 11,
    parts.season: 2,
    parts.half_or_quarter: 2,
    parts.republican_period: 2,
    parts.early: 2,
    parts.unknown_digits: 1,
    combined.divided_period: 3,
    combined.qualified_period: 6,
    combined.bound: 12,
    combined.two_bounds: 3,
    combined.qualified_range: 3,
    combined.mixed_range: 5,
    combined.shared_range: 4,
    combined.year_list: 10,
    combined.day_list: 2.5,
    cataloguer.corrected: 3,
    cataloguer.supplied: 3,
    cataloguer.with_event: 6,
    cataloguer.second_event: 3,
    cataloguer.both_calendars: 1,
    cataloguer.standard_notation: 3,
}
SHARES: dict[Style, float] = {
    Writer.prose: 33,
    Writer.separated: 7,
    Writer.numeric: 11,
    Writer.year_first: 4.5,
    Writer.compact: 3,
    Writer.logged: 3,
    Writer.localised: 1.5,
    partial.archive_day: 5,
    numbered_document: 1,
    **OLD_FORMS,
    **PARTIAL_FORMS,
    refusals.incomplete: 5,
    refusals.unknown_month: 2,
    refusals.relative: 2.5,
    refusals.several: 4,
    refusals.quantity: 1.5,
    refusals.number: 3,
    refusals.address: 1,
    refusals.plain_words: 2.2,
}
TAKE_WEEKDAY = (Writer.prose, Writer.separated, Writer.numeric, Writer.year_first)
TAKE_TIME = (*TAKE_WEEKDAY, Writer.localised, refusals.incomplete, refusals.relative, refusals.several)
MODERN_YEARS = {(1990, 2035): 30, (1900, 2100): 36, (1000, 2199): 33, (2200, 9999): 1}
ARCHIVE_YEARS = {(1990, 2035): 12, (1800, 2000): 35, (1400, 1800): 28, (1000, 2199): 25}


def draw_example(random: Random) -> Example:
    """A text, and what the model should write for it."""
    while True:
        style = random.choices(list(SHARES), list(SHARES.values()))[0]
        is_old = style in (*OLD_FORMS, *PARTIAL_FORMS, partial.archive_day, refusals.quantity)
        is_old |= style is refusals.several and random.random() < 0.5
        writer = _draw_date(
            random, ARCHIVE_YEARS if is_old else MODERN_YEARS, style in (Writer.numeric, Writer.year_first)
        )
        text, transcript = style(writer)
        if style in (*PARTIAL_FORMS, refusals.quantity):
            text = _in_archive(writer, text)
        else:
            text, transcript = _with_weekday_and_time(writer, style, text, transcript)
            text = _in_context(writer, text, is_date=not transcript.startswith("["))
        text = roughen(random, text)
        # The text leaves room for characters that the tokenizer expands.
        if len(text) <= MAX_TEXT_LENGTH - 10 and len(transcript) < MAX_TRANSCRIPT_TOKENS:
            return text, transcript


def _with_weekday_and_time(writer: Writer, style: Style, text: str, transcript: str) -> Example:
    random = writer.random
    if style in (Writer.year_first, Writer.numeric) and writer.chance(0.35 if style is Writer.year_first else 0.02):
        return text + clock.machine_time(random, compact=False), transcript
    if style in (*TAKE_WEEKDAY, *OLD_FORMS, refusals.incomplete) and writer.chance(0.12):
        text = f"{writer.pick(phrases.ARTICLES)} {text}"
    if style in TAKE_WEEKDAY and writer.chance(0.25 if style is Writer.prose else 0.1):
        weekday, token = writer.weekday()
        shape = random.choice(("{w} {t}",) * 8 + ("{w}, {t}",) * 8 + ("{t} ({w})", "{t}, {w}", "{t} {w}", "{w} - {t}"))
        text, transcript = shape.format(w=weekday, t=text), transcript + token
    if style is Writer.numeric and writer.chance(0.02):  # as Italian computers long wrote it
        text += " " + clock.digital_time(random, ".")
    elif style in TAKE_TIME and writer.chance(
        0.15 if style is Writer.prose else 0.25 if style in TAKE_WEEKDAY else 0.1
    ):
        text = clock.with_time(random, text, writer.language)
    return text, transcript


def _draw_date(random: Random, years: dict[tuple[int, int], int], numeric: bool) -> Writer:
    language = random.choices(LANGUAGES, LANGUAGE_SHARES)[0]
    first, last = random.choices(list(years), list(years.values()))[0]
    year, month = random.randint(first, last), random.randint(1, 12)
    day = 1 if random.random() < 0.03 else random.randint(1, calendar.monthrange(year, month)[1])
    # Impossible dates teach the model to write down what it reads, and never to mend it.
    if random.random() < 0.05:
        day = random.choice((29, 30, 31, 31, 32, 0, random.randint(32, 39), random.randint(32, 99) if numeric else 30))
        month = random.choice((2, 2, 4, 6, 9, 11, month))
    if numeric and random.random() < 0.03:
        month = random.choice((0, 13, random.randint(13, 31), random.randint(13, 99)))
    return Writer(random, language, year, month, day)


def _in_archive(writer: Writer, text: str) -> str:
    """A word after a year is set off from it, since "1914 soldiers" is no date."""
    random, word = writer.random, ordinary_word(writer.random, writer.language)
    if writer.chance(0.08):
        text = f"{writer.pick(EVENTS).format(place=word)} {text}"
    elif writer.chance(0.04):
        words = " ".join(ordinary_word(random, writer.language) for _ in range(random.choice((1, 1, 2, 4))))
        text = words + random.choice((" ", " ", ", ", ": ", ". ", " (")) + text
    elif writer.chance(0.025):
        text = with_label(writer, text)
    if writer.chance(0.012):  # This bound has its own object: "XVIIe siècle après un incendie".
        return f"{text} {writer.pick(OWN_OBJECTS)} {word}"
    if writer.chance(0.04):
        place = writer.pick(phrases.FOLLOW_UPS).split()[0] if writer.chance(0.3) else ""
        text += (
            f" {place} {word}"
            if 0 < len(place) < 4 and place.isalpha()
            else random.choice((", {}", " ({})")).format(word)
        )
    return text


def _in_context(writer: Writer, text: str, is_date: bool) -> str:
    random = writer.random

    def words(most: int) -> str:
        return " ".join(ordinary_word(random, writer.language) for _ in range(random.randint(1, most)))

    def phrase(table: dict[str, list[str]]) -> str:
        return writer.pick(table).format(
            place=words(1), name=words(2), number=random.randrange(10 ** random.randint(1, 6))
        )

    if writer.chance(0.1):
        text = with_aside(writer, text)
    if is_date and writer.chance(0.004):  # this question mark is the sentence's, and casts no doubt on the date
        return f"{phrase(phrases.QUESTIONS)} {text}{random.choice(('?', ' ?'))}"
    if is_date and writer.chance(0.035):
        text = f"{phrase(phrases.DEADLINES)} {text}"
    elif writer.chance(0.15):
        text = f"{phrase(phrases.LEAD_INS)} {text}"
    elif writer.chance(0.06):
        text = words(3) + random.choice((" ", " ", ", ", ": ", " - ", "_", f" {writer.pick(phrases.ARTICLES)} ")) + text
    if writer.chance(0.05):
        text = f"{text} {phrase(phrases.FOLLOW_UPS)}"
    elif writer.chance(0.04):
        text += random.choice((" ", " ", ", ", " - ", ". ", ": ", "_", ".")) + words(3)
    elif is_date and writer.chance(0.004):
        text += " -"
    if writer.chance(0.005):
        text = f"https://{words(1)}.org/{text}/{words(3).replace(' ', '-')}"
    if writer.chance(0.012):
        text = random.choice((f"{words(14)} {text}", f"{text} {words(14)}", f"{words(8)} {text} {words(8)}"))
    return text
