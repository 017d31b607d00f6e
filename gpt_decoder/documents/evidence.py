"""How well each passage matches the words of a question. This needs no model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .excerpts import Excerpt, Weights, best_sentence, coverage, excerpts_of
from .index import MAX_TERMS, Index
from .questions import Question
from .terms import likeness, plain_words, stem, terms

SHORTLIST = 16  # BM25 gives this many passages, which are then ranked with more care.
EARLIER_SHARE = 0.5  # the weight of a term from the turn before

# These were fitted on the tuning questions of benchmarks/documents.py.
# The score ranks the passages. It is a logit: one more makes a passage e times as likely to hold the answer.
MATCH = 2.0  # times BM25 and the score of the excerpt
LIKE_WORDS = 5.0  # times the share of the question's words that the excerpt has, or nearly has
NEARBY = 4.6  # times the share of the terms that its neighbourhood holds: a paragraph seldom repeats its subject
NAME_ELSEWHERE = -5.0  # times the share of the question that is names or numbers which the passage lacks
# The support decides whether to answer at all. It is the share of the terms that the excerpt holds, plus these.
RARE_TERM = 0.4  # for each term that only its passage has, and less for a commoner one
MISSING_NAME = -1.7  # times the share of NAME_ELSEWHERE
ONLY_THE_HEADING = 0.8  # not fitted: "Explique le projet" asks for the section of that name, whatever it says
# So many passages need so much support: among more of them, one is likelier to match by chance.
PASSAGES, ENOUGH_SUPPORT = (10, 300), (0.95, 1.05)


@dataclass(frozen=True)
class Evidence:
    """A passage's best excerpt, and the reasons to think that it answers."""

    excerpt: Excerpt
    excerpts: list[Excerpt]  # all those of the passage
    score: float
    coverage: float  # the share of the question's terms that the excerpt and its heading hold
    support: float
    sentence: str  # the excerpt's sentence that best matches the question
    weights: Weights  # of the terms that were searched for


def enough_support(passages: int) -> float:
    return float(np.interp(np.log(passages), np.log(PASSAGES), ENOUGH_SUPPORT))


def find_evidence(indexes: Sequence[Index], question: Question, count: int = SHORTLIST) -> list[Evidence]:
    """Return the evidence of up to `count` passages of each index, best first."""
    found = [each for index in indexes for each in _evidence_in(index, question, count)]
    found = [each for each in found if each.coverage] or found  # some hold only the terms of the turn before
    return sorted(found, key=lambda each: -each.score)


def _evidence_in(index: Index, question: Question, count: int) -> Iterator[Evidence]:
    own, names = index.weigh(question.terms), index.weigh(question.proper_terms)
    weights = index.weigh(question.earlier_terms, EARLIER_SHARE) | own
    own, words = own or weights, _word_weights(index, question)
    for number, bm25 in index.search(weights, count):
        passage = index.passages[number]
        excerpts = [
            replace(each, score=MATCH * each.score + LIKE_WORDS * _near_coverage(words, passage.heading, each.text))
            for each in excerpts_of(passage, weights)
        ]
        excerpt = max(excerpts, key=lambda each: each.score)
        around = set(terms(f"{index.titles[passage.document]} {passage.heading} {passage.text}"))
        missing_names = sum(weight for term, weight in names.items() if term not in around) / sum(own.values())
        nearby = coverage(weights, passage.heading, *index.neighbourhood(number))
        score = excerpt.score + MATCH * bm25 / sum(weights.values()) + NEARBY * nearby + NAME_ELSEWHERE * missing_names

        # The turn before helps to find the excerpt. It must not make up for a new subject that the excerpt lacks.
        own_share, whole_share = (coverage(each, passage.heading, excerpt.text) for each in (own, weights))
        share = min(own_share, (own_share + whole_share) / 2)
        # A term of the heading shows only that the subject is right, which it also is for a question with no answer.
        in_text = set(terms(excerpt.text)) - set(terms(passage.heading))
        rare_terms = sum(weight for term, weight in own.items() if term in in_text) / math.log(len(index.passages) + 1)
        support = share + RARE_TERM * rare_terms + MISSING_NAME * missing_names
        support += ONLY_THE_HEADING * (own.keys() <= set(terms(passage.heading)))
        yield Evidence(excerpt, excerpts, score, share, support, best_sentence(excerpt, weights), weights)


def _word_weights(index: Index, question: Question) -> Weights:
    """Return the same weights as for the terms, but by the whole words that they were cut from."""
    shares = dict.fromkeys(question.terms, 1.0) | dict.fromkeys(question.earlier_terms, EARLIER_SHARE)
    word_of = {stem(word): word for word in plain_words(question.in_full)}
    return {
        word_of.get(term, term): sum(index.weigh([term], share).values())
        for term, share in list(shares.items())[:MAX_TERMS]
    }


def _near_coverage(words: Weights, *texts: str) -> float:
    """As `coverage`, but each word counts by its likeness to the nearest word of the texts."""
    held = set(plain_words(" ".join(texts)))
    nearest = {word: max((likeness(word, other) for other in held), default=0) for word in words}
    return sum(weight * nearest[word] for word, weight in words.items()) / sum(words.values())
