"""The model reads the best passages, to choose one, and to tell whether it answers at all.

A small model never says that it does not know, but its probabilities do. After a passage that holds the answer, it
finds the question much likelier than with no text, and it gives a short answer with less doubt.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ..engine.engine import Engine
from .evidence import Evidence
from .excerpts import best_sentence, coverage
from .probes import confirmation, gain_for, lead_of_yes, short_answer
from .prompts import CONTEXT_TOKENS, as_plain_text, source_text
from .questions import Question
from .terms import question_terms

LARGE_PARAMETERS = 2e9  # From this size, a model's "yes" or "no" says whether a passage answers.
CLOSE_TO_BEST = 3.5  # A passage whose score is further behind the best one is not read.
MOST_LEAD = 4.0  # A larger lead of one score over the next one proves nothing more.
LEAST_SUPPORT = 0.5  # With less than this share of the needed support, the model is not even asked.
OPINION_WEIGHT = 10  # In the choice of a passage, this times the model's opinion is added to the score.
ANSWER_WEIGHT = 6.0  # In the choice of the quote, this times the share of the short answer is added to the score.
USUAL_HEADING_GAIN = 0.2  # This stands for the gain of the heading, when a passage has none.


class Reader(NamedTuple):
    """How far to trust a model. `gain` and `yes` make its opinion. From `gain` on, each is added to the support."""

    characters: int  # It reads passages up to this total, and the first word of the reply waits for all of them.
    gain: float  # times the share of the question's surprisal that the passage removes
    yes: float  # for each nat by which "yes" is likelier than "no"
    lead: float  # times the lead of the passage's score over the next best
    heading: float  # times the gain of the heading alone, which shows only that the subject is right
    doubt: float  # times the mean log-probability of the short answer
    held: float  # times the share of the short answer that the quote holds
    confirmed: float  # times the log-probability of "yes", when it is asked whether the quote proves that answer
    offset: float  # This sets how often it declines.


# These were fitted for Granite and for SmolLM3, on the tuning questions of benchmarks/documents.py.
SMALL = Reader(characters=1_700, gain=1.6, yes=0, lead=0.15, heading=0, doubt=0.6, held=0.3, confirmed=0, offset=-0.52)
LARGE = Reader(
    characters=3_200, gain=2.0, yes=0.33, lead=0.2, heading=-2.0, doubt=0.75, held=0.75, confirmed=0.3, offset=-0.25
)


def follows_instructions(engine: Engine) -> bool:
    """A base model does not, and a chat model with a short context has no room for them."""
    return bool(engine.tokenizer.chat_template) and engine.config.max_position_embeddings >= CONTEXT_TOKENS


def is_large(engine: Engine) -> bool:
    """Count the weights of attention and of the feed-forward, roughly."""
    config = engine.config
    parameters = config.num_hidden_layers * config.hidden_size * (4 * config.hidden_size + 3 * config.intermediate_size)
    return parameters >= LARGE_PARAMETERS


def read_passages(
    engine: Engine, found: Sequence[Evidence], question: Question, enough: float, quick: bool
) -> Evidence:
    """Return the best evidence, with the model's opinion in its support. With `quick`, it gets no instruction."""
    asks = not quick and follows_instructions(engine)
    reader = LARGE if asks and is_large(engine) else SMALL
    candidates = _worth_reading(found, reader.characters)
    if max(each.support for each in candidates) < LEAST_SUPPORT * enough:
        return candidates[0]
    sources = [source_text([(each.excerpt.passage, each.excerpt.passage.text)]) for each in candidates]
    gain = gain_for(engine, question)
    opinions = [
        reader.gain * gain(source) + (reader.yes * lead_of_yes(engine, source, question) if reader.yes else 0)
        for source in sources
    ]
    best = max(range(len(candidates)), key=lambda index: candidates[index].score + OPINION_WEIGHT * opinions[index])
    chosen = candidates[best]
    lead = min([MOST_LEAD, *(chosen.score - each.score for each in found if each is not chosen)])
    support = chosen.support + opinions[best] + reader.lead * lead + reader.offset
    if reader.heading:
        heading = as_plain_text(chosen.excerpt.passage.heading)
        support += reader.heading * (gain(heading) if heading else USUAL_HEADING_GAIN)
    if not asks or support + reader.held < enough:  # Even a perfect answer would not do.
        return replace(chosen, support=support)
    answer = short_answer(engine, sources[best], question)
    chosen, held = _around(answer.text, chosen, question)
    support += reader.doubt * fmean(answer.logprobs) + reader.held * held
    if reader.confirmed and support >= enough:  # This last question can only lower the support.
        quote = source_text([(chosen.excerpt.passage, chosen.excerpt.text)])
        support += reader.confirmed * confirmation(engine, quote, question, answer.text)
    return replace(chosen, support=support)


def _worth_reading(found: Sequence[Evidence], characters: int) -> list[Evidence]:
    candidates: list[Evidence] = []
    for each in found:
        characters -= len(each.excerpt.passage.text)
        if candidates and (characters < 0 or each.score < found[0].score - CLOSE_TO_BEST):
            break
        candidates.append(each)
    return candidates


def _around(answer: str, evidence: Evidence, question: Question) -> tuple[Evidence, float]:
    """Move the excerpt to the sentences that hold the answer. Also return the share of the answer that they hold."""
    words = {term: 1.0 for term in question_terms(answer, question.language) if term not in question.terms}
    excerpt = max(evidence.excerpts, key=lambda each: ANSWER_WEIGHT * coverage(words, each.text) + each.score)
    heavy = ANSWER_WEIGHT * sum(evidence.weights.values()) / max(len(words), 1)
    sentence = best_sentence(excerpt, {**evidence.weights, **dict.fromkeys(words, heavy)})
    return replace(evidence, excerpt=excerpt, sentence=sentence), coverage(words, excerpt.text)
