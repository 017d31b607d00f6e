"""Draws a date or a refusal, then surrounds it with what real text has around it."""

import calendar
from collections.abc import Callable
from random import Random

from ..transcript import MAX_TEXT_LENGTH
from . import clock, phrases, refusals
from .asides import with_aside
from .formats import Example, Writer
from .noise import roughen
from .words import ordinary_word

LANGUAGE_SHARES = (22, 26, 11, 11, 10, 10, 10)
SHARES: dict[Callable[[Writer], Example], float] = {
    Writer.prose: 38,
    Writer.separated: 9,
    Writer.numeric: 14,
    Writer.year_first: 6,
    Writer.compact: 3.5,
    Writer.logged: 4,
    Writer.localised: 2,
    refusals.partial: 8,
    refusals.unknown_month: 2,
    refusals.relative: 2,
    refusals.several: 4,
    refusals.number: 3.5,
    refusals.address: 1.5,
    refusals.plain_words: 2.5,
}
TAKE_WEEKDAY = (Writer.prose, Writer.separated, Writer.numeric, Writer.year_first)
TAKE_TIME = (*TAKE_WEEKDAY, Writer.localised, refusals.partial, refusals.relative, refusals.several)


def draw_example(random: Random) -> Example:
    """A text, and what the model should write for it."""
    while True:
        style = random.choices(list(SHARES), list(SHARES.values()))[0]
        writer = _draw_date(random, numeric=style in (Writer.numeric, Writer.year_first))
        text, transcript = style(writer)
        if style in (Writer.year_first, Writer.numeric) and writer.chance(0.35 if style is Writer.year_first else 0.02):
            text += clock.machine_time(random, compact=False)
        else:
            if style in (*TAKE_WEEKDAY, refusals.partial) and writer.chance(0.12):
                text = f"{writer.pick(phrases.ARTICLES)} {text}"
            if style in TAKE_WEEKDAY and writer.chance(0.25 if style is Writer.prose else 0.1):
                weekday, token = writer.weekday()
                shape = random.choice(
                    ("{w} {t}",) * 8 + ("{w}, {t}",) * 8 + ("{t} ({w})", "{t}, {w}", "{t} {w}", "{w} - {t}")
                )
                text, transcript = shape.format(w=weekday, t=text), transcript + token
            if style is Writer.numeric and writer.chance(0.02):  # as Italian computers long wrote it
                text += " " + clock.digital_time(random, ".")
            elif style in TAKE_TIME and writer.chance(0.15 if style is Writer.prose else 0.27):
                text = clock.with_time(random, text, writer.language)
        text = roughen(random, _in_context(writer, text))
        if len(text) <= MAX_TEXT_LENGTH - 10:  # room for characters that the tokenizer expands
            return text, transcript


def _draw_date(random: Random, numeric: bool) -> Writer:
    language = random.choices(phrases.LANGUAGES, LANGUAGE_SHARES)[0]
    first, last = random.choices(((1990, 2035), (1900, 2100), (1000, 2199), (2200, 9999)), (32, 40, 27, 1))[0]
    year, month = random.randint(first, last), random.randint(1, 12)
    day = 1 if random.random() < 0.03 else random.randint(1, calendar.monthrange(year, month)[1])
    # Impossible dates teach the model to write down what it reads, and never to mend it.
    if random.random() < 0.05:
        day = random.choice((29, 30, 31, 31, 32, 0, random.randint(32, 39), random.randint(32, 99) if numeric else 30))
        month = random.choice((2, 2, 4, 6, 9, 11, month))
    if numeric and random.random() < 0.03:
        month = random.choice((0, 13, random.randint(13, 31), random.randint(13, 99)))
    return Writer(random, language, year, month, day)


def _in_context(writer: Writer, text: str) -> str:
    random = writer.random

    def words(most: int) -> str:
        return " ".join(ordinary_word(random, writer.language) for _ in range(random.randint(1, most)))

    def phrase(table: dict[str, list[str]]) -> str:
        return writer.pick(table).format(
            place=words(1), name=words(2), number=random.randrange(10 ** random.randint(1, 6))
        )

    if writer.chance(0.1):
        text = with_aside(writer, text)
    if writer.chance(0.16):
        text = f"{phrase(phrases.LEAD_INS)} {text}"
    elif writer.chance(0.06):
        text = words(3) + random.choice((" ", " ", ", ", ": ", " - ", "_", f" {writer.pick(phrases.ARTICLES)} ")) + text
    if writer.chance(0.05):
        text = f"{text} {phrase(phrases.FOLLOW_UPS)}"
    elif writer.chance(0.04):
        text += random.choice((" ", " ", ", ", " - ", ". ", ": ", "_", ".")) + words(3)
    if writer.chance(0.005):
        text = f"https://{words(1)}.org/{text}/{words(3).replace(' ', '-')}"
    if writer.chance(0.012):
        text = random.choice((f"{words(14)} {text}", f"{text} {words(14)}", f"{words(8)} {text} {words(8)}"))
    return text
