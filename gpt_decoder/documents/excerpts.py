"""The sentences of a passage that best match a question's terms."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .passages import Passage
from .sentences import sentence_spans
from .terms import terms

OPENING_WORDS = 3

Weights = Mapping[str, float]  # by term; a rare term weighs more


@dataclass(frozen=True)
class Excerpt:
    """Two sentences in a row, or a passage's only one. The model reads it, and the reader gets it as the quote."""

    passage: Passage
    start: int
    end: int
    score: float = 0

    @property
    def text(self) -> str:
        return self.passage.text[self.start : self.end]


def coverage(weights: Weights, *texts: str) -> float:
    """Return the share of a question's weight that these texts hold."""
    held = set(terms(" ".join(texts)))
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)


def excerpts_of(passage: Passage, weights: Weights) -> Iterator[Excerpt]:
    """The terms count for more when one sentence holds them, and more again when they open it, as in a definition."""
    spans = sentence_spans(passage.text)
    alone = [coverage(weights, passage.heading, passage.text[start:end]) for start, end in spans]
    for first in range(max(len(spans) - 1, 1)):
        start, end = spans[first][0], spans[first : first + 2][-1][1]
        together = coverage(weights, passage.heading, passage.text[start:end])
        opening = coverage(weights, *passage.text[start:end].split()[:OPENING_WORDS])
        bonus = max(alone[first : first + 2]) / 2 + alone[first] / 20 + opening / 4
        yield Excerpt(passage, start, end, together + bonus)


def best_sentence(excerpt: Excerpt, weights: Weights) -> str:
    def score(sentence: str) -> float:
        return coverage(weights, sentence) + coverage(weights, *sentence.split()[:OPENING_WORDS]) / 4

    return max((excerpt.text[start:end] for start, end in sentence_spans(excerpt.text)), key=score)
