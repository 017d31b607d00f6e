"""A PDF holds only lines at places. This finds its paragraphs and headings again, from the spacing and the fonts."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from .pages import Page

BROKEN_WORD = "\ufffe"  # PDFium puts this in place of a hyphen that ends a line
PAGE_NUMBER = re.compile(r"(?i)\W*(page|p\.)?\s*\d{1,3}(\s*(/|of|sur)\s*\d+)?\W*")
SENTENCE_END = re.compile(r"[.!?…:][\s»”\")]*$")
LIST_ITEM = re.compile(r"[•◦▪●■\uf0b7\uf0a7]|[-–—*] |\d{1,2}[.)] ")


@dataclass(frozen=True)
class Line:
    """Distances are in points, from the bottom left corner of the page."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool


def rebuild_pages(pages: list[list[Line]]) -> list[Page]:
    pages = _without_running_heads(pages)
    if not any(pages):
        return []
    layout, spelling = Layout(pages), Spelling(pages)
    rebuilt = []
    for number, lines in enumerate(pages, 1):
        paragraphs = [(spelling.mend(text), first) for text, first in layout.paragraphs(lines)]
        headings = frozenset(text for text, first in paragraphs if layout.stands_out(first) and len(text) < 150)
        rebuilt.append(Page("\n\n".join(text for text, _ in paragraphs), number, headings))
    return rebuilt


def _without_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Drop the page numbers, and a top or bottom line that most pages repeat. The first page keeps its own."""

    def margins(lines: list[Line]) -> set[Line]:
        by_height = sorted(lines, key=lambda line: line.baseline)
        return {*by_height[:1], *by_height[-1:]}

    def pattern(line: Line, number: int) -> tuple[str, int]:
        return re.sub(rf"\b{number}\b", "#", line.text), round(line.baseline)

    counts = Counter(pattern(line, number) for number, lines in enumerate(pages, 1) for line in margins(lines))
    kept = []
    for number, lines in enumerate(pages, 1):
        dropped = {line for line in margins(lines) if PAGE_NUMBER.fullmatch(line.text)}
        if number > 1 and len(lines) > 1:
            dropped |= {line for line in margins(lines) if counts[pattern(line, number)] > max(1, len(pages) / 3)}
        kept.append([line for line in lines if line not in dropped])
    return kept


class Layout:
    """How the body text of one PDF is set."""

    def __init__(self, pages: list[list[Line]]) -> None:
        fonts: Counter[tuple[float, bool]] = Counter()
        for line in (line for lines in pages for line in lines):
            fonts[line.size, line.bold] += len(line.text)
        self.size, self.bold = fonts.most_common(1)[0][0]
        body = [[line for line in lines if line.size == self.size] for lines in pages]
        widths = sorted(line.right - line.left for lines in body for line in lines)
        self.width = widths[len(widths) * 3 // 4]
        # A sentence that goes on from one line to the next shows the spacing inside a paragraph.
        steps = Counter(
            round(above.baseline - below.baseline)
            for lines in body
            for above, below in pairwise(lines)
            if above.baseline > below.baseline and below.text[:1].islower()
        )
        self.leading = steps.most_common(1)[0][0] if steps else 1.3 * self.size

    def stands_out(self, line: Line) -> bool:
        return line.size > 1.1 * self.size or (line.bold and not self.bold)

    def paragraphs(self, lines: list[Line]) -> list[tuple[str, Line]]:
        """Return the text of each paragraph, and its first line."""
        found = [([line.text], line) for line in lines[:1]]
        for above, below in pairwise(lines):
            if (separator := self._separator(above, below)) is None:
                found.append(([below.text], below))
            else:
                found[-1][0].extend((separator, below.text))
        return [("".join(pieces), first) for pieces, first in found]

    def _separator(self, above: Line, below: Line) -> str | None:
        """Return what joins two lines, or None if the second starts a paragraph."""
        if above.text.endswith(BROKEN_WORD):
            return ""
        scale = max(above.size / (self.size or 1), 1)
        spaced = above.baseline - below.baseline > 1.15 * scale * self.leading + 0.5
        if spaced or self.stands_out(above) != self.stands_out(below):
            return None
        if self.stands_out(above):
            return " " if above.size == below.size else None
        short = above.right - above.left < 0.8 * self.width
        indented = 0.8 * self.size < below.left - above.left < 5 * self.size
        if LIST_ITEM.match(below.text):
            return "\n"
        if SENTENCE_END.search(above.text) and (short or indented):
            return None
        return "\n" if short and not below.text[:1].islower() else " "


class Spelling:
    """Tells the hyphen of "anti-virus" from that of a word which was cut at the end of a line."""

    BREAK = re.compile(rf"\b(\w+){BROKEN_WORD}(\w*)")

    def __init__(self, pages: list[list[Line]]) -> None:
        text = " ".join(line.text for lines in pages for line in lines).lower().replace(f"{BROKEN_WORD} ", BROKEN_WORD)
        self.words = {*re.findall(r"\w+", text), *re.findall(r"\b(?=(\w+-\w+))", text)}
        breaks = self.BREAK.findall(text)
        closed = sum(start + end in self.words for start, end in breaks)
        self.cuts_words = closed >= sum(f"{start}-{end}" in self.words for start, end in breaks)

    def mend(self, text: str) -> str:
        return self.BREAK.sub(lambda parts: self._word(*parts.groups()), text).replace(BROKEN_WORD, "-")

    def _word(self, start: str, end: str) -> str:
        """The document's spelling of the word elsewhere decides, and then its habit with other words."""
        closed, hyphenated = start + end, f"{start}-{end}"
        if hyphenated.lower() in self.words or not end.islower():
            return hyphenated
        return closed if closed.lower() in self.words or self.cuts_words else hyphenated
