"""The date translator beside dateparser, which is told each row's language and order, and beside edtf."""

import argparse
import datetime
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from babel.dates import format_date
from dateparser.date import DateDataParser
from edtf import parse_edtf, text_to_edtf
from measuring import in_turns, machine, print_table, ratio, seconds_of, spread

from gpt_decoder import DateTranslator

Row = dict[str, Any]
PUBLIC = ("recognizers", "dateparser", "dateutil")
FIRST_DAY, LAST_DAY = datetime.date(1900, 1, 1), datetime.date(2100, 12, 31)


@cache
def dateparser_for(language: str, order: str | None, partial: bool = False) -> DateDataParser:
    needs = {"REQUIRE_PARTS": ["year"]} if partial else {"STRICT_PARSING": True}
    settings = {**needs, "PARSERS": ["absolute-time", "no-spaces-time"]}
    return DateDataParser(languages=[language], settings=settings | ({"DATE_ORDER": order} if order else {}))


def by_dateparser(row: Row) -> str | None:
    # Told that the day comes first, dateparser would swap the month and day of an ISO date too.
    order = (
        "YMD"
        if row["text"].strip()[:4].isdigit() and row["text"].strip()[:4] == (row["iso"] or "")[:4]
        else row.get("order")
    )
    parsed = dateparser_for(row["lang"], order).get_date_data(row["text"]).date_obj
    return parsed and parsed.date().isoformat()


def period_by_dateparser(row: Row) -> str | None:
    """It knows when a text names only a month or a year."""
    parsed = dateparser_for(row["lang"], row.get("order"), partial=True).get_date_data(row["text"])
    return parsed.date_obj and parsed.date_obj.date().isoformat()[: {"year": 4, "month": 7}.get(parsed.period, 10)]


def by_edtf(row: Row) -> str | None:
    """Its own conventions are not held against it: an empty end is an open one, and "about" covers both ends."""
    iso = re.sub("/$", "/..", re.sub("^/", "../", text_to_edtf(row["text"]) or ""))
    return re.sub(r"^([^/]+~/[\dX-]+)$", r"\1~", iso) or None


def score(rows: list[Row], read: Callable[[Row], str | None], show: bool = False) -> list[str]:
    misses = [(row, iso) for row in rows if (iso := read(row)) != row["iso"]]
    for row, iso in misses if show else []:
        print(f"  {row['text']!r}: {iso}, not {row['iso']}")
    wrong = [row for row, iso in misses if iso]
    invented = sum(row["iso"] is None for row in wrong)
    return [f"{1 - len(misses) / len(rows):.1%}", f"{len(wrong)} ({len(wrong) / len(rows):.1%})", str(invented)]


def accuracy(translator: DateTranslator, sets: dict[str, list[Row]], show: bool) -> None:
    def by_us(row: Row) -> str | None:
        return translator.translate(row["text"], row.get("order")).iso

    table = []
    for name, rows in sets.items():
        table.append([f"{name} ({len(rows)} rows)", "gpt-decoder", *score(rows, by_us, show)])
        table.append(["", "dateparser", *score(rows, by_dateparser)])
    print_table(["Set", "Reader", "Right", "Silently wrong", "Of which invented"], table)


def partial_accuracy(translator: DateTranslator, sets: dict[str, list[Row]], show: bool) -> None:
    """The even rows may guide the generator. The odd ones are held out, so their misses are never shown."""

    def by_us(row: Row) -> str | None:
        iso = translator.translate(row["text"], row.get("order"), partial=True).iso
        if iso and not re.search(r"X.*/|/.*X|\d{4}-2\d[~?%]", iso):  # edtf does not implement those
            parse_edtf(iso)
        return iso

    table = []
    for name, rows in sets.items():
        if show:
            score(rows[::2], by_us, show)
        for label, read in {"gpt-decoder": by_us, "edtf": by_edtf, "dateparser": period_by_dateparser}.items():
            title = f"{name} ({len(rows)} rows)" if read is by_us else ""
            table.append([title, label, *score(rows, read)[:2], *score(rows[1::2], read)[:2]])
    print_table(["Set", "Reader", "Right", "Silently wrong", "Held-out half: right", "Silently wrong"], table)


def inventories(translator: DateTranslator, rows: list[Row], show: bool) -> None:
    figures = score(rows, lambda row: translator.translate(row["text"], partial=True).iso, show)
    print_table(["Set", "Right", "Silently wrong"], [[f"Inventories ({len(rows)} rows)", *figures[:2]]])


def catalogues(translator: DateTranslator, rows: list[Row], show: bool) -> None:
    """A row is right when its first and last years are. A day with the warning `deadline` counts as refused."""
    labelled = [row for row in rows if row["years"]]
    results = translator.translate_many([row["text"] for row in labelled], "DMY", partial=True)
    counts: dict[str, Counter[str]] = {"Guiding half": Counter(), "Held-out half": Counter()}
    for row, result in zip(labelled, results, strict=True):
        years = [day and int(day[:4]) for day in (result.earliest, result.latest)]
        is_refused = not result.iso or "deadline" in result.warnings
        outcome = "refused" if is_refused else "right" if years == row["years"] else "wrong"
        is_held_out = hashlib.sha256(row["text"].encode()).digest()[0] % 2
        counts["Held-out half" if is_held_out else "Guiding half"][outcome] += 1
        if show and outcome != "right" and not is_held_out:
            print(f"  {row['text']!r}: {result.iso or result.status}, not {row['years']}")
    table = [
        [
            f"{name} ({count.total():,} rows)",
            *(f"{count[each]:,} ({count[each] / count.total():.2%})" for each in ("right", "refused", "wrong")),
        ]
        for name, count in counts.items()
    ]
    print_table(["Catalogues", "Right years", "Refused", "Wrong years"], table)


def speed(translator: DateTranslator, sets: dict[str, list[Row]]) -> None:
    table = []
    for name, rows in sets.items():
        distinct = list({row["text"]: row for row in rows}.values())

        def by_us(rows: list[Row] = distinct) -> float:
            return len(rows) / seconds_of(lambda: translator.translate_many([row["text"] for row in rows]))

        def by_them(rows: list[Row] = distinct) -> float:
            return len(rows) / seconds_of(lambda: list(map(by_dateparser, rows)))

        by_them()  # it loads each language when first used
        ours, theirs = in_turns({"ours": by_us, "theirs": by_them}, rounds=5).values()
        table.append([f"{name} ({len(distinct):,})", spread(ours), spread(theirs), f"{ratio(ours, theirs):.2f}"])
    print_table(["Distinct texts per second", "gpt-decoder", "dateparser", "Ratio"], table)


def long_forms() -> list[Row]:
    days = (FIRST_DAY + datetime.timedelta(offset) for offset in range((LAST_DAY - FIRST_DAY).days + 1))
    return [
        {"text": format_date(day, "long", language), "lang": language, "iso": day.isoformat()}
        for day in days
        for language in ("fr", "en")
    ]


def every_day(translator: DateTranslator, rows: list[Row]) -> None:
    table = []
    for part in (rows[::10][: len(rows) // 10], rows):
        results: list[Any] = []
        seconds = seconds_of(lambda: results.extend(translator.translate_many([row["text"] for row in part])))  # noqa: B023
        missed = [row["text"] for row, result in zip(part, results, strict=True) if result.iso != row["iso"]]
        table.append(
            [
                f"{len(part):,}",
                f"{len(missed)} {missed[:5] or ''}",
                f"{seconds:.1f}",
                psutil.Process().memory_info().rss // 10**6,
            ]
        )
    print_table(["Long forms, 1900 to 2100", "Missed", "Seconds", "Process memory (MB)"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help=f"holds {', '.join(PUBLIC)}, hard, museum, partial, inventories and catalogues.jsonl"
    )
    parser.add_argument("--model", default="dates")
    parser.add_argument("--misses", action="store_true", help="list our misses, and skip the timings")
    options = parser.parse_args()

    def read(*names: str) -> list[Row]:
        return [
            json.loads(line) for name in names for line in (options.folder / f"{name}.jsonl").read_bytes().splitlines()
        ]

    translator, sets = DateTranslator.from_pretrained(options.model), {"Public": read(*PUBLIC), "Hard": read("hard")}
    print(machine())
    accuracy(translator, sets, options.misses)
    partial_accuracy(translator, {"Museum": read("museum"), "Partial": read("partial")}, options.misses)
    inventories(translator, read("inventories"), options.misses)
    catalogues(translator, read("catalogues"), options.misses)
    if not options.misses:
        days = long_forms()
        speed(translator, {"Public and hard": sets["Public"] + sets["Hard"], "Long forms": days[::29]})
        every_day(translator, days)
