"""Telling prose, whose dates are to be found, from written dates, which are to be translated."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..judge import DateResult

SENTENCE_WORDS = 7
SAMPLE_BYTES = 20_000


def _is_sentence(text: str) -> bool:
    return len(text.split()) >= SENTENCE_WORDS


def refused_prose(texts: Sequence[str], results: Sequence[DateResult]) -> bool:
    """Return True if most of the characters are in sentences that were not read as one day."""

    def weight(text: str, result: DateResult) -> int:
        is_one_day = result.iso is not None and result.earliest == result.latest
        return len(text) if not is_one_day and _is_sentence(text) else -len(text)

    return sum(map(weight, texts, results)) > 0


def is_prose_file(path: Path) -> bool:
    """A .txt file may be a table or a letter. Its encoding does not matter for counting words."""
    if path.suffix.lower() != ".txt":
        return False
    with path.open("rb") as file:
        start = file.read(SAMPLE_BYTES).replace(b"\0", b"").decode("latin-1")
    cells = re.split(r"[\r\n\t|]|[;,](?! )", start)
    return sum(len(cell) if _is_sentence(cell) else -len(cell) for cell in cells) > 0
