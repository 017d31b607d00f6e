"""What every kind of file becomes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Page:
    """A page of a PDF, or the whole of a file that has no fixed pages."""

    text: str  # a blank line separates paragraphs
    number: int | None = None  # from 1, as a PDF viewer counts
    headings: frozenset[str] = frozenset()  # the paragraphs of `text` that the file sets as headings
