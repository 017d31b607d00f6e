"""Choosing the excerpt to answer from, and deciding whether it answers at all.

A small model never says that it does not know, but its probabilities do: after a text that holds the answer, it finds
the question much likelier than with no text. That gain ranks the excerpts that the search found. With how well
the excerpt matches the question's terms, it also decides whether to decline.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..engine.engine import Engine
from .index import Excerpt, Index, Weights, best_sentence, coverage
from .prompts import lead_in, prompt_length, source_text
from .questions import Question
from .terms import terms

CANDIDATES = 4  # the model reads each one, so the first word of the reply waits for all of them
CLOSE_TO_BEST = 0.6  # of the best search score; an excerpt below that is not read
EARLIER_SHARE = 0.5  # the weight of a term from the turn before
SCORED_CHARACTERS = 300  # of the question
OPEN_MESSAGE = {"continue_final_message": True, "add_generation_prompt": False, "enable_thinking": False}

# These were fitted on the tuning questions of benchmarks/documents.py. Log-probabilities are in nats.
SEARCH_NATS = 6.0  # what one point of the search score is worth, in the ranking
# The support of an excerpt is the share of the question's terms that it holds, plus these.
RARE_TERM = 0.4  # for each term that only its passage has, and less for a commoner one
MISSING_NAME = -1.7  # times the share of the question that is names or numbers which the passage lacks
NAT = 0.0075  # for each nat that the question gains over having no text, and again over the next best excerpt
# So many passages need so much support: among more of them, one is likelier to match by chance.
PASSAGES, ENOUGH_SUPPORT = (10, 300), (0.87, 1.05)


@dataclass(frozen=True)
class Evidence:
    excerpt: Excerpt
    coverage: float  # the share of the question's terms that the excerpt and its heading hold
    support: float
    sentence: str  # the excerpt's sentence that best matches the question


def enough_support(passages: int) -> float:
    return float(np.interp(np.log(passages), np.log(PASSAGES), ENOUGH_SUPPORT))


def find_candidates(indexes: Sequence[Index], question: Question) -> list[Evidence]:
    """Return the excerpts that are worth the model's time, best first. This needs no model."""
    found = []
    for index in indexes:
        own, names = index.weigh(question.terms), index.weigh(question.proper_terms)
        weights = index.weigh(question.earlier_terms, EARLIER_SHARE) | own
        found += [_matched(index, each, own or weights, weights, names) for each in index.search(weights)[:CANDIDATES]]
    found = [each for each in found if each.coverage] or found  # some hold only the terms of the turn before
    found.sort(key=lambda each: -each.excerpt.score)
    return [each for each in found[:CANDIDATES] if each.excerpt.score >= CLOSE_TO_BEST * found[0].excerpt.score]


def _matched(index: Index, excerpt: Excerpt, own: Weights, with_earlier: Weights, names: Weights) -> Evidence:
    passage = excerpt.passage
    # The turn before helps to find the excerpt. It must not make up for a new subject that the excerpt lacks.
    own_share, whole_share = (coverage(weights, passage.heading, excerpt.text) for weights in (own, with_earlier))
    share = min(own_share, (own_share + whole_share) / 2)
    # A term of the heading shows only that the subject is right, which it also is for a question with no answer.
    in_text = set(terms(excerpt.text)) - set(terms(passage.heading))
    rare_terms = sum(weight for term, weight in own.items() if term in in_text) / math.log(len(index.passages) + 1)
    around = set(terms(f"{index.titles[passage.document]} {passage.heading} {passage.text}"))
    missing_names = sum(weight for term, weight in names.items() if term not in around) / sum(own.values())
    support = share + RARE_TERM * rare_terms + MISSING_NAME * missing_names
    return Evidence(excerpt, share, support, best_sentence(excerpt, with_earlier))


def weigh_evidence(engine: Engine, candidates: Sequence[Evidence], question: Question) -> Evidence:
    """Return the candidate that best explains the question."""
    sources = [source_text([(each.excerpt.passage, each.excerpt.text)]) for each in candidates]
    gains = question_gains(engine, sources, question)
    best = max(range(len(gains)), key=lambda index: gains[index] + SEARCH_NATS * candidates[index].excerpt.score)
    others = [gain for gain, source in zip(gains, sources, strict=True) if source != sources[best]]
    nats = max(gains[best], 0) + max(gains[best] - max(others, default=0), 0)
    return replace(candidates[best], support=candidates[best].support + NAT * nats)


def question_gains(engine: Engine, sources: Sequence[str], question: Question) -> list[float]:
    """Return how much likelier each source makes the question than no source does, in nats."""
    alone, *after = (_log_probability(engine, source, question) for source in ["", *sources])
    return [0 if alone is None or score is None else score - alone for score in after]


def _log_probability(engine: Engine, source: str, question: Question) -> float | None:
    """Return None if the model's context cannot hold both."""
    messages, chats = lead_in(engine, source, question.language), bool(engine.tokenizer.chat_template)
    text = question.text if question.terms else question.in_full  # "Pourquoi ?" alone tells no excerpt from another
    prompt, asked = messages if chats else messages[0]["content"], f" {text[-SCORED_CHARACTERS:]}"
    length = prompt_length(engine, messages, OPEN_MESSAGE)
    if length + len(engine.tokenizer.encode(asked, verbose=False)) >= engine.config.max_position_embeddings:
        return None
    return sum(engine.score(prompt, [asked], chat_template_kwargs=OPEN_MESSAGE if chats else None)[0].logprobs)
