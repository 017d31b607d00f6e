"""Complete dates as old registers and letters write them."""

from ..lexicon.names import fold
from ..lexicon.old_words import LATIN_DAYS, LATIN_MONTHS, NUMBERED_ENDINGS, NUMBERED_MONTHS, REPUBLICAN_MONTHS, roman
from .formats import Example, Writer
from .noise import typo
from .phrases import ARTICLES, BEFORE_YEAR, DAY_TO_MONTH
from .words import in_words


def old_month_name(writer: Writer) -> str:
    if writer.month in NUMBERED_MONTHS and writer.chance(0.75):
        gap = writer.random.choice(("",) * 6 + (" ", " ", "."))
        return writer.random.choice(NUMBERED_MONTHS[writer.month]) + gap + writer.random.choice(NUMBERED_ENDINGS)
    return writer.random.choice(LATIN_MONTHS[writer.month - 1].split())


def old_month(writer: Writer) -> Example:
    """27 Xbre 1829; die 5 Martii 1671."""
    random = writer.random
    if writer.chance(0.35):
        writer.month = random.choice(list(NUMBERED_MONTHS))
    month, day = old_month_name(writer), writer.any_day(0.08)
    year = writer.roman_year() if writer.chance(0.15) else writer.year
    if writer.chance(0.6 if month[0].isalpha() and "b" not in month[:5] else 0.2):
        if 1 <= writer.day <= 31:
            day = random.choice(
                (str(writer.day),) * 5 + (f"{writer.day}a", LATIN_DAYS[writer.day - 1], roman(writer.day))
            )
        day = random.choice(("die ", "die ", "")) + day + random.choice((" ", " ", " ", " mensis ", " die "))
        anno = random.choice(("", "", "anno ", "anno Domini ", "A.D. ", "Ao "))
        shape = random.choice(("{d}{m} {y}",) * 3 + ("{y} {d}{m}", "{y}, {d}{m}"))
        return shape.format(d=day, m=month, y=f"{anno}{year}"), writer.transcript()
    before_year = writer.pick(BEFORE_YEAR) if writer.chance(0.5 if writer.language in ("es", "pt") else 0.05) else " "
    if writer.chance(0.08):
        return f"{month} {day}, {year}", writer.transcript()
    return f"{day}{writer.pick(DAY_TO_MONTH)}{month}{before_year}{year}", writer.transcript()


def roman_year(writer: Writer) -> Example:
    """14 juillet MDCCLXXXIX; XX.IX.MDCCCLXX."""
    day = roman(writer.day) if 0 < writer.day < 32 and writer.chance(0.2) else writer.any_day(0.08)
    month, year = writer.month_name(0.15), writer.roman_year()
    if writer.chance(0.07) and writer.day and year.isalpha():
        text = writer.random.choice((".", "-", " · ", "/")).join((roman(writer.day), roman(writer.month), year))
    elif writer.language == "en" and writer.chance(0.4):
        text = f"{month} {day}, {year}"
    else:
        text = f"{day}{writer.pick(DAY_TO_MONTH)}{month}{writer.pick(BEFORE_YEAR) if writer.chance(0.2) else ' '}{year}"
    return text, writer.transcript()


def both_years(writer: Writer) -> Example:
    """1721/22. Where the year began on 25 March, its first months have two numbers."""
    if writer.chance(0.85):
        writer.month = writer.random.randint(1, 3)
    second = str(writer.year + writer.random.choice((1,) * 12 + (2, 5)))[-writer.random.choice((1, 2, 2, 2, 4)) :]
    return f"{writer.year}/{second}", f"{writer.year}={second}"


def dual_year(writer: Writer) -> Example:
    """9 FEB 1721/22."""
    years, written = both_years(writer)
    shape = writer.random.choice(("{d} {m} {y}",) * 4 + ("{m} {d}, {y}", "{m} {d} {y}"))
    day = writer.digits(writer.day) if writer.chance(0.7) else writer.any_day(0)
    return shape.format(d=day, m=writer.month_name(0.6), y=years), f"{written}-{writer.month:02}-{writer.day:02}"


def republican_month_name(writer: Writer, month: int) -> str:
    random, name = writer.random, REPUBLICAN_MONTHS[month - 1]
    if month == 13:
        return random.choice(("jour ", "jour ", "")) + name
    short = "niv" if month == 4 else name[:4]
    spellings = (short, f"{short}.", f"{short},", f"{name[:5]}.", typo(random, fold(name)))
    return random.choice(spellings) if writer.chance(0.2) else name


def republican_year(writer: Writer, year: int) -> str:
    spelt = in_words(writer.random, year, "fr", writer.random.choice(("cardinal",) * 3 + ("ordinal",)))
    return writer.random.choice((*[roman(year)] * 5, str(year), str(year), f"{year:02}", spelt))


def republican(writer: Writer) -> Example:
    """18 brumaire an VIII."""
    random, writer.language = writer.random, "fr"
    year = random.randint(1, 14) if writer.chance(0.95) else random.randint(15, 80)
    month = 13 if writer.chance(0.04) else writer.month
    writer.day = random.randint(1, 6) if month == 13 else writer.day
    name, number = republican_month_name(writer, month), republican_year(writer, year)
    link = random.choice((" an ",) * 8 + (" de l'an ", " de l'an ", " l'an ", ", an ", " year ", " "))
    ending = random.choice(("",) * 10 + (" de la République", " de la République française"))
    return f"{writer.any_day(0.2)} {name}{link}{number}{ending}", f"r{year:02}-{month:02}-{writer.day:02}"


def ordinal_and_number(writer: Writer) -> Example:
    """1903 den 8ten 3: the ordinal is the day, wherever the year stands."""
    suffixes = {"de": ("ten", "ten", "t", "te", "sten"), "en": ("th",), "fr": ("e", "ème"), "nl": ("e", "den")}
    writer.language = writer.random.choice(("de", "de", "de", *suffixes))
    day = f"{writer.pick(ARTICLES)} {writer.day}{writer.random.choice(suffixes[writer.language])}"
    shape = writer.random.choice(("{y} {d} {m}", "{y}, {d} {m}.", "{y} {d} {m}.", "{d} {m}. {y}"))
    return shape.format(y=writer.year, d=day, m=writer.month), writer.transcript()
