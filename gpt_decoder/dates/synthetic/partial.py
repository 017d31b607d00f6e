"""Months, years, decades and centuries; and what makes any date approximate, uncertain or a bound."""

from ..lexicon.old_words import ITALIAN_CENTURIES, roman
from . import partial_phrases as phrases
from .clock import with_time
from .formats import Example, Style, Writer
from .old_forms import both_years, dual_year, old_month, old_month_name, republican
from .parts import part_of
from .phrases import AFTER_YEAR, BEFORE_YEAR


def any_year(writer: Writer) -> str:
    kind = writer.random.random()
    return writer.spelt(writer.year, "year") if kind < 0.1 else writer.roman_year() if kind < 0.16 else str(writer.year)


def month(writer: Writer) -> Example:
    """mars 1957; 03/1957; ?? March 1957."""
    random, year = writer.random, writer.year
    name, transcript = (
        old_month_name(writer) if writer.chance(0.05) else writer.month_name(),
        f"{year}-{writer.month:02}",
    )
    if writer.chance(0.02):
        years, written = both_years(writer)
        return f"{writer.month_name(0.6)} {years}", f"{written}-{writer.month:02}"
    if writer.chance(0.72):
        linked = writer.chance(0.7 if writer.language in ("es", "pt") else 0.08)
        return name + (writer.pick(BEFORE_YEAR) if linked else random.choice((" ",) * 7 + (", ",))) + any_year(
            writer
        ), transcript
    unknown, separator = random.choice(("??", "xx", "__", "--", "..")), random.choice("//-.. ")
    if writer.chance(0.2):
        # After a year ending in 00 to 11, the number could end a range too. The calendar sees to that.
        return f"{year}{random.choice('---/')}{writer.month:02}", transcript.replace(
            "-", ":" if year % 100 < 12 else "-"
        )
    texts = (
        *[f"{writer.digits(writer.month)}{separator}{year}"] * 4,
        *[f"{name}{separator}{year}", f"{year}{separator}{writer.month_name()}"] * 2,
        f"{year}, {name}",
        f"{year}.{writer.month:02}",
        f"{roman(writer.month)}{random.choice('./-')}{year}",
        f"{unknown}{separator}{writer.month:02}{separator}{year}",
        f"{unknown} {name} {year}",
        f"{year}-{writer.month:02}-{unknown}",
    )
    return random.choice(texts), transcript


def year(writer: Writer) -> Example:
    """1448; anno MDCLV."""
    text = any_year(writer)
    if writer.chance(0.15):
        text = f"{writer.pick(phrases.YEARS)} {text}"
    elif writer.chance(0.03):
        text = f"{text} {writer.pick(AFTER_YEAR)}"
    return text, str(writer.year)


def decade_transcript(writer: Writer, shape: str) -> str:
    return f"{writer.year // 10}{'s' if writer.year % 100 < 10 and shape.endswith('s') else 'x'}"


def decade(writer: Writer) -> Example:
    """les années 1870; [187-]."""
    if writer.chance(0.08):
        return writer.random.choice(("{}X", "{}x", "[{}-]", "{}?")).format(writer.year // 10), f"{writer.year // 10}x"
    shape = writer.pick(phrases.DECADES)
    return shape.format(writer.year // 10 * 10), decade_transcript(writer, shape)


def century_rank(writer: Writer, rank: int, style: float) -> str:
    """`style`, from 0 to 1, chooses among words, Roman numerals and digits."""
    if style < 0.12:
        return writer.spelt(rank, "cardinal" if writer.language in ("es", "pt") else "ordinal")
    suffix = writer.pick(phrases.CENTURY_SUFFIXES)
    if writer.language == "en" and not 4 <= rank <= 20:
        suffix = ("st", "nd", "rd")[rank % 10 - 1]
    return (roman(rank) if style < (0.2 if writer.language in ("en", "de", "nl") else 0.8) else str(rank)) + suffix


def any_century(writer: Writer) -> int:
    return writer.random.randint(11, 21) if writer.chance(0.85) else writer.random.randint(1, 10)


def century(writer: Writer) -> Example:
    """XIXe siècle; il Settecento; 18XX."""
    random, hundreds = writer.random, writer.year // 100
    if writer.chance(0.05):
        return random.choice(("{}XX", "{}xx", "[{}--]", "{}??")).format(hundreds), f"{hundreds}xx"
    if writer.language == "it" and 12 <= hundreds <= 19 and writer.chance(0.2):
        return random.choice(("", "il ", "nel ")) + ITALIAN_CENTURIES[hundreds - 12], f"{hundreds}xx"
    rank = any_century(writer)
    return writer.pick(phrases.CENTURIES).format(century_rank(writer, rank, random.random())), f"c{rank:02}"


def period(writer: Writer) -> Example:
    """Any of those four, perhaps only a part of it."""
    style = writer.random.choices((month, year, decade, century), (38, 30, 13, 19))[0]
    text, transcript = style(writer)
    if text[0].isalnum() and ":" not in transcript and writer.chance(0.15 if style in (decade, century) else 0.05):
        return part_of(writer, text, transcript)
    if style in (month, year) and writer.chance(0.17):
        text = f"{writer.pick(phrases.IN)} {text}"
    return text, transcript


def qualifier(writer: Writer, own: dict[str, list[str]], anywhere: list[str]) -> str:
    return (
        writer.random.choice(anywhere) if writer.chance(0.6 if writer.language == "en" else 0.25) else writer.pick(own)
    )


def approximately(writer: Writer) -> str:
    return qualifier(writer, phrases.APPROXIMATE, phrases.APPROXIMATE_ANYWHERE)


def perhaps(writer: Writer) -> str:
    return writer.random.choice(phrases.UNCERTAIN_ANYWHERE) if writer.chance(0.75) else writer.pick(phrases.UNCERTAIN)


def archive_day(writer: Writer) -> Example:
    """6 JUN 1811: the plain form, which family trees and catalogues use most."""
    month_first = writer.language == "en" and writer.chance(0.3)
    shape = writer.random.choice(("{m} {d}, {y}", "{m} {d} {y}")) if month_first else "{d} {m} {y}"
    return shape.format(d=writer.digits(writer.day), m=writer.month_name(0.5), y=writer.year), writer.transcript()


def qualified(writer: Writer) -> Example:
    """vers 1448; 3 mai 1790 (?); BEF 6 JUN 1811."""
    random = writer.random
    days: dict[Style, float] = {
        archive_day: 17,
        Writer.prose: 16,
        Writer.numeric: 5,
        Writer.year_first: 2,
        Writer.separated: 2,
    }
    days |= {dual_year: 1.5, old_month: 1, republican: 1}
    styles = days | {year: 29, month: 16, decade: 5, century: 3}
    style = random.choices(list(styles), list(styles.values()))[0]
    text, transcript = style(writer)
    if ":" in transcript or "?" in text:
        return text, transcript
    if style is year and writer.chance(0.02):
        return text + random.choice(("-", "-", " -", "-...", "-present", " onwards")), f"{transcript}:"
    if style in (year, month) and writer.chance(0.06):
        since = writer.chance(0.5)
        return writer.pick(phrases.SINCE if since else phrases.UNTIL).format(
            text
        ), f"{transcript}:" if since else f":{transcript}"
    shape, marked = random.choices(
        (
            (approximately(writer), "{}~"),
            (perhaps(writer), "{}?"),
            (random.choice(phrases.APPROXIMATE_AND_UNCERTAIN), "{}%"),
            (qualifier(writer, phrases.BEFORE, phrases.BEFORE_ANYWHERE), ":{}"),
            (qualifier(writer, phrases.AFTER, phrases.AFTER_ANYWHERE), "{}:"),
        ),
        (42, 13, 2, 22, 21),
    )[0]
    if style in days and writer.chance(0.04):
        text = f"{writer.weekday()[0]} {text}"
    elif style in days and writer.chance(0.04):
        text = with_time(random, text, writer.language)
    if ":" in marked and writer.chance(0.04):
        text = random.choice(("c. {}", "ca. {}", "{}?")).format(text)
        transcript += "?" if text.endswith("?") else "~"
    elif style in days and writer.chance(0.6 if writer.language in ("fr", "de") else 0.15):
        text = f"{writer.pick(phrases.DAY_ARTICLES)} {text}"
    return shape.format(text).replace(" de le ", " du ").replace(" à le ", " au "), marked.format(transcript)
