"""Times of day and zones, which the model must learn to read past."""

from random import Random

from .phrases import AFTER_TIME, BEFORE_TIME, SPOKEN_TIMES, ZONES
from .words import in_words, ordinary_word


def zone(random: Random) -> str:
    offset = (
        f"{random.choice('+-')}{random.randint(0, 12):02}{random.choice(('', ':'))}{random.choice(('00', '00', '30'))}"
    )
    name = random.choice(ZONES)
    place = ordinary_word(random, "en")
    return random.choice(
        (
            f" {name}",
            f" {name}",
            f" {name}",
            f" ({name})",
            f" {offset}",
            f" {offset}",
            offset,
            offset[:3],
            f" GMT{offset}",
            f" UTC{offset[0]}{random.randint(1, 12)}",
            f" {offset} ({name})",
            f" {offset} {name}",
            f" Europe/{place}",
            f"{offset}[Europe/{place}]",
            f" {place} Daylight Time",
            f" GMT{offset} ({place} Standard Time)",
        )
    )


def digital_time(random: Random, separator: str = ":") -> str:
    """14:05, 14:05:59 or 14:05:59.123."""
    minute = random.choice((0, 30, random.randrange(60), random.randrange(60)))
    parts = [
        f"{random.randrange(25):02}",
        f"{minute:02}",
        f"{random.choice((0, random.randrange(60), random.randrange(60))):02}",
    ]
    if random.random() < 0.45:
        return separator.join(parts[:2])
    fraction = (
        random.choice("......,,:") + str(random.randrange(10**9)).zfill(9)[: random.choice((1, 2, 3, 3, 3, 6, 7, 9))]
    )
    return separator.join(parts) + (fraction if random.random() < 0.25 else "")


def machine_time(random: Random, compact: bool) -> str:
    """What a program puts straight after a date, as in 2021-03-03T14:05:59Z."""
    separator = random.choice(("", "", "", ":") if compact else (":",) * 12 + ("", "-", "."))
    joint = random.choice(("T", "T", "", "", " ", "_", "-") if compact else ("T",) * 6 + (" ",) * 4 + ("_", ":", "-"))
    time = digital_time(random, separator)
    if not compact and random.random() < 0.06:  # a zone and no time, as in XML
        return random.choice(("Z", f"+{time[:2]}:00", f"-{time[:2]}:00", zone(random).rjust(4)))
    if joint == "T" and random.random() < 0.06:
        time = time[:2]
    return joint + time + random.choice(("", "", "Z", zone(random)))


def written_time(random: Random, language: str) -> str:
    hour, minute = random.randrange(24), random.randrange(60)
    kind = random.random()
    if kind < 0.42:
        time = digital_time(random)
        time = time.removeprefix("0") if random.random() < 0.4 else time
    elif kind < 0.66:
        time = random.choice((f"{hour % 12 + 1}", f"{hour % 12 + 1:02}"))
        time += random.choice(("", f":{minute:02}", f":{minute:02}", f".{minute:02}", digital_time(random)[2:]))
        time += random.choice(("", " ", " ")) + random.choice(
            ("am", "pm", "am", "pm", "a.m.", "p.m.", "p. m.", "a", "p")
        )
    elif kind < 0.8:
        shape = random.choice(
            (
                "{}h{:02}",
                "{}h{:02}",
                "{} h {:02}",
                "{}h",
                "{} h",
                "{:02}h{:02}",
                "{}h{:02}m",
                "{}h{:02}min{}s",
                "{}u{:02}",
                "{}h{:02}m{}s",
                "{} h {:02} min {} s",
            )
        )
        time = shape.format(hour, minute, random.randrange(60))
    elif kind < 0.87:
        time = random.choice(
            (f"{hour}.{minute:02}", f"{hour:02}.{minute:02}", digital_time(random, "."), f"{hour:02}{minute:02} hrs")
        )
    elif kind < 0.92:
        time = f"{hour} {random.choice(AFTER_TIME[language])}"
    else:
        hours, minutes = (
            in_words(random, n, language) if random.random() < 0.5 else n for n in (hour % 12 + 1, minute or 20)
        )
        time = random.choice(SPOKEN_TIMES[language]).format(hour=hours, minute=minutes)
    if random.random() < (0.5 if kind >= 0.92 else 0.15) and not 0.87 <= kind < 0.92:
        time += " " + random.choice(AFTER_TIME[language])
    return time + (zone(random) if random.random() < 0.25 else "")


def with_time(random: Random, text: str, language: str) -> str:
    time = written_time(random, language)
    at = random.choice(BEFORE_TIME[language])
    if random.random() < 0.8:
        return (
            text
            + random.choice((" ", " ", " ", ", ", ", ", " - ", f" {at} ", f" {at} ", f", {at} ", " | ", " @ "))
            + time
        )
    on = {"fr": "le", "en": "on", "es": "del", "de": "am", "it": "del", "pt": "de", "nl": "op"}[language]
    return random.choice(("", "", f"{at} ")) + time + random.choice((" ", ", ", " - ", f" {on} ")) + text
