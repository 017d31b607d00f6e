"""From one date to another. The transcript gives each end whole, though the text may share a month or a year."""

from dataclasses import replace
from random import Random

from . import partial
from . import partial_phrases as phrases
from .formats import Example, Writer
from .phrases import DAY_TO_MONTH


def link(writer: Writer, *ends: str, worded: float = 0.45) -> str:
    if writer.chance(worded):
        shape = writer.random.choice(phrases.RANGES_ANYWHERE) if writer.chance(0.2) else writer.pick(phrases.RANGES)
    else:  # a bare dash would be lost among those of the dates themselves
        shape = "{} - {}" if "-" in "".join(ends) or writer.chance(0.4) else "{}-{}"
    return shape.format(*ends)


def _of_year(writer: Writer) -> str:
    return f" de {writer.year}" if writer.language in ("es", "pt") and writer.chance(0.7) else f" {writer.year}"


def years(start: Writer, end: Writer) -> Example:
    """1914-1918; 1914-18."""
    first, second = str(start.year), str(end.year)
    if start.chance(0.3) and first[:2] == second[:2] and (end.year % 100 > 12 or start.year % 100 < 12):
        second = second[3:] if first[2] == second[2] and start.chance(0.4) else second[2:]
        if len(second) == 1:
            return f"{first}-{second}", f"{first}:{second}"
        text = start.random.choice(("{}-{}",) * 6 + ("{}/{}", "{}/{}", "{} - {}", "{}-'{}")).format(first, second)
    else:
        text = f"{first}/{second}" if start.chance(0.08) else link(start, first, second, worded=0.4)
    return text, f"{first}:{second}"


def months(start: Writer, end: Writer) -> Example:
    """juin-juillet 1955; octobre 1940 - mars 1942."""
    shortened = start.random.choice((0, 0, 1))
    if start.chance(0.55):
        end.year = start.year
        if start.chance(0.93):
            start.month, end.month = sorted(start.random.sample(range(1, 13), 2))
        names = start.month_name(shortened), end.month_name(shortened)
        text = ("/".join(names) if start.chance(0.07) else link(start, *names, worded=0.3)) + _of_year(end)
    elif start.chance(0.12):
        text = link(start, *(f"{each.month:02}/{each.year}" for each in (start, end)))
    else:
        text = link(start, *(each.month_name(shortened) + _of_year(each) for each in (start, end)))
    return text, ":".join(f"{each.year}-{each.month:02}" for each in (start, end))


def days(start: Writer, end: Writer) -> Example:
    """du 3 au 5 juin 1987; July 1-3, 1863; 21 février - 18 décembre 1916."""
    end.year, one_month = start.year, start.chance(0.6)
    if one_month:
        end.month = start.month
    if start.chance(0.92):
        (start.month, start.day), (end.month, end.day) = sorted((each.month, each.day) for each in (start, end))
    plain, to_month, shortened = start.chance(0.65), start.pick(DAY_TO_MONTH), start.random.choice((0, 0, 1))
    dot = "." if start.language == "de" and start.chance(0.8) else ""
    first, second = (f"{each.day}{dot}" if plain else each.any_day(0.04) for each in (start, end))
    first_month, second_month = start.month_name(shortened), end.month_name(shortened)
    if start.chance(0.06):
        lead = f"{start.day:02}." + ("" if one_month else f"{start.month:02}.")
        text = link(start, lead, f"{end.day:02}.{end.month:02}.{end.year}", worded=0.3)
    elif start.language == "en" and start.chance(0.6):
        second = second if one_month else f"{second_month} {second}"
        text = (
            link(start, f"{first_month} {first}", second, worded=0.2)
            + start.random.choice((", ", ", ", " "))
            + str(end.year)
        )
    else:
        first = first if one_month else f"{first}{to_month}{first_month}"
        text = link(start, first, f"{second}{to_month}{second_month}") + _of_year(end)
    return text, f"{start.transcript()}:{end.transcript()}"


def whole_dates(start: Writer, end: Writer) -> Example:
    """Two days, written alike; or two ends that are not as precise as each other."""
    styles = (partial.archive_day,) * 4 + (Writer.prose, Writer.prose, Writer.numeric, Writer.year_first)
    style, seed = start.random.choice(styles), start.random.random()
    if start.chance(0.2):
        mixed = (partial.archive_day, partial.month, partial.year)
        first, second = (start.random.choice(mixed)(each) for each in (start, end))
    else:
        first, second = (style(replace(each, random=Random(seed))) for each in (start, end))
    if {":", "="} & set(first[1] + second[1]):
        return first
    is_iso = first[0] == first[1] and "-" in first[0] and start.chance(0.4)
    text = f"{first[0]}/{second[0]}" if is_iso else link(start, first[0], second[0], worded=0.55)
    return text, f"{first[1]}:{second[1]}"


def decades(start: Writer, end: Writer) -> Example:
    """1930s-1940s; les années 1930-1940."""
    end.year = min(start.year + 10 * start.random.choice((1, 1, 1, 2, 3, 5)), 2199)
    shape, numbers = start.pick(phrases.DECADES), [str(each.year // 10 * 10) for each in (start, end)]
    if shape.endswith(("s", "er")):
        text = link(start, *(shape[shape.index("{") :].format(number) for number in numbers), worded=0.25)
    else:
        text = shape.format("-".join(numbers))
    return text, f"{start.year // 10}x:{end.year // 10}x"


def centuries(start: Writer, end: Writer) -> Example:
    """XVIIe-XVIIIe siècle."""
    rank, style, shape = partial.any_century(start), start.random.random(), start.pick(phrases.CENTURIES)
    ranks = rank, min(rank + start.random.choice((1, 1, 1, 1, 2, 3)), 22)
    first, second = (partial.century_rank(start, each, style) for each in ranks)
    part = ("", "")
    if start.chance(0.15):
        part = start.pick(phrases.PART_OF), start.pick(phrases.PART_OF)
        first = shape.format(first) if start.chance(0.5) or not shape.startswith("{") else first
        text = link(start, f"{part[0]} {first}", f"{part[1]} {shape.format(second)}", worded=0.2)
    elif start.chance(0.15):
        text = link(start, shape.format(first), shape.format(second))
    else:
        text = shape.format(f"{first}/{second}" if start.chance(0.12) else link(start, first, second, worded=0.1))
    return text, ":".join(f"c{each:02}{'*' * bool(word)}" for each, word in zip(ranks, part, strict=True))


def date_range(start: Writer) -> Example:
    random = start.random
    style = random.choices((years, months, days, whole_dates, decades, centuries), (29, 16, 25, 17, 4, 9))[0]
    gap = random.choice((1, 1, 2, random.randint(1, 10), random.randint(1, 10), random.randint(1, 90)))
    gap = -gap if start.chance(0.05) else 0 if style is whole_dates and start.chance(0.3) else gap
    end = replace(
        start, year=min(max(start.year + gap, 1000), 2199), month=random.randint(1, 12), day=random.randint(1, 31)
    )
    if style is years and start.chance(0.07):  # each end has its own qualifier
        about = random.choice(("c. {}", "ca. {}", "vers {}", "um {}", "ABT {}"))
        shapes = random.choice(((about, about), ("{}", about), ("{}?", "{}"), ("{}?", "{}?"), ("{} (?)", "{}")))
        marks = ["~" if shape == about else "?" * ("?" in shape) for shape in shapes]
        text = link(start, shapes[0].format(start.year), shapes[1].format(end.year), worded=0.25)
        return text, f"{start.year}{marks[0]}:{end.year}{marks[1]}"
    text, transcript = style(start, end)
    if ":" in transcript and start.chance(0.33 if style in (years, decades) else 0.1):
        shape, mark = (partial.approximately(start), "~") if start.chance(0.88) else (partial.perhaps(start), "?")
        return shape.format(text), transcript.replace(":", f"{mark}:") + mark
    return text, transcript
