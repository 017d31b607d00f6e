"""DateTranslator.find in French articles, beside dateparser's search_dates."""

import argparse
import datetime
import re
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

from babel.dates import get_month_names
from dateparser.search import search_dates
from measuring import machine, print_table

from gpt_decoder import DateTranslator

Found = list[tuple[int, int, str]]  # the start, the end, and the date or the status
MONTHS = {name: number for number, name in get_month_names(locale="fr").items()}
COMPLETE = re.compile(rf"\b(\d\d?)(?:er)?\s+({'|'.join(MONTHS)})\s+(\d{{3,4}})\b", re.IGNORECASE)
SAMPLE = 200


def by_dateparser(text: str) -> Found:
    """It gives no places, so each piece is looked for after the one before. It is told the language."""
    found: Found = []
    settings = {"RELATIVE_BASE": datetime.datetime(2000, 1, 1), "DATE_ORDER": "DMY"}
    for paragraph in re.finditer(".+", text):
        place = paragraph.start()
        for piece, moment in search_dates(paragraph[0], languages=["fr"], settings=settings) or []:
            if (start := text.find(piece, place, paragraph.end())) >= 0:
                place = start + len(piece)
                found.append((start, place, moment.date().isoformat()))
    return found


def recall(text: str, found: Found) -> str:
    """The share of the dates written as "3 mars 1850" whose day is in the value found at their place."""
    dates = {
        match.span(): f"{int(match[3]):04}-{MONTHS[match[2].lower()]:02}-{int(match[1]):02}"
        for match in COMPLETE.finditer(text)
    }
    right = sum(
        any(start < last and first < end and day in value for start, end, value in found)
        for (first, last), day in dates.items()
    )
    return f"{right} of {len(dates)} ({right / len(dates):.1%})"


def timed(find: Callable[[str], Found], text: str) -> tuple[Found, float]:
    start = time.process_time()
    return find(text), time.process_time() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--model", default="dates")
    parser.add_argument("--sample", action="store_true", help=f"list {SAMPLE} results of each reader, to be read")
    options = parser.parse_args()
    translator, text = DateTranslator.from_pretrained(options.model), options.articles.read_text(encoding="utf-8")

    def by_us(text: str) -> Found:
        return [(each.start, each.end, each.iso or each.status) for each in translator.find(text)]

    print(machine())
    table = []
    for name, find in {"gpt-decoder": by_us, "dateparser": by_dateparser}.items():
        find(text[:5000])
        found, seconds = timed(find, text)
        table.append([name, len(found), recall(text, found), f"{seconds:.1f}"])
        later = [each for each in found if each[0] >= len(text) // 2]  # The first half guided the search.
        for start, end, value in sorted(Random(0).sample(later, SAMPLE)) if options.sample else []:
            print(" ".join(f"{text[start - 20 : start]}«{text[start:end]}»{text[end : end + 12]} = {value}".split()))
    print_table(["Reader", "Results", "Complete dates found", "CPU seconds"], table)

    # A piece that is repeated is read once, so each copy gets other years.
    copies = (re.sub(r"\b1[6-9]\d\d\b", lambda year: str(int(year[0]) - 37 * copy), text) for copy in range(10))  # noqa: B023
    once, tenfold = (timed(by_us, each)[1] for each in (text, "\n\n".join(copies)))
    print(f"\nTen times the text takes {tenfold / once:.1f} times the CPU time.")
