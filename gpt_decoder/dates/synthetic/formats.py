"""The ways of writing one complete date. Each returns the text and its transcript."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from babel import Locale

from ..lexicon.names import LOCALES, month_names, weekday_names
from ..lexicon.old_words import additive, roman
from ..transcript import WEEKDAYS
from . import clock
from .noise import misspelt_month, typo
from .phrases import AFTER_YEAR, ARTICLES, BEFORE_YEAR, DAY_SUFFIXES, DAY_TO_MONTH, YEAR_FIRST
from .words import in_words

Example = tuple[str, str]
Style = Callable[["Writer"], Example]
SEPARATORS = ("/",) * 8 + ("-",) * 6 + (".",) * 6 + (" ", " ", " ", ". ", " / ", " - ", "_", "\\", ",", "|", ", ")


@dataclass
class Writer:
    """Writes one date, which need not exist in the calendar, in one language."""

    random: Random
    language: str
    year: int
    month: int
    day: int

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, table: dict[str, list[str]]) -> str:
        return self.random.choice(table[self.language])

    def transcript(self, short_year: bool = False) -> str:
        year = f"'{self.year % 100:02}" if short_year else f"{self.year:04}"
        return f"{year}-{self.month:02}-{self.day:02}"

    def digits(self, number: int) -> str:
        return f"{number:02}" if self.chance(0.4) else str(number)

    def fill(self, shape: str) -> str:
        """A random digit for each N."""
        return re.sub("N", lambda _: str(self.random.randrange(10)), shape)

    def month_name(self, shortened: float = 0.35) -> str:
        full, short = month_names(self.language, self.month)
        if short and self.chance(shortened):
            return self.random.choice(short) + ("." if self.chance(0.35) else "")
        name = self.random.choice(full)
        return misspelt_month(self.random, name, self.month) if self.chance(0.15) else name

    def roman_year(self) -> str:
        """MDCCLXXXIX; M.DCC.LXXXIX."""
        year = min(self.year, 2199)
        parts = [roman(year // 1000 * 1000), roman(year % 1000 // 100 * 100), roman(year % 100)]
        parts = list(map(additive, parts)) if self.chance(0.08) else parts
        return self.random.choice(("",) * 10 + (".", " ", ". ")).join(filter(None, parts))

    def ordinal_day(self) -> str:
        if self.language == "en" and self.chance(0.95):
            suffix = "th" if 11 <= self.day <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(self.day % 10, "th")
        elif self.language == "fr" and self.day == 1:
            suffix = "er"
        else:
            suffix = self.pick(DAY_SUFFIXES)
        suffix = f" {suffix}" if len(suffix) > 1 and suffix != "de" and self.chance(0.05) else suffix
        return f"{self.day:02}{suffix}" if self.chance(0.1) else f"{self.day}{suffix}"

    def spelt(self, number: int, form: str) -> str:
        words = in_words(self.random, number, self.language, form)
        if self.chance(0.04):  # only in a long word, where one letter cannot make another number
            words = re.sub(r"\w{8,}", lambda word: typo(self.random, word[0]), words, count=1)
        return words

    def spelt_day(self) -> str:
        usually_ordinal = self.day == 1 or self.language in ("en", "de")
        ordinal = self.chance(0.75 if usually_ordinal else 0.4 if self.language == "nl" else 0.08)
        return self.spelt(self.day, "ordinal" if ordinal and self.day else "cardinal")

    def any_day(self, spelt: float = 0.15) -> str:
        if self.chance(spelt):
            return self.spelt_day()
        if self.chance(0.006):  # notaries write it twice
            return f"{self.digits(self.day)} ({self.spelt_day()})"
        usual = self.language in ("en", "de") or self.day == 1
        return self.ordinal_day() if self.chance(0.5 if usual else 0.1) else self.digits(self.day)

    def weekday(self) -> Example:
        """A weekday's name and its token. It is drawn at random: the model copies it and never works it out."""
        weekday = self.random.randrange(7)
        full, short = weekday_names(self.language, weekday)
        name = (
            self.random.choice(short) + self.random.choice(("", "", "."))
            if self.chance(0.45)
            else self.random.choice(full)
        )
        return (typo(self.random, name) if len(name) > 6 and self.chance(0.04) else name), WEEKDAYS[weekday]

    def prose(self) -> Example:
        """le 3 mars 2021; March 3rd, 2021; tres de marzo de dos mil veintiuno."""
        spelt_year = self.chance(0.33) and self.year < 2200
        short_year = self.chance(0.03 if spelt_year else 0.15) and not (spelt_year and self.year % 100 < 32)
        day, month = self.any_day(0.8 if spelt_year else 0.12), self.month_name(0.12 if spelt_year else 0.35)
        if spelt_year:
            year = self.spelt(self.year % 100, "cardinal") if short_year else self.spelt(self.year, "year")
        elif short_year:
            year = self.random.choice(("", "", "'")) + f"{self.year % 100:02}"
        else:
            year = (
                f"{self.year // 1000}.{self.year % 1000:03}"
                if self.language in ("es", "pt") and self.chance(0.04)
                else str(self.year)
            )
        linked = self.chance(0.7 if self.language in ("es", "pt") else 0.07)
        before_year = self.pick(BEFORE_YEAR) if linked else self.random.choice((" ", " ", " ", ", "))

        month_first = self.chance(0.5 if self.language == "en" else 0.06)
        if self.language == "de" and not month_first and not short_year and self.chance(0.05):
            # Said aloud, the month is often its rank: "am dritten fünften".
            day = self.spelt(self.day, "ordinal") if spelt_year else f"{self.day}."
            return f"{day} {self.spelt(self.month, 'ordinal')} {year}", self.transcript()
        if month_first:
            gap = f" {self.pick(ARTICLES)} " if self.chance(0.08) else self.random.choice((" ",) * 15 + (", ",))
            day_and_month = month + gap + day
            before_year = self.random.choice((before_year, before_year, ", ", ", ", ", ", ". ", ","))
        else:
            day_and_month = day + self.pick(DAY_TO_MONTH) + month
        if not short_year and self.chance(0.06):
            lead = f"{self.pick(YEAR_FIRST)} " if self.chance(0.4) else ""
            link = self.random.choice((" ", ", ", ", ", f", {self.pick(ARTICLES)} ", f" {self.pick(ARTICLES)} "))
            return lead + year + (", " if spelt_year and link == " " else link) + day_and_month, self.transcript()
        text = day_and_month + before_year + year + (f" {self.pick(AFTER_YEAR)}" if self.chance(0.015) else "")
        if short_year and not month_first and day.rstrip(".").isdigit() and year.isdigit():
            return text, f"{self.day:02}/m{self.month:02}/{year}"
        return text, self.transcript(short_year)

    def separated(self) -> Example:
        """03-Mar-2021; 2021/mars/3; 03MAR21; 3.III.2021."""
        in_roman = self.chance(0.18)
        month = roman(self.month) if in_roman else self.month_name(0.65)
        order = self.random.choice(
            ("dmy",) * 9 + ("ymd",) * 3 + (() if in_roman else ("mdy",) * 3 + ("ydm", "myd", "dym"))
        )
        short_year = order in ("dmy", "mdy") and self.chance(0.3)
        if short_year and order == "dmy" and self.chance(0.1):  # year first: only the caller can know
            return self.join(
                (f"{self.year % 100:02}", month, f"{self.day:02}"), True
            ), f"{self.year % 100:02}/m{self.month:02}/{self.day:02}"
        year = f"{self.year % 100:02}" if short_year else str(self.year)
        fields = {"d": self.digits(self.day), "m": month, "y": year}
        if order == "mdy" and self.chance(0.04):  # Mar032021
            return f"{month}{self.day:02}{year}", self.transcript(short_year)
        text = self.join(tuple(fields[letter] for letter in order), order[1] == "m")
        if short_year and order == "dmy":
            return text, f"{self.day:02}/m{self.month:02}/{year}"
        return text, self.transcript(short_year)

    def join(self, fields: tuple[str, ...], may_touch: bool = False) -> str:
        first = self.random.choice(SEPARATORS + ("", "", "") * may_touch)
        second = self.random.choice(SEPARATORS) if self.chance(0.07) else first
        return fields[0] + first + fields[1] + second + fields[2]

    def numeric(self) -> Example:
        """04/05/2021; 5-4-21; 21.05.04."""
        short_year = self.chance(0.35)
        year = f"{self.year % 100:02}" if short_year else str(self.year)
        width = self.random.choice((1, 2, 2))
        day, month = (
            f"{number:0{width}}" if self.chance(0.9) else self.digits(number) for number in (self.day, self.month)
        )
        fields = (day, month, year) if self.chance(0.6) else (month, day, year)
        if short_year and self.chance(0.12):
            fields = (year, month, f"{self.day:02}")
        transcript = "/".join(field.zfill(2) for field in fields)
        if self.language in ("es", "pt", "it") and self.chance(0.04):
            return (
                f"{fields[0]} {self.random.choice(('de', 'del', 'do'))} {fields[1]} "
                f"{self.random.choice(('de', 'del'))} {fields[2]}",
                transcript,
            )
        if short_year and fields[2] == year and self.chance(0.04):
            fields = (fields[0], fields[1], f"'{year}")
        return self.join(fields), transcript

    def year_first(self) -> Example:
        """2021-03-03; 2021/3/3; 2021-03-03T14:05:59Z."""
        fields = (str(self.year), f"{self.month:02}", f"{self.day:02}")
        if self.chance(0.55):
            text = "-".join(fields)
        elif self.chance(0.02):
            text = f"{self.year}年{self.month}月{self.day}日"
        elif self.chance(0.06):
            return ":".join(fields) + " " + clock.digital_time(self.random), self.transcript()
        else:
            text = self.join(fields if self.chance(0.5) else (str(self.year), self.digits(self.month), str(self.day)))
        return text, self.transcript()

    def compact(self) -> Example:
        """20210303; 03032021; 030321. Only for years and months that make these three tell apart."""
        year, month, day = 1900 + (self.year - 1900) % 200, min(max(self.month, 1), 12), min(self.day, 31)
        first, second = (day, month) if self.chance(0.7) else (month, day)
        kind = self.random.random()
        if kind < 0.2:
            fields = (year % 100, month, day) if self.chance(0.3) else (first, second, year % 100)
            time = f" {clock.digital_time(self.random, self.random.choice(('', ':')))}" if self.chance(0.25) else ""
            return "{:02}{:02}{:02}".format(*fields) + time, "{:02}{:02}{:02}".format(*fields)
        if kind < 0.35:
            return f"{first:02}{second:02}{year}", f"{first:02}/{second:02}/{year}"
        year = self.year if 1400 <= self.year < 2200 else year
        time = clock.machine_time(self.random, compact=True) if self.chance(0.5) else ""
        return f"{year}{month:02}{day:02}{time}", f"{year}-{month:02}-{day:02}"

    def logged(self) -> Example:
        """Wed Mar 3 14:05:59 UTC 2021; 03/Mar/2021:14:05:59 +0100; Wed, 03 Mar 2021 14:05:59 GMT."""
        weekday, token = self.weekday()
        shape = self.random.choice(
            (
                "{w} {m} {d} {t} {y}",
                "{w} {m} {d} {t}{z} {y}",
                "{w} {d} {m} {t}{z} {y}",
                "{w} {d} {m} {t} {y}",
                "{m} {d} {t} {y}",
                "{m} {d} {t}{z} {y}",
                "{w}, {d} {m} {y} {t}{z}",
                "{w}, {d} {m} {y} {t}{z}",
                "{d}/{m}/{y}:{t}{z}",
                "{w} {m} {d} {y} {t}{z}",
                "{w}, {d}-{m}-{y} {t}{z}",
                "{y} {m} {d} {t}",
                "{y} {t}{z} {d} {m} {w}",
                "{t}{z} {w} {m} {d} {y}",
                "{m} {d}, {t}, {y}",
                "{d}{m}{y}:{t}",
                "{w} {m} {d} {t} {y}{z}",
                "{d} {m} {t} {y}",
            )
        )
        time = clock.digital_time(self.random) + (self.random.choice((" AM", " PM")) if self.chance(0.08) else "")
        short_year = shape.startswith("{w} {m} {d} {t}") and self.chance(0.1)
        year = f"{self.year % 100:02}" if short_year else self.year
        text = shape.format(
            w=weekday,
            m=self.month_name(0.9).rstrip("."),
            d=self.digits(self.day),
            y=year,
            t=time,
            z=clock.zone(self.random),
        )
        return text, self.transcript(short_year) + (token if "{w}" in shape else "")

    def localised(self) -> Example:
        """One of the standard formats of a country that speaks the language."""
        locale = Locale.parse(self.pick(LOCALES))  # type: ignore[arg-type]
        pattern = locale.date_formats[self.random.choice(("full", "long", "medium"))]
        if "MMM" not in pattern.pattern:
            return self.numeric()
        date = datetime.date(self.year, self.month, min(max(self.day, 1), 28))
        return pattern.apply(date, locale), date.isoformat() + (
            WEEKDAYS[date.weekday()] if "E" in pattern.pattern else ""
        )
