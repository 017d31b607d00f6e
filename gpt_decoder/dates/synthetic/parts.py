"""Periods that are cut out of a year or a century, and years that the ordinary calendar does not write."""

from ..lexicon.old_words import roman
from . import inventory_phrases as phrases
from .formats import Example, Writer
from .noise import typo
from .old_forms import republican_month_name, republican_year
from .partial_phrases import PART_OF, YEARS
from .phrases import AFTER_YEAR, DAY_TO_MONTH


def _one_of(writer: Writer, table: dict[str, list[str]], index: int) -> str:
    return writer.random.choice(table[writer.language][index].split("/"))


def season_name(writer: Writer, number: int) -> str:
    name = _one_of(writer, phrases.SEASONS, number - 1)
    return typo(writer.random, name) if len(name) > 5 and writer.chance(0.04) else name


def season(writer: Writer) -> Example:
    """été 1914; Winter 1914/15."""
    number, year = writer.random.randint(1, 4), writer.year
    name = season_name(writer, number)
    if number == 4 and writer.chance(0.35):
        second = str(year + 1)[writer.random.choice((0, 2)) :]
        return f"{name} {year}{writer.random.choice('/-')}{second}", f"{year}={second}-s4"
    if writer.chance(0.1):
        return f"{year}{writer.random.choice((', ', ' '))}{name}", f"{year}-s{number}"
    lead = writer.pick(phrases.IN_SEASON) if writer.chance(0.15) else ""
    return f"{lead}{name}{writer.pick(phrases.OF_YEAR)}{year}", f"{year}-s{number}"


def half_or_quarter(writer: Writer) -> Example:
    """1er semestre 1950; Q3 1950."""
    letter, count, names = writer.random.choice((("h", 2, phrases.HALF_YEARS), ("q", 4, phrases.QUARTERS)))
    number = writer.random.randint(1, count)
    rank = _one_of(writer, phrases.RANKS, number - 1)
    if number == count and writer.chance(0.2):
        rank = writer.pick(phrases.LAST)
    text = f"{rank} {writer.pick(names)}"
    if writer.chance(0.15):
        text = f"{writer.random.choice('HS' if letter == 'h' else 'QQT')}{number}"
    shape = writer.random.choice(("{y}, {t}", "{y} {t}")) if writer.chance(0.12) else "{t}{of}{y}"
    return shape.format(t=text, of=writer.pick(phrases.OF_YEAR), y=writer.year), f"{writer.year}-{letter}{number}"


def part_of(writer: Writer, text: str, transcript: str) -> Example:
    """fin 1833; 2e quart du XIXe siècle; letztes Drittel Juli 1809."""
    kind = writer.random.random()
    if kind < 0.35 and not transcript.startswith("r"):
        pieces = writer.random.randint(2, 4)
        if transcript.isdigit() and writer.language == "en":  # Its halves and quarters have their own transcripts.
            pieces = 3
        number = writer.random.randint(1, pieces)
        is_last = number == pieces and writer.chance(0.6)
        rank = writer.pick(phrases.LAST) if is_last else _one_of(writer, phrases.RANKS, number - 1)
        part = f"{rank} {phrases.FRACTIONS[writer.language][pieces - 2]}"
        link = writer.pick(phrases.OF_PERIOD)
    else:
        part, link = writer.pick(phrases.EDGES if kind < 0.75 or transcript.isdigit() else PART_OF), " "
    if writer.chance(0.07) and len(part) > 3 and not part.endswith((" de", " of", " du", " des", " del", " do")):
        return writer.random.choice(("{} ({})", "{}, {}")).format(text, part), f"{transcript}*"
    return f"{part}{link}{text}".replace("- ", "-", 1), f"{transcript}*"


def republican_period(writer: Writer) -> Example:
    """an IX; frimaire an VIII."""
    writer.language = "fr"
    year = writer.random.randint(1, 14)
    text, transcript = f"an {republican_year(writer, year)}", f"r{year:02}"
    if writer.chance(0.5):
        return writer.random.choice(("", "", "", "l'")) + text, transcript
    name = republican_month_name(writer, writer.month)
    shape = writer.random.choice(("{m} {y}",) * 6 + ("{m} de l'{y}", "{m}, {y}", "{y}, {m}"))
    return shape.format(m=name, y=text), f"{transcript}-{writer.month:02}"


def early(writer: Writer) -> Example:
    """25 décembre 800; l'an 987. Three digits below 220 are more often a year that lost its last digit."""
    year = writer.random.randint(220, 999)
    text = str(year)
    if writer.chance(0.2):
        year = writer.random.randint(100, 999)
        text = f"{year} {writer.random.choice([era for era in AFTER_YEAR[writer.language] if '.' in era])}"
    kind = writer.random.random()
    if kind < 0.4:
        day = f"{writer.any_day(0.03)}{writer.pick(DAY_TO_MONTH)}{writer.month_name(0.2)} {text}"
        if writer.language == "en" and writer.chance(0.5):
            day = f"{writer.month_name(0.2)} {writer.day}, {text}"
        return day, f"{year:04}-{writer.month:02}-{writer.day:02}"
    if kind < 0.6:
        return f"{writer.month_name(0)} {text}", f"{year:04}-{writer.month:02}"
    lead = (
        writer.pick(YEARS)
        if writer.chance(0.65)
        else {"fr": "en", "es": "en", "it": "nel", "pt": "em"}.get(writer.language, "in")
    )
    return (f"{lead} {text}" if text.isdigit() else text), f"{year:04}"


def bare_early_year(writer: Writer) -> Example:
    """950, which is a year only after a qualifier."""
    year = writer.random.randint(220, 999)
    return str(year), f"{year:04}"


def unknown_digits(writer: Writer) -> Example:
    """18..; 185-; [18--]; 18uu."""
    unknown = writer.random.choice((1, 2))
    known, sign = writer.year // 10**unknown, writer.random.choice("..--uuxXX_*" if unknown == 2 else ".--uuxXX_")
    text = f"{known}{sign * unknown}" + ("." if sign == "." and unknown == 2 and writer.chance(0.2) else "")
    return (f"[{text}]" if writer.chance(0.25) else text), f"{known}{'x' * unknown}"


def bare_century(writer: Writer) -> Example:
    """début XXe, where the word "siècle" is left out."""
    writer.language, rank = "fr", writer.random.randint(11, 21)
    text = roman(rank) + writer.random.choice(("e", "e", "ème"))
    if writer.chance(0.3):
        return text, f"c{rank}"
    return part_of(writer, text if writer.chance(0.8) else f"{rank}e", f"c{rank}")
