"""The dates found in a document, each with its place, and the table of them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from ...documents.pages import Page
from ..judge import Options
from ..translator import DateTranslator
from .csv_table import csv_text
from .wording import notes, reason

PAGE_BREAK = "\n\n"
CONTEXT_CHARACTERS = 60  # on each side of a date
COLUMNS = ("file", "page", "line", "start", "end", "text", "iso", "status", "notes", "earliest", "latest")


class DatedText:
    """The pages are searched as one text, so that a date on one page can settle the order of a date on another."""

    def __init__(self, name: str, pages: Sequence[Page], translator: DateTranslator, options: Options) -> None:
        self.name, self.pages, self.text = name, pages, PAGE_BREAK.join(page.text for page in pages)
        self.dates = translator.find(self.text, options.order, partial=True, max_year=options.max_year)
        self._page_starts = [0, *accumulate(len(page.text) + len(PAGE_BREAK) for page in pages)]
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def places(self) -> Iterator[tuple[dict[str, Any], Any]]:
        """Each date's place and text, with its result. In a PDF, lines count from the top of their page."""
        for found in self.dates:
            page = bisect_right(self._page_starts, found.start) - 1
            first_line = bisect_right(self._line_starts, self._page_starts[page])
            line = bisect_right(self._line_starts, found.start) - first_line + 1
            place = {"file": self.name, "page": self.pages[page].number, "line": line}
            yield place | {"start": found.start, "end": found.end, "text": self.text[found.start : found.end]}, found

    def context(self, start: int, end: int) -> str:
        """The words around a date. A word that the limit would cut is left out."""
        first, last = max(start - CONTEXT_CHARACTERS, 0), end + CONTEXT_CHARACTERS
        before, after = self.text[first:start], self.text[end:last]
        if first > 0:
            before = re.sub(r"^\S*", "…", before)
        if last < len(self.text):
            after = re.sub(r"\S*\Z", "…", after, count=1)
        return " ".join((before + self.text[start:end] + after).split())


def found_csv(texts: Sequence[DatedText], language: str) -> str:
    rows: list[Sequence[object]] = [(*COLUMNS, "reason", "context")]
    for text in texts:
        for place, found in text.places():
            fields = found.as_json(partial=True) | place | {"notes": notes(found)}
            fields["text"] = " ".join(fields["text"].split())
            cells = ["" if fields[column] is None else fields[column] for column in COLUMNS]
            rows.append([*cells, reason(found)[language], text.context(found.start, found.end)])
    return csv_text(rows)
