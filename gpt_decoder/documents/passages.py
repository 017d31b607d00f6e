"""Cutting pages into passages: pieces that are short enough for a small model, and that keep their heading."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .pages import Page
from .sentences import Span, sentence_spans

MAX_PASSAGE_CHARACTERS = 1_000
SHORT_PARAGRAPH = 120  # a shorter one is read with the next, as the items of a list are
MAX_HEADING_CHARACTERS = 150

# A block is a fenced piece of code, a Markdown heading, or the lines up to one of those or to a blank line.
BLOCK = re.compile(
    r"(?P<code>```(?s:.{0,5000}?)\n```)"
    r"|^#{1,6}[ \t]+(?P<heading>\S.*)"
    r"|^(?P<underlined>\w.*)\n(?:={3,}|-{3,})[ \t\r]*$"
    r"|\S.*(?:\n(?![^\S\n]*$|#{1,6}[ \t]|```).*)*",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Passage:
    text: str  # the document's own characters
    document: str
    page: int | None = None
    heading: str = ""  # the nearest one above


def split_document(name: str, pages: Sequence[Page]) -> list[Passage]:
    passages: list[Passage] = []
    heading = ""
    for page in pages:
        for title, paragraphs in _sections(page):
            heading = title or heading
            for start, end in _grouped(paragraphs):
                text = page.text[start:end]
                if start == 0 and not title and passages and _is_cut(passages[-1].text, text):
                    # A sentence that runs over two pages stays whole, on the page where it starts.
                    split = sentence_spans(text)[0][1]
                    passages[-1] = replace(passages[-1], text=f"{passages[-1].text} {text[:split]}")
                    text = text[split:].lstrip()
                passages += [Passage(piece, name, page.number, heading) for piece in _pieces(text)]
    return passages


def _is_cut(before: str, after: str) -> bool:
    unfinished = before[-1].isalnum() or before[-1] in ",;’'-"
    goes_on = after[0].islower() or len(before.rpartition("\n")[2]) > SHORT_PARAGRAPH
    return unfinished and goes_on and len(before) < 2 * MAX_PASSAGE_CHARACTERS


def _sections(page: Page) -> Iterator[tuple[str, list[Span]]]:
    """Yield each heading with the paragraphs under it. A heading with none is its own text, so that nothing is lost."""
    title = ""
    place: list[Span] = []
    paragraphs: list[Span] = []
    for block in BLOCK.finditer(page.text):
        text = block[0].rstrip()
        span = block.start(), block.start() + len(text)
        found = (block["heading"] or block["underlined"] or (text if text in page.headings else "")).strip()
        if found and len(found) <= MAX_HEADING_CHARACTERS:
            yield title, paragraphs or place
            title, place, paragraphs = found, [span], []
        else:
            paragraphs.append(span)
    yield title, paragraphs or place


def _grouped(paragraphs: list[Span]) -> list[Span]:
    groups: list[Span] = []
    after_short = False
    for start, end in paragraphs:
        if after_short and end - groups[-1][0] <= MAX_PASSAGE_CHARACTERS:
            groups[-1] = groups[-1][0], end
        else:
            groups.append((start, end))
        after_short = end - start < SHORT_PARAGRAPH
    return groups


def _pieces(text: str) -> Iterator[str]:
    """Cut a long paragraph between sentences, into pieces of about one size."""
    if not text:
        return
    size = len(text) / math.ceil(len(text) / MAX_PASSAGE_CHARACTERS)
    spans = sentence_spans(text)
    first = 0
    for index, (start, end) in enumerate(spans):
        if index > first and (start + end) / 2 - spans[first][0] > size:
            yield text[spans[first][0] : spans[index - 1][1]]
            first = index
    yield text[spans[first][0] :]
