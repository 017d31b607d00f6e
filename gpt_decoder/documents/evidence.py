"""Choosing the excerpt to answer from, and deciding whether it answers at all.

A small model never says that it does not know, but its probabilities do: after a text that holds the answer, it finds
the question much likelier than with no text. That gain ranks the excerpts that the search found. With the share of
the question's terms that the excerpt holds, it also decides whether to decline.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..engine.engine import Engine
from .index import Excerpt, Index, coverage
from .prompts import lead_in, prompt_length, source_text
from .questions import Question

CANDIDATES = 4  # the model reads each one, so the first word of the reply waits for all of them
CLOSE_TO_BEST = 0.6  # of the best search score; an excerpt below that is not read
EARLIER_SHARE = 0.5  # the weight of a term from the turn before
SCORED_CHARACTERS = 300  # of the question
OPEN_MESSAGE = {"continue_final_message": True, "add_generation_prompt": False, "enable_thinking": False}

# These were fitted on the tuning questions of benchmarks/documents.py. Log-probabilities are in nats.
SEARCH_NATS = 6.0  # what one point of the search score is worth, in the ranking
GAIN_WEIGHT, LEAD_WEIGHT = 0.006, 0.011  # what one nat is worth, as a share of the question's terms
SMALL, LARGE = (10, 0.57), (300, 0.73)  # so many passages need so much support: more of them match more by chance


@dataclass(frozen=True)
class Evidence:
    excerpt: Excerpt
    coverage: float  # of the question's terms, by the excerpt and its heading
    gain: float = 0  # in the log-probability of the question, over having no text
    lead: float = 0  # the same, over the best other excerpt

    def is_enough(self, passages: int) -> bool:
        support = self.coverage + GAIN_WEIGHT * max(self.gain, 0) + LEAD_WEIGHT * max(self.lead, 0)
        return bool(support >= np.interp(np.log(passages), np.log([SMALL[0], LARGE[0]]), [SMALL[1], LARGE[1]]))


def find_candidates(indexes: Sequence[Index], question: Question) -> list[Evidence]:
    """Return the excerpts that are worth the model's time, best first. This needs no model."""
    found = []
    for index in indexes:
        own = index.weigh(question.terms)
        weights = index.weigh(question.earlier_terms, EARLIER_SHARE) | own
        for excerpt in index.search(weights)[:CANDIDATES]:
            texts = excerpt.passage.heading, excerpt.text
            # The turn before helps to find the excerpt. It must not make up for a new subject that the excerpt lacks.
            found.append(Evidence(excerpt, min(coverage(each, *texts) for each in (own or weights, weights))))
    found.sort(key=lambda each: -each.excerpt.score)
    return [each for each in found[:CANDIDATES] if each.excerpt.score >= CLOSE_TO_BEST * found[0].excerpt.score]


def weigh_evidence(engine: Engine, candidates: Sequence[Evidence], question: Question) -> Evidence:
    """Return the candidate that best explains the question."""
    sources = [source_text([(each.excerpt.passage, each.excerpt.text)]) for each in candidates]
    alone, *after = (_log_probability(engine, source, question) for source in ["", *sources])
    gains = [0 if alone is None or score is None else score - alone for score in after]
    best = max(range(len(gains)), key=lambda index: gains[index] + SEARCH_NATS * candidates[index].excerpt.score)
    others = [gain for gain, source in zip(gains, sources, strict=True) if source != sources[best]]
    return replace(candidates[best], gain=gains[best], lead=gains[best] - max(others, default=0))


def _log_probability(engine: Engine, source: str, question: Question) -> float | None:
    """Return None if the model's context cannot hold both."""
    messages, chats = lead_in(engine, source, question.language), bool(engine.tokenizer.chat_template)
    prompt, asked = messages if chats else messages[0]["content"], f" {question.in_full[-SCORED_CHARACTERS:]}"
    length = prompt_length(engine, messages, OPEN_MESSAGE)
    if length + len(engine.tokenizer.encode(asked, verbose=False)) >= engine.config.max_position_embeddings:
        return None
    return sum(engine.score(prompt, [asked], chat_template_kwargs=OPEN_MESSAGE if chats else None)[0].logprobs)
