"""Lexical search: SQLite's BM25 finds the passages, and the question's terms pick their best sentences."""

import math
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from .passages import Passage
from .sentences import sentence_spans
from .terms import terms

SHORTLIST = 12
MAX_TERMS = 64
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

    def overlaps(self, other: "Excerpt") -> bool:
        return self.start < other.end and other.start < self.end


def coverage(weights: Weights, *texts: str) -> float:
    """Return the share of a question's weight that these texts hold."""
    held = set(terms(" ".join(texts)))
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)


def excerpts_of(passage: Passage, weights: Weights, passage_score: float = 0) -> Iterator[Excerpt]:
    """The terms count for more when one sentence holds them, and more again when they open it, as in a definition."""
    spans = sentence_spans(passage.text)
    alone = [coverage(weights, passage.heading, passage.text[start:end]) for start, end in spans]
    for first in range(max(len(spans) - 1, 1)):
        start, end = spans[first][0], spans[first : first + 2][-1][1]
        together = coverage(weights, passage.heading, passage.text[start:end])
        opening = coverage(weights, *passage.text[start:end].split()[:OPENING_WORDS])
        bonus = max(alone[first : first + 2]) / 2 + alone[first] / 20 + opening / 4
        yield Excerpt(passage, start, end, passage_score + together + bonus)


def best_sentence(excerpt: Excerpt, weights: Weights) -> str:
    def score(sentence: str) -> float:
        return coverage(weights, sentence) + coverage(weights, *sentence.split()[:OPENING_WORDS]) / 4

    return max((excerpt.text[start:end] for start, end in sentence_spans(excerpt.text)), key=score)


class Index:
    """It lives in memory. Any number of threads may search it."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        # A document's name and its start say what all of it is about.
        self.titles = {each.document: f"{each.document} {each.heading} {each.text[:100]}" for each in passages[::-1]}
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.executescript(
            "CREATE VIRTUAL TABLE passages USING fts5(terms, content='', tokenize='ascii');"
            "CREATE VIRTUAL TABLE vocabulary USING fts5vocab(passages, 'row');"
        )
        rows = (" ".join(terms(f"{passage.heading} {passage.text}")) for passage in passages)
        with self._database:
            self._database.executemany("INSERT INTO passages(rowid, terms) VALUES (?, ?)", enumerate(rows))

    def _select(self, statement: str, *values: object) -> list[tuple]:
        with self._lock:
            return self._database.execute(statement, values).fetchall()

    def weigh(self, wanted: Sequence[str], share: float = 1) -> dict[str, float]:
        """Return each term's inverse document frequency. A term that no passage holds weighs the most."""
        weights = {}
        for term in wanted[:MAX_TERMS]:
            known = self._count(term) or self._respelt(term)
            term, count = known or (term, 0)
            weights[term] = share * math.log(1 + (len(self.passages) - count + 0.5) / (max(count, 1) + 0.5))
        return weights

    def _count(self, term: str) -> tuple[str, int] | None:
        return next(iter(self._select("SELECT term, doc FROM vocabulary WHERE term = ?", term)), None)

    def _respelt(self, term: str) -> tuple[str, int] | None:
        """Return the known term that a typing error would explain."""
        if len(term) < 5 or not term.isalpha():
            return None
        near = dict(
            self._select("SELECT term, doc FROM vocabulary WHERE term BETWEEN ? AND ?", term[:2], term[:2] + "~")
        )
        return next(((match, near[match]) for match in get_close_matches(term, near, n=1, cutoff=0.85)), None)

    def search(self, weights: Weights, passages: int = SHORTLIST) -> list[Excerpt]:
        """Return the excerpts of the best passages that hold any of the terms, best first. None overlaps another."""
        if not weights:
            return []
        query = " OR ".join(f'"{term}"' for term in weights)  # a term has only letters and digits
        statement = "SELECT rowid, -rank FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        found: list[Excerpt] = []
        for row, bm25 in self._select(statement, query, min(passages, len(self.passages))):
            kept: list[Excerpt] = []
            for excerpt in _best_first(excerpts_of(self.passages[row], weights, bm25 / sum(weights.values()))):
                if not any(map(excerpt.overlaps, kept)):
                    kept.append(excerpt)
            found += kept
        return _best_first(found)


def _best_first(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    return sorted(excerpts, key=lambda excerpt: -excerpt.score)
