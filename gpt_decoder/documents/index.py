"""Lexical search: SQLite's BM25 finds the passages that hold a question's terms."""

import math
import sqlite3
import threading
from collections.abc import Sequence
from difflib import get_close_matches

from .excerpts import Weights
from .passages import Passage
from .terms import terms

MAX_TERMS = 64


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

    def search(self, weights: Weights, count: int) -> list[tuple[int, float]]:
        """Return the number and the BM25 score of the best passages that hold any of the terms, best first."""
        if not weights:
            return []
        query = " OR ".join(f'"{term}"' for term in weights)  # a term has only letters and digits
        statement = "SELECT rowid, -rank FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        return self._select(statement, query, min(count, len(self.passages)))

    def neighbourhood(self, number: int) -> list[str]:
        """Return the text of a passage and of those just before and after it, if they are under the same heading."""
        middle, around = self.passages[number], self.passages[max(number - 1, 0) : number + 2]
        return [each.text for each in around if (each.document, each.heading) == (middle.document, middle.heading)]
