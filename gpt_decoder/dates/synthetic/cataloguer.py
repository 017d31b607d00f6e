"""What a cataloguer adds to a date: brackets, corrections, a later event, or the standard notation itself."""

import re

from ..judge import Options, judge
from ..lexicon.old_words import REPUBLICAN_MONTHS, roman
from ..notation import transcript_of
from ..transcript import SEVERAL
from . import combined, partial, parts
from . import inventory_phrases as phrases
from .combined import dotted_day, later, plain_month, plain_year
from .formats import Example, Writer
from .partial_phrases import EVENTS
from .ranges import date_range, years
from .words import ordinary_word


def corrected(writer: Writer) -> Example:
    """1923 [i.e. 1924]; 31 [i.e. 30] September 1797; 2. Jan 1916[17]."""
    random = writer.random
    style = random.choice((plain_year, plain_year, plain_month, partial.archive_day, partial.archive_day))
    text, transcript = style(writer)
    year, kind = str(writer.year), random.random()
    right = str(writer.year + random.choice((1, 1, -1, random.randint(-12, 12), random.randint(-99, 99))))
    if kind < 0.25:  # The calendar tells a corrected year from a footnote.
        digits = right[-2:] if writer.chance(0.6) else writer.fill("NN")
        return f"{text}[{digits}]", f"{transcript}!{digits}"
    if kind < 0.32:
        return f"{text} {random.choice(('[sic]', '(sic)', '[!]', '[sic!]'))}", transcript
    shape = random.choice(("{} [{} {}]",) * 4 + ("{} ({} {})", "{} ({} {})", "{}, {} {}"))
    if kind < 0.5 and text[0].isdigit() and style is partial.archive_day:
        wrong, _, rest = text.partition(" ")
        writer.day = random.randint(1, 28)
        return f"{shape.format(wrong, writer.pick(phrases.THAT_IS), writer.day)} {rest}", writer.transcript()
    return shape.format(text, writer.pick(phrases.THAT_IS), right), transcript.replace(year, right.zfill(4))


def supplied(writer: Writer) -> Example:
    """o.D. [13.10.1854]; 30. April [1805]; 18[44]. Brackets hold what the document itself does not say."""
    random = writer.random
    styles = (partial.archive_day, dotted_day, dotted_day, plain_month, plain_year)
    if writer.chance(0.5):
        style = random.choice(
            (*styles, combined.qualified_period, combined.qualified_period, combined.bound, date_range)
        )
        text, transcript = style(writer)
        return random.choice(("{} [{}]", "{}, [{}]", "{} ({})", "{} {}")).format(
            writer.pick(phrases.UNDATED), text
        ), transcript
    text, transcript = random.choice(styles)(writer)
    cuts = [0, *(match.end() for match in re.finditer(r"[. ]+", text)), len(text)]
    if writer.chance(0.25):
        cuts.append(len(text) - 2)
    start, end = sorted(random.sample(cuts, 2))
    inside, doubt = text[start:end].rstrip(), ""
    if writer.chance(0.15) and start == 0:
        doubt, transcript = random.choice(("vermutlich ", "vmtl. ", "wohl ", "probably ", "?")), f"{transcript}?"
    return f"{text[:start]}[{doubt}{inside}]{text[start + len(inside) :]}", transcript


def with_event(writer: Writer) -> Example:
    """exhibited 1836; Rouen. 1859. The word before a year is seldom a label that makes a mere number of it."""
    random = writer.random
    text, transcript = random.choices((plain_year, plain_month, partial.archive_day), (7, 1, 2))[0](writer)
    if writer.chance(0.15):
        text, transcript = years(writer, later(writer, 4))
    elif transcript.count("-") == 2 and text[0].isdigit() and writer.chance(0.1):  # After a day, "av." is April.
        text, transcript = f"{writer.day} av. {writer.year}", f"{writer.year}-04-{writer.day:02}"
    word = ordinary_word(random, writer.language)
    if writer.chance(0.35):
        return word + random.choice((" ", " ", " ", ". ", ", ", " (")) + text, transcript
    writer.language = "en" if writer.chance(0.4) else writer.language
    events = (writer.pick(phrases.COPIES).lstrip("?"), writer.pick(EVENTS).format(place=word), f"{word}ed")
    event = random.choice(events)
    if writer.chance(0.08) and ":" not in transcript:
        return f"?{event} {text}", f"{transcript}?"
    return f"{event} {text}", transcript


def second_event(writer: Writer) -> Example:
    """1943, cast 1958 is 1943. A work that was changed later has several dates."""
    random, then = writer.random, later(writer, 40)
    text, transcript = years(writer, later(writer, 4)) if writer.chance(0.3) else plain_year(writer)
    if writer.chance(0.3):
        text, transcript = combined.doubted(writer, text, transcript)
    when = random.choice(("{}",) * 6 + ("c.{}", "ca. {}", "after {}", f"{{}}-{random.randint(1, 9)}")).format(then.year)
    kind, shape = random.random(), random.choice(("{}, {}",) * 5 + ("{}; {}", "{} ({})"))
    if kind < 0.25:
        return shape.format(text, f"{writer.pick(phrases.REWORKINGS)} {when}"), SEVERAL
    event = writer.pick(phrases.UNDATED_COPIES) if kind < 0.55 else f"{writer.pick(phrases.COPIES)} {when}"
    return shape.format(text, event), transcript


def both_calendars(writer: Writer) -> Example:
    """2 thermidor an II (20 juillet 1794). The calendar checks that the two agree."""
    random = writer.random
    year, month, day = random.randint(1, 14), random.randint(1, 12), random.randint(1, 30)
    writer.language, writer.year = "fr", 1791 + year + random.randint(0, 1)
    pair = [
        (f"{day} {REPUBLICAN_MONTHS[month - 1]} an {roman(year)}", f"r{year:02}-{month:02}-{day:02}"),
        random.choice((partial.archive_day, partial.archive_day, plain_year))(writer),
    ]
    if writer.chance(0.3):
        pair = [parts.republican_period(writer), plain_year(writer)]
    (first, one), (second, two) = pair[:: random.choice((1, 1, 1, -1))]
    return random.choice(("{} ({})", "{} ({})", "{} [{}]", "{} ({}")).format(first, second), f"{one},{two}"


def standard_notation(writer: Writer) -> Example:
    """What we write ourselves, such as 188X/189X, ../1850~ and {1832..1840,1852}."""
    styles = (combined.bound, combined.qualified_period, combined.mixed_range, combined.qualified_range)
    while True:
        transcript = writer.random.choice((*styles, combined.year_list, date_range))(writer)[1]
        iso = judge(transcript, 1, Options("DMY", partial=True)).iso
        # A season reads as a range, and a month of the years 00 to 11 may be one.
        if iso and not re.search(r"\d{4}-2\d(?!-)|^\d\d(0\d|1[01])-\d\d\??$", iso):
            return iso, transcript_of(iso)
        writer = later(writer)
        writer.day, writer.year = min(writer.day, 28), writer.year if writer.year < 2190 else 1850
