"""A large model can find an answer in several passages, and can tell whether a quote proves it. A small one cannot."""

from collections.abc import Sequence
from dataclasses import replace

from ..chat.replies import NO_THINKING
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from .evidence import Evidence
from .index import best_sentence, coverage, excerpts_of
from .prompts import GIVE_THE_WORDS, IS_IT_ANSWERED, IS_IT_PROVED, YES_AND_NO, as_plain_text, conversation, source_text
from .questions import Question
from .terms import question_terms

LARGE_PARAMETERS = 2e9
SHORT_ANSWER = Sampling(temperature=0, max_new_tokens=20, stop=["\n"])
ANSWER_WEIGHT = 3.0  # In the choice of the quote, holding the short answer counts more than matching the question.
# These were fitted for SmolLM3, on close cases among the tuning questions of benchmarks/documents.py.
LEAST_SUPPORT = 0.55  # With less than this share of the usual support, the question is declined without the model.
SUPPORT_OF_A_NAT = 0.1  # Each nat by which "yes" is likelier than "no" adds this much support.
HEAD_START = 2.5  # The model leans towards "no", so "yes" is given this many nats.


def is_large(engine: Engine) -> bool:
    """Count the weights of attention and of the feed-forward, roughly. Only a chat model follows an instruction."""
    config = engine.config
    parameters = config.num_hidden_layers * config.hidden_size * (4 * config.hidden_size + 3 * config.intermediate_size)
    return parameters >= LARGE_PARAMETERS and bool(engine.tokenizer.chat_template)


def read_evidence(engine: Engine, candidates: Sequence[Evidence], question: Question, enough: float) -> Evidence:
    """The model answers in a few words from the candidates' whole passages. It then judges the quote that has them."""
    support = max(each.support for each in candidates)
    if support < LEAST_SUPPORT * enough:
        return candidates[0]
    language = question.language
    passages = source_text((each.excerpt.passage, each.excerpt.passage.text) for each in candidates)
    messages = conversation(engine, passages, f"{question.in_full}\n{GIVE_THE_WORDS[language]}", language)
    answer = as_plain_text(engine.generate(messages, SHORT_ANSWER, chat_template_kwargs=NO_THINKING).text)
    best = holding(answer, candidates, question)
    quote = source_text([(best.excerpt.passage, best.excerpt.text)])
    checks = IS_IT_ANSWERED[language], IS_IT_PROVED[language].format(answer=answer)
    nats = sum(_lead_of_yes(engine, quote, question, check) for check in checks)
    return replace(best, support=support + SUPPORT_OF_A_NAT * (nats + HEAD_START))


def holding(answer: str, candidates: Sequence[Evidence], question: Question) -> Evidence:
    """Return the excerpt of the candidates' passages that best holds both the answer and the question's terms."""
    words = {term: 1.0 for term in question_terms(answer, question.language) if term not in question.terms}
    choices = [
        (ANSWER_WEIGHT * coverage(words, excerpt.text) + excerpt.score + each.excerpt.score / 2, each, excerpt)
        for each in candidates
        for excerpt in excerpts_of(each.excerpt.passage, each.weights)
    ]
    _, best, excerpt = max(choices, key=lambda choice: choice[0])
    heavy = ANSWER_WEIGHT * sum(best.weights.values()) / max(len(words), 1)
    return replace(
        best, excerpt=excerpt, sentence=best_sentence(excerpt, {**best.weights, **dict.fromkeys(words, heavy)})
    )


def _lead_of_yes(engine: Engine, quote: str, question: Question, check: str) -> float:
    """Return by how many nats "yes" is likelier than "no". The reply later reuses the quote's prefill."""
    messages = conversation(engine, quote, f"{question.in_full}\n{check}", question.language)
    yes, no = engine.score(messages, YES_AND_NO[question.language], chat_template_kwargs=NO_THINKING)
    return sum(yes.logprobs) - sum(no.logprobs)
