"""Where the sentences of a paragraph begin and end. A quote is made of whole sentences."""

import re

MAX_SENTENCE_CHARACTERS = 700  # a longer one is cut at a space: some texts have no punctuation
BOUNDARY = re.compile(r"[.!?…]+(?:[ \xa0\u202f]?»|[”\"’)\]*_])*(?P<gap>\s+)|[^\S\n]?\n\s*")
ABBREVIATION = re.compile(
    r"(?:(?<![\w’'°/])[A-ZÀ-Ý]|\b(?:MM|Mmes?|Mlle|Mrs?|Ms|Dr|Pr|Prof|Ste?|av|apr|cf|ex|p|pp|vs|[Ff]ig|[Cc]hap|vol|env|al"
    r"|e\.g|i\.e)|(?:^|\n)\s*\d{1,2})\.$"
)
OWN_LINE = re.compile(r"[-*+–—•◦▪●■\uf0b7\uf0a7]\s|\||\d{1,2}[.)]\s")  # the item of a list, or the row of a table

Span = tuple[int, int]


def sentence_spans(text: str) -> list[Span]:
    """Return the start and the end of each sentence in `text`, without the spaces around it."""
    width = max(map(len, text.split("\n")))
    spans, start = [], len(text) - len(text.lstrip())
    for boundary in BOUNDARY.finditer(text):
        end = boundary.start("gap") if boundary["gap"] else boundary.start()
        if end > start and _ends_sentence(text, end, boundary, width):
            spans += _bounded(text, start, end)
            start = boundary.end()
    return spans + _bounded(text, start, len(text.rstrip()))


def _ends_sentence(text: str, end: int, boundary: re.Match[str], width: int) -> bool:
    following = text[boundary.end() : boundary.end() + 4]
    if "\n" in boundary[0]:
        # A line that the editor wrapped is nearly full. The writer ended a short line on purpose.
        line_length = end - text.rfind("\n", 0, end) - 1
        on_purpose = (line_length < 0.7 * width or not 50 < width < 130) and not following[:1].islower()
        if on_purpose or boundary[0].count("\n") > 1 or OWN_LINE.match(following):
            return True
    if not boundary["gap"] or following[:1].islower() or following[:1] in ",;:»)":
        return False
    return not ABBREVIATION.search(text, max(end - 8, 0), end)


def _bounded(text: str, start: int, end: int) -> list[Span]:
    spans = []
    while end - start > MAX_SENTENCE_CHARACTERS:
        limit = start + MAX_SENTENCE_CHARACTERS
        cuts = (text.rfind(mark, start + MAX_SENTENCE_CHARACTERS // 2, limit) + 1 for mark in ";, ")
        cut = next((each for each in cuts if each), limit)
        spans.append((start, cut))
        start = cut + (text[cut] == " ")
    return [*spans, (start, end)] if end > start else spans
