"""Texts that hold no date that can be read, with the transcript that says why."""

import datetime
import string
from dataclasses import replace

from babel.dates import format_timedelta
from babel.numbers import format_currency
from babel.units import format_unit

from ..lexicon.names import fold, month_names, months_near, weekday_names
from ..lexicon.old_words import REPUBLICAN_MONTHS
from ..transcript import INCOMPLETE, NOT_A_DATE, SEVERAL
from . import clock, partial, phrases
from .asides import COUNTERS
from .formats import SEPARATORS, Example, Writer
from .inventory_phrases import OR
from .noise import typo
from .old_forms import old_month_name
from .partial import approximately
from .partial_phrases import AFTER_ANYWHERE, BEFORE_ANYWHERE, CENTURIES, DECADES, RANGES
from .parts import season_name
from .ranges import date_range
from .words import in_words, ordinary_word


def _any_date(writer: Writer) -> str:
    return writer.random.choice((writer.prose, writer.prose, writer.numeric, writer.year_first, writer.separated))()[0]


def _span(writer: Writer) -> str:
    random = writer.random
    count = random.choice((1, 1, 2, 2, 3, 30, random.randint(2, 15), random.randint(2, 99)))
    unit = random.choice(("day", "day", "day", "week", "week", "month", "year"))
    span = format_unit(count, f"duration-{unit}", random.choice(("long",) * 5 + ("short",)), locale=writer.language)
    if not writer.chance(0.45):
        return span
    one = {"fr": "une", "en": "a", "es": "una", "de": "eine", "it": "un", "pt": "uma", "nl": "een"}[writer.language]
    return span.replace(
        str(count), one if count == 1 and writer.chance(0.6) else in_words(random, count, writer.language)
    )


def incomplete(writer: Writer) -> Example:
    """The year is missing or cut short, or the period is one that we do not write."""
    random = writer.random
    day, month, weekday = writer.any_day(0.25), writer.month_name(), writer.weekday()[0]
    year = writer.spelt(writer.year, "year") if writer.chance(0.2) else str(writer.year)
    separator, time = random.choice(SEPARATORS), clock.digital_time(random)
    day_and_month = random.choice((f"{day}{writer.pick(phrases.DAY_TO_MONTH)}{month}", f"{month} {day}"))
    unknown = random.choice(("??", "xx", "__", "?", "--"))
    period = writer.pick(phrases.PERIODS).format(
        n=writer.day % 4 + 1,
        week=random.randint(3, 53),
        weekday=weekday,
        month=month,
        nth=in_words(random, writer.day % 4 + 1, writer.language, "ordinal"),
    )
    full_weekday = weekday if len(weekday) > 5 else ""  # a short one may be a month too: "mar"
    republican = random.choice(REPUBLICAN_MONTHS[:12])
    texts = (
        *[day_and_month] * 5,
        f"{weekday} {day_and_month}",
        f"{weekday}, {day_and_month}",
        f"{weekday} {day_and_month} {time}",
        f"{day_and_month} {time}",
        f"{day_and_month} {phrases.BEFORE_TIME[writer.language][0]} {random.randrange(24):02}{time[3:5]}",
        f"{day_and_month} {random.randrange(24):02}{time[3:5]} {random.choice(('Uhr', 'hrs', 'hours', 'uur'))}",
        f"{writer.day}{separator}{month}",
        f"{month} '{writer.year % 100:02}",
        f"{month}{separator}{writer.year % 100:02}",
        writer.month_name(0),
        full_weekday or month,
        f"{weekday} {day}",
        f"{writer.digits(writer.day)}{random.choice('/-.')}{writer.month:02}",
        f"{writer.month}/{writer.day}",
        f"{writer.day:02}.{writer.month:02}.",
        f"{full_weekday} {max(writer.day, 13)} {writer.year}",
        f"{writer.pick(phrases.FEASTS)} {year}",
        season_name(writer, writer.day % 4 + 1) + random.choice(("", f" {writer.year % 100:02}")),
        f"{period} {year}",
        f"{period} {year}",
        f"{writer.year}-W{random.randint(1, 52):02}{random.choice(('', '-1', '-3', '-5'))}",
        f"{writer.year}-{random.randint(1, 366):03}",
        f"{writer.day:02}/{unknown}/{writer.year}",
        f"{day_and_month} {writer.year // 100}{unknown}",
        f"{day_and_month} {str(writer.year)[:3]}",
        f"{writer.day:02}/{writer.month:02}/{str(writer.year)[:3]}",
        f"{writer.day}{separator}{writer.month}{separator}{writer.year % 10}",
        f"{writer.day} {old_month_name(writer)}",
        random.choice((f"{writer.day} {republican}", republican)),
        writer.pick(DECADES).format(random.choice(("", "'")) + str(writer.year % 100 // 10 * 10).zfill(2)),
        approximately(writer).format(random.choice((day_and_month, writer.year % 200 + 10))),
        random.choice(BEFORE_ANYWHERE + AFTER_ANYWHERE).format(random.choice((day_and_month, writer.year % 200 + 10))),
    )
    return random.choice(texts), INCOMPLETE


def unknown_month(writer: Writer) -> Example:
    """Shaped like a date, but the word in the middle is no month, or could be either of two."""
    random = writer.random
    word = ordinary_word(random, writer.language)
    if writer.chance(0.35):
        name = fold(random.choice(month_names(writer.language, random.choice((3, 5, 6, 7)))[0]))
        doubtful = random.choice((typo(random, name), typo(random, name), name[:2], "jui"))
        if len(months_near().get(doubtful, ())) > 1 or doubtful in ("jui", "ju", "ma"):
            word = doubtful
    elif writer.chance(0.25):
        word = "".join(random.choices(string.ascii_lowercase, k=random.randint(3, 5)))
        word = "xyz" if word in months_near() else word
    elif writer.chance(0.35):  # an initial, which is no Roman numeral
        word = random.choice("JFMASONDJMAbceghklprt") + random.choice(("", ".", "."))
    shape = random.choice(("{d} {w} {y}", "{d} {w} {y}", "{d}{link}{w} {y}", "{w} {d}, {y}", "{d}-{w}-{y}"))
    year = random.choice((writer.year, writer.year, writer.year % 100))
    return shape.format(d=writer.any_day(), w=word, y=year, link=writer.pick(phrases.DAY_TO_MONTH)), INCOMPLETE


def relative(writer: Writer) -> Example:
    """A date that depends on today's, or is counted from another."""
    names = {"weekday": writer.weekday()[0], "month": writer.month_name(), "day": writer.day}
    kind = writer.random.random()
    if kind < 0.45:
        offset = writer.pick(phrases.OFFSETS).format(span=_span(writer), **names)
        return f"{offset} {_any_date(writer) if writer.chance(0.9) else partial.year(writer)[0]}", INCOMPLETE
    if kind < 0.65:
        offset = (
            writer.pick(phrases.OFFSETS_AFTER) if writer.chance(0.4) else writer.random.choice(("+ {span}", "+{span}"))
        )
        return f"{_any_date(writer)} {offset.format(span=_span(writer))}", INCOMPLETE
    if kind < 0.87:
        return writer.pick(phrases.RELATIVE).format(**names), INCOMPLETE
    delta = datetime.timedelta(hours=writer.random.choice((-1, 1)) * int(2 ** writer.random.uniform(0, 17)))
    return format_timedelta(delta, add_direction=True, locale=writer.language), INCOMPLETE


def several(writer: Writer) -> Example:
    """Two dates that are no range, or a range with no year."""
    random = writer.random
    other = replace(writer, day=(writer.day + random.randrange(20)) % 31 + 1)
    later = replace(other, month=random.randint(1, 12), year=writer.year + random.choice((0, 0, 1, 7, 60)))
    link = writer.pick(OR)
    kind = random.random()
    if kind < 0.03:
        pair = (f"{each.year}{each.month:02}{each.day:02}" for each in (writer, later))
        return random.choice((link, "{}_{}", "{}-{}", "{} {}")).format(*pair), SEVERAL
    if kind < 0.33:
        style = random.choice((Writer.prose, partial.archive_day, Writer.numeric, Writer.year_first, Writer.separated))
        first, second = style(writer)[0], style(later)[0] if writer.chance(0.8) else _any_date(later)
        if writer.chance(0.55):
            word = ordinary_word(random, writer.language)
            link = random.choice(("{} {}", "{} / {}", "{} ({})", f"{{}}, {word} {{}}"))
        return link.format(first, second), SEVERAL
    days = link.format(writer.any_day(0.05), other.any_day(0.05))
    month, year, next_year = writer.month_name(), writer.year, later.year + 1
    span = writer.pick(RANGES) if writer.chance(0.6) else random.choice(("{}-{}", "{} - {}"))
    gap = random.choice((" ", " ", " ", "-", "- "))
    texts = (
        f"{days}{writer.pick(phrases.DAY_TO_MONTH)}{month} {year}",
        f"{days} {month} {year}",
        f"{days} {month}",
        f"{span.format(writer.any_day(0.05), other.any_day(0.05))}{writer.pick(phrases.DAY_TO_MONTH)}{month}",
        span.format(f"{writer.day} {month}", f"{later.day} {later.month_name()}"),
        span.format(f"{month} {writer.day}", other.day),
        span.format(month, later.month_name()),
        f"{writer.prose()[0]}, {ordinary_word(random, writer.language)} {later.any_day()} {later.month_name()}",
        f"{month} {days}, {year}",
        f"{writer.day}{random.choice(('/', ', '))}{other.day} {month} {year}",
        link.format(f"{writer.any_day()} {month}", f"{later.any_day()} {later.month_name()} {year}"),
        link.format(f"{month} {writer.day}", f"{later.month_name()} {later.day}, {year}"),
        link.format(f"{month} {year}", f"{later.month_name()} {later.year}"),
        *[link.format(month + gap.strip(), f"{later.month_name()}{gap}{year}")] * 2,
        link.format(f"{writer.day} {month}", f"{later.month_name()} {year}"),
        *[link.format(year, random.choice((next_year, next_year, next_year % 100)))] * 2,
        approximately(writer).format(link.format(year, next_year)),
        link.format(f"{writer.day} {month} {year}", next_year),
        random.choice(("{} ({})", "{} {}")).format(year, next_year),
        approximately(writer).format(year)
        + f"{random.choice(',;')} {ordinary_word(random, writer.language)} {next_year}",
        writer.pick(CENTURIES).format(
            link.format(*(partial.century_rank(writer, 11 + year % 9 + n, 0.5) for n in (0, 1)))
        ),
    )
    return random.choice(texts), SEVERAL


def quantity(writer: Writer) -> Example:
    """A number that could be a year, but for the word beside it."""
    random = writer.random
    label = random.choice(
        (writer.pick(COUNTERS), writer.pick(COUNTERS), "Inv.", "Inv.-Nr.", "lot n°", "ID", "cote", "$")
    )
    unit = random.choice(phrases.UNITS) if writer.chance(0.7) else ordinary_word(random, writer.language)
    amount = random.choice((writer.year,) * 4 + (f"{writer.year}-{writer.year + writer.day}", writer.year % 900 + 100))
    if writer.chance(0.2):
        return f"{writer.pick(RANGES).format(writer.year, writer.year + 50 * writer.month)} {unit}", NOT_A_DATE
    if writer.chance(0.45):
        return f"{label} {amount}", NOT_A_DATE
    return (approximately(writer) if writer.chance(0.15) else "{}").format(f"{amount} {unit}"), NOT_A_DATE


def number(writer: Writer) -> Example:
    """Phone numbers, prices, versions, measurements and codes."""
    random = writer.random
    shapes = (
        "0N NN NN NN NN",
        "0N.NN.NN.NN.NN",
        "0N-NN-NN-NN-NN",
        "0N 1N 0N 2N NN",
        "0N.0N.1N.NN.NN",
        "0NNNNNNNNN",
        "+NN N NN NN NN NN",
        "+NN NNN NNN NNN",
        "+NNNNNNNNNNN",
        "(NNN) NNN-NNNN",
        "NNN-NNN-NNNN",
        "NNN-NNNN",
        "NNN-NN-NNNN",
        "1-800-NNN-NNNN",
        "0NN NNN NN NN",
        "0NNN/NN.NN.NN",
        "0NN-NNNNNNN",
        "NNN NNN NNN",
        "1NN.1NN.N.NN",
        "1N.N.N.N",
        "1N.1N.1N.NN",
        "N.N.N",
        "N.NN.N",
        "978-N-NN-NNNNNN-N",
        "NNNN NNNN NNNN NNNN",
        "N",
        "NNN",
        "NNNNN",
        "NNNNN",
        "NNNNNNN",
        "NNNNNNNNN",
        "1NN7NNNNNN",
        "1NN5NNNNNNNNN",
        "N.NNNNN",
        "NN,NNN.NN",
        "N NNN NNN",
        "N.NNN.NNN",
        "NN %",
        "NN,N kg",
        "NNxNNxNN",
        "NN x NN x NN cm",
        "NN.NNNN, N.NNNN",
        "N+N=NN",
        "NNNNN-NNN",
        "NNNN AB",
        "AB-NNN-CD",
        "-NN",
        "NN°C",
        "N-N N-N N-N",
        "NN4NNNNN",
        "N.NN",
        "N,N",
        "N-N",
        "NN./",
        "NN.",
        "NNN-NNN",
        "N m",
        "NN km",
    )
    kind = random.random()
    if kind < 0.62:
        text = writer.fill(random.choice(shapes))
        if len(text) == 8 and text.isdigit():  # eight digits, with neither a month nor a year in the right place
            text = text[:4] + "7" + text[5:]
    elif kind < 0.8:
        amount = round(10 ** random.uniform(0, 7), random.choice((0, 2)))
        text = format_currency(amount, random.choice(("EUR", "USD", "GBP", "CHF", "BRL")), locale=writer.language)
    elif kind < 0.92:
        label = random.choice(phrases.LABELS)
        shape = random.choice(
            ("N.N.NN", "N.1N.NN", "1N.N.2N", "N.N.20NN")
            if label[0] in "vrb" and "f" not in label
            else ("NNNNNN", "1N0NNN", "NNNN", "NN-NNN")
        )
        text = label + writer.fill(shape)
        if writer.chance(0.25):  # the digits of a date, with a word that says they are none
            digits = random.choice(("20NN0N1N", "19NN1N2N", "1N-0N-NN", "2N-1N-NN", "0N.1N.NN"))
            text = writer.fill(random.choice(phrases.NOT_DATES).format(digits))
        elif writer.chance(0.25):
            suffix = random.choice(
                ("-beta", "-alpha", "-rcN", "-dev", ".devN", "-snapshot", "bN", "+buildN", "-beta.N", " LTS")
            )
            text = writer.fill(random.choice(("N.N.NN", "N.1N.1N", "1N.N.2N")) + suffix)
    else:
        text = clock.written_time(random, writer.language)
        text = text if ":" in text or "." not in text else clock.digital_time(random)
    return text, NOT_A_DATE


def address(writer: Writer) -> Example:
    """Streets are often named after dates."""
    random = writer.random
    street, town, house = (
        writer.pick(phrases.STREETS),
        ordinary_word(random, writer.language),
        random.randint(1, 2 ** random.randint(4, 11)),
    )
    name = ordinary_word(random, writer.language)
    if writer.language in ("en", "nl"):
        name = random.choice((name, writer.month_name(0), f"{writer.ordinal_day()}"))
        text = f"{house} {name} {street}" if writer.language == "en" else f"{writer.day} {name}{street} {house}"
    else:
        if writer.chance(0.7):
            name = f"{writer.any_day()}{writer.pick(phrases.DAY_TO_MONTH)}{writer.month_name(0)}" + random.choice(
                ("", f" {writer.year}")
            )
        text = (
            f"{random.choice(('', f'{house} ', f'{house}, '))}{street} {name}"
            if writer.language == "fr"
            else f"{street} {name}{random.choice(('', f' {house}', f', {house}'))}"
        )
    return text + random.choice(("", "", f", {town}", f", {writer.fill('NNNNN')} {town}")), NOT_A_DATE


def plain_words(writer: Writer) -> Example:
    random = writer.random
    kind = random.random()
    if kind < 0.15:
        return writer.pick(phrases.NO_DATE), NOT_A_DATE
    if kind < 0.27:  # little words, and names that happen to be months
        word, little = ordinary_word(random, writer.language), writer.pick(phrases.LEAD_INS).split()[-1].strip("{}")
        short = random.choice((weekday_names(writer.language, writer.day % 7)[1][0], writer.month_name(1)))
        return random.choice(
            (little, short, f"{writer.month_name(0)} {word}", f"{word} {writer.month_name(0)} {little}")
        ), NOT_A_DATE
    if kind < 0.4:
        alphabet = random.choice(
            (string.ascii_lowercase, string.punctuation, "abcdef0123456789-", string.printable[:94], "абвгд ")
        )
        return "".join(random.choices(alphabet, k=random.randint(1, 30))), NOT_A_DATE
    if kind < 0.5:
        style = random.choice((Writer.prose, partial.period, partial.qualified, partial.century, date_range))
        return f"{style(writer)[0]} {writer.pick(phrases.BEFORE_CHRIST)}", NOT_A_DATE
    if kind < 0.56:  # a digit too many
        return random.choice(
            (
                f"{writer.day} {writer.month_name()} {writer.year}{writer.day % 10}",
                f"{writer.day:02}/{writer.month:02}/{writer.year}{writer.day % 10}",
                f"{writer.day + 100 * random.randint(1, 3)} {writer.month_name()} {writer.year}",
            )
        ), NOT_A_DATE
    words = [ordinary_word(random, writer.language) for _ in range(random.choice((1, 1, 2, 3, 4, 6, 10)))]
    for _ in range(random.choice((0, 0, 1, 2, 3))):  # numbers scattered through a sentence make no date
        count = random.choice((writer.day, writer.month, writer.year, writer.spelt(writer.day or 1, "cardinal")))
        words.append(
            f"{count} {ordinary_word(random, writer.language)} {writer.pick(phrases.ARTICLES)} "
            f"{ordinary_word(random, writer.language)}"
        )
    return " ".join(words), NOT_A_DATE
