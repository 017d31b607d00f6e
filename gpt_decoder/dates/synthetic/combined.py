"""Any period with any qualifier, and two or more of these as a range, as two bounds or as a list."""

from dataclasses import replace

from ..lexicon.old_words import roman
from . import inventory_phrases as phrases
from . import partial, partial_phrases, parts
from .formats import Example, Style, Writer
from .old_forms import republican, republican_month_name
from .phrases import DAY_TO_MONTH
from .ranges import date_range, link, years


def plain_year(writer: Writer) -> Example:
    return str(writer.year), str(writer.year)


def plain_month(writer: Writer) -> Example:
    return f"{writer.month_name(0.2)} {writer.year}", f"{writer.year}-{writer.month:02}"


def dotted_day(writer: Writer) -> Example:
    fields = (writer.digits(writer.day), writer.digits(writer.month), str(writer.year))
    text = writer.random.choice(("{}.{}.{}",) * 4 + ("{}. {}. {}", "{}.{}. {}", "{}/{}/{}")).format(*fields)
    return text, f"{writer.day:02}/{writer.month:02}/{writer.year}"


def inverted(writer: Writer) -> Example:
    """1789, 14 juillet, as French inventories write it."""
    if writer.chance(0.5):
        return f"{writer.year}, {writer.month_name(0.2)}", f"{writer.year}-{writer.month:02}"
    return f"{writer.year}, {writer.any_day(0)} {writer.month_name(0.2)}", writer.transcript()


PERIODS: dict[Style, float] = {
    plain_year: 32,
    plain_month: 17,
    partial.archive_day: 13,
    dotted_day: 4,
    partial.decade: 6,
    partial.century: 9,
    parts.season: 6,
    parts.half_or_quarter: 3,
    parts.republican_period: 6,
    republican: 2,
    parts.unknown_digits: 2,
}
DAYS = (partial.archive_day, dotted_day, republican)
DIVISIBLE = (plain_year, plain_month, partial.decade, partial.century, parts.republican_period)


def any_style(writer: Writer) -> Style:
    return writer.random.choices(list(PERIODS), list(PERIODS.values()))[0]


def _perhaps_part(writer: Writer, style: Style, share: float) -> Example:
    text, transcript = style(writer)
    if style in DIVISIBLE and text[0].isalnum() and writer.chance(share):
        return parts.part_of(writer, text, transcript)
    return text, transcript


def later(writer: Writer, most: int = 12) -> Writer:
    random = writer.random
    year = min(writer.year + random.choice((1, random.randint(1, most), random.randint(2, most))), 2199)
    return replace(writer, year=year, month=random.randint(1, 12), day=random.randint(1, 28))


def _marked(transcript: str, mark: str) -> str:
    """A qualifier of a whole range belongs to both of its ends."""
    return ":".join(end and end + mark for end in transcript.split(":"))


def doubted(writer: Writer, text: str, transcript: str) -> Example:
    if "?" in text:
        return text, transcript
    kind = writer.random.random()
    if kind < 0.5:
        return partial.approximately(writer).format(text), _marked(transcript, "~")
    if kind < 0.85:
        shape = writer.pick(partial_phrases.UNCERTAIN) if writer.chance(0.5) else partial.perhaps(writer)
        return shape.format(text), _marked(transcript, "?")
    shape = writer.random.choice(partial_phrases.APPROXIMATE_AND_UNCERTAIN)
    if writer.chance(0.35):
        shape = writer.pick(partial_phrases.UNCERTAIN).format(writer.pick(partial_phrases.APPROXIMATE))
    return shape.format(text), _marked(transcript, "%")


def _bound(writer: Writer, is_start: bool, is_day: bool, negated: float) -> str:
    if writer.chance(negated):
        if is_day or writer.chance(0.7 if is_start else 0.45):
            shape = writer.pick(phrases.NOT_BEFORE if is_start else phrases.NOT_AFTER)
        else:
            shape = writer.pick(phrases.FROM_THEN_ON if is_start else phrases.AT_THE_LATEST)
    else:
        shape = writer.pick(partial_phrases.AFTER if is_start else partial_phrases.BEFORE)
    if is_day and writer.chance(0.4):
        shape = shape.replace(" en {}", " {}").replace("{}", f"{writer.pick(partial_phrases.DAY_ARTICLES)} {{}}")
    return shape


def bound(writer: Writer) -> Example:
    """pas avant 1850; ab Mitte September 1796; vermutlich nach dem 11. März 1750."""
    style, is_start = parts.bare_early_year if writer.chance(0.04) else any_style(writer), writer.chance(0.5)
    if style is plain_year and writer.chance(0.04):
        return (f"{writer.year}-", f"{writer.year}:")
    text, transcript = _perhaps_part(writer, style, 0.15)
    if writer.chance(0.05) and "?" not in text:
        text, transcript = writer.random.choice(("c. {}", "ca. {}")).format(text), f"{transcript}~"
    text = _bound(writer, is_start, style in DAYS, negated=0.6).format(text)
    if writer.chance(0.12) and "~" not in transcript and "?" not in text:
        shape = writer.pick(partial_phrases.UNCERTAIN) if writer.chance(0.6) else partial.perhaps(writer)
        text, transcript = shape.format(text), f"{transcript}?"
    return text, f"{transcript}:" if is_start else f":{transcript}"


def two_bounds(start: Writer) -> Example:
    """nach 12. Februar und vor 6. Mai 1797; not before 1850, not after 1860."""
    style, end = start.random.choice((plain_year, plain_year, plain_month, *DAYS[:2], DAYS[0])), later(start)
    shares_year = style in (plain_month, partial.archive_day) and start.chance(0.4)
    if shares_year:
        end.year = start.year
        start.month, end.month = sorted(start.random.sample(range(1, 13), 2))
    (first, from_), (second, until) = style(start), style(end)
    if shares_year:
        first = first.removesuffix(str(start.year)).rstrip(", ")
    negated = start.random.choice((0, 0, 1, 0.5))
    texts = [_bound(start, text is first, style in DAYS, negated).format(text) for text in (first, second)]
    if start.chance(0.12) and not shares_year:
        texts.reverse()
    joint = (
        f" {start.pick(phrases.AND)} " if start.chance(0.55) else start.random.choice((", ", ", ", " - ", "-", "; "))
    )
    return joint.join(texts), f"{from_}:{until}"


def qualified_period(writer: Writer) -> Example:
    """ca. late 18th century; automne 1781 ?; vers 950; 1901 (vers)."""
    style = (
        writer.random.choice((parts.bare_early_year, parts.bare_century)) if writer.chance(0.2) else any_style(writer)
    )
    text, transcript = _perhaps_part(writer, style, 0.45)
    if writer.chance(0.25) and style is not parts.bare_early_year:
        marked = writer.random.choice(("{}~", "{}?", *phrases.AFTERTHOUGHTS))
        shape = writer.random.choice(("{} ({})", "{} ({})", "{}, {}", "{} [{}]"))
        return shape.format(text, writer.pick(phrases.AFTERTHOUGHTS[marked])), marked.format(transcript)
    if style in (plain_month, partial.archive_day) and writer.chance(0.15):  # 5. (?) Februar 1798
        return text.replace(" ", writer.random.choice((" (?) ", " [?] ", "? ")), 1), f"{transcript}?"
    if style is parts.bare_early_year:
        return partial.approximately(writer).format(text), f"{transcript}~"
    return doubted(writer, text, transcript)


def divided_period(writer: Writer) -> Example:
    """letztes Drittel Juli 1809; 2e quart 19e siècle."""
    style = writer.random.choice(
        (plain_month, plain_month, partial.century, partial.century, plain_year, partial.decade)
    )
    return parts.bare_century(writer) if writer.chance(0.15) else _perhaps_part(writer, style, 1)


def qualified_range(start: Writer) -> Example:
    """?c.1750-65; vmtl. zwischen 03. und 05.06.1808; vers 950-960."""
    if start.chance(0.06):
        first = start.random.randint(220, 990)
        second = first + start.random.randint(1, 90)
        text = partial.approximately(start).format(f"{first}-{second}")
        return text, f"{first:04}~:{second:04}~"
    text, transcript = years(start, later(start)) if start.chance(0.55) else date_range(start)
    return (text, transcript) if set(transcript) & set("~?%") else doubted(start, text, transcript)


def mixed_range(start: Writer) -> Example:
    """Ende 1833/Anfang 1834; an IV-1815; 1934 - circa 1960s; 1789, juillet-1790, mars."""
    random, style = start.random, inverted if start.chance(0.1) else any_style(start)
    other = style if style is inverted or start.chance(0.55) else any_style(start)
    end, share = later(start, 12 if style is other else 60), random.choice((0, 0, 0.5, 1))
    if other in (parts.republican_period, republican):
        start.year = random.randint(1700, 1795)
    elif style in (parts.republican_period, republican):
        end.year = random.randint(1800, 1900)
    ends = [_perhaps_part(start, style, share), _perhaps_part(end, other, share)]
    if start.chance(0.15):
        ends[1] = f"{random.choice(('c.', 'c. ', 'ca. ', 'circa ', 'vers '))}{ends[1][0]}", f"{ends[1][1]}~"
    (first, from_), (second, until) = ends
    slashed = start.chance(0.3 if "*" in until else 0.05) and "/" not in first + second
    return f"{first}/{second}" if slashed else link(start, first, second, worded=0.3), f"{from_}:{until}"


def shared_range(start: Writer) -> Example:
    """Ranges whose first end leaves out what the second one says: Ende Juni/Anfang Juli 1844; an IV-VIII."""
    random, year = start.random, start.year
    months, days = sorted(random.sample(range(1, 13), 2)), sorted(random.sample(range(1, 29), 2))
    names = [replace(start, month=month).month_name(0.2) for month in months]
    edges = [start.pick(phrases.EDGES) for _ in range(2)]
    weekdays = [start.weekday()[0] for _ in range(2)]
    seasons, ranks = sorted(random.sample(range(1, 5), 2)), sorted(random.sample(range(1, 15), 2))
    first, second = (f"{year}-{month:02}" for month in months)
    dot = "." * (start.language == "de")
    revolutionary = [republican_month_name(start, month) for month in months]
    in_year = f"r{ranks[0]:02}"
    left, right, transcript = random.choice(
        (
            *[(f"{edges[0]} {names[0]}", f"{edges[1]} {names[1]} {year}", f"{first}*:{second}*")] * 2,
            (f"{days[0]}{dot}", f"{edges[1]} {names[1]} {year}", f"{second}-{days[0]:02}:{second}*"),
            (f"{days[0]}{dot} {names[0]}", f"{edges[1]} {names[1]} {year}", f"{first}-{days[0]:02}:{second}*"),
            (f"{edges[0]} {names[0]}", f"{days[1]}{dot} {names[1]} {year}", f"{first}*:{second}-{days[1]:02}"),
            (
                f"{weekdays[0]} {days[0]}{dot}",
                f"{weekdays[1]} {days[1]}{dot} {names[1]} {year}",
                f"{second}-{days[0]:02}:{second}-{days[1]:02}",
            ),
            (
                f"{weekdays[0]} {days[0]}{dot} {names[0]}",
                f"{weekdays[1]} {days[1]}{dot} {names[1]} {year}",
                f"{first}-{days[0]:02}:{second}-{days[1]:02}",
            ),
            *[
                (
                    f"{days[0]:02}.{months[0]:02}.",
                    f"{days[1]:02}.{months[1]:02}.{year}",
                    f"{first}-{days[0]:02}:{second}-{days[1]:02}",
                )
            ]
            * 2,
            (f"{days[0]:02}.", f"{days[1]:02}.{months[1]:02}.{year}", f"{second}-{days[0]:02}:{second}-{days[1]:02}"),
            (
                parts.season_name(start, seasons[0]),
                f"{parts.season_name(start, seasons[1])} {year}",
                f"{year}-s{seasons[0]}:{year}-s{seasons[1]}",
            ),
            (f"an {roman(ranks[0])}", random.choice(("an ", "an ", "")) + roman(ranks[1]), f"{in_year}:r{ranks[1]:02}"),
            (
                revolutionary[0],
                f"{revolutionary[1]} an {roman(ranks[0])}",
                f"{in_year}-{months[0]:02}:{in_year}-{months[1]:02}",
            ),
            (
                f"{days[0]} {revolutionary[0]}",
                f"{days[1]} {revolutionary[1]} an {roman(ranks[0])}",
                f"{in_year}-{months[0]:02}-{days[0]:02}:{in_year}-{months[1]:02}-{days[1]:02}",
            ),
        )
    )
    if start.chance(0.05):  # The day is known, and the year is one of several.
        return f"{year}-{year + 1}, {days[0]} {names[0]}", f"{year}:{year + 1}*"
    slashed = transcript.count("*") == 2 and start.chance(0.5)
    return f"{left}/{right}" if slashed else link(start, left, right, worded=0.55), transcript


def year_list(writer: Writer) -> Example:
    """1984, 1988-1992; (1654) 1720-1789; 1938 and c.1952."""
    random, texts, transcripts = writer.random, [], []
    for _ in range(random.choice((2,) * 9 + (3, 3, 3, 3, 3, 4, 4, 5))):
        end = later(writer)
        if writer.chance(0.45):
            text, transcript = f"{writer.year}-{end.year}", f"{writer.year}:{end.year}"
            if writer.chance(0.15) and writer.year % 100 > 12:
                text, transcript = years(writer, end)
        else:
            text, transcript = plain_year(writer)
        if writer.chance(0.1):
            text, transcript = random.choice(("c.", "c. ", "ca. ", "vers ")) + text, _marked(transcript, "~")
        texts.append(text)
        transcripts.append(transcript)
        writer = later(end)
    if len(texts) == 2 and ":" in "".join(transcripts) and writer.chance(0.3):
        shape = "({}) {}" if ":" in transcripts[1] and writer.chance(0.7) else "{} ({})"
        return shape.format(*texts), ",".join(transcripts)
    comma = random.choice((", ",) * 7 + ("; ", " ; ", ","))
    last = random.choice((f" {writer.pick(phrases.AND)} ",) * 5 + (" & ",)) if writer.chance(0.25) else comma
    return comma.join(texts[:-1]) + last + texts[-1], ",".join(transcripts)


def day_list(writer: Writer) -> Example:
    """16 et 23 janv. 1834; mars et juin 1850; an IV, 1815."""
    random, joint, other = writer.random, f" {writer.pick(phrases.AND)} ", later(writer)
    kind, dot = random.random(), "." * (writer.language == "de")
    if kind < 0.3:
        styles = (plain_month, partial.archive_day, partial.archive_day, parts.republican_period)
        style = random.choice(styles)
        (first, one), (second, two) = style(writer), (style if writer.chance(0.7) else plain_year)(other)
        return first + random.choice((joint, "; ", ", ")) + second, f"{one},{two}"
    writer.day, other.day = sorted(random.sample(range(1, 29), 2))
    other.year = writer.year
    if kind < 0.75:
        other.month = writer.month
        if writer.chance(0.25):
            text = f"{writer.day:02}.{joint}{other.day:02}.{other.month:02}.{other.year}"
        else:
            month = f"{writer.pick(DAY_TO_MONTH)}{writer.month_name()}"
            text = f"{writer.day}{dot}{joint}{other.day}{dot}{month} {writer.year}"
        return text, f"{writer.transcript()},{other.transcript()}"
    writer.month, other.month = sorted(random.sample(range(1, 13), 2))
    if kind < 0.88:
        text = joint.join(f"{each.day}{dot} {each.month_name()}" for each in (writer, other))
        return f"{text} {writer.year}", f"{writer.transcript()},{other.transcript()}"
    text = joint.join(each.month_name() for each in (writer, other))
    return f"{text} {writer.year}", ",".join(f"{each.year}-{each.month:02}" for each in (writer, other))
