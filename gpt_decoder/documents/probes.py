"""What we ask the model about a source. Each prompt starts with the source, so they share its prefill."""

from collections.abc import Callable

import numpy as np

from ..chat.replies import NO_THINKING
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.completion import Completion
from ..text.prompts import Message
from .prompts import (
    GIVE_THE_WORDS,
    IS_IT_ANSWERED,
    IS_IT_RIGHT,
    THE_ANSWER_IS,
    YES_AND_NO,
    as_plain_text,
    conversation,
    lead_in,
    prompt_length,
)
from .questions import Question

SCORED_CHARACTERS, READ_CHARACTERS = 300, 1_000  # of the question: to score it, and to answer it
OPEN_MESSAGE = {"continue_final_message": True, "add_generation_prompt": False, **NO_THINKING}
A_FEW_WORDS = Sampling(temperature=0, max_new_tokens=8, stop=["»", '"', "\n"])


def gain_for(engine: Engine, question: Question) -> Callable[[str], float]:
    """The returned function gives the share of the question's surprisal (-log probability) that a source removes."""
    alone = _log_probability(engine, "", question)

    def gain(source: str) -> float:
        after = _log_probability(engine, source, question)
        return 1 - after / alone if alone and after is not None else 0

    return gain


def _log_probability(engine: Engine, source: str, question: Question) -> float | None:
    """Return None if the model's context cannot hold both."""
    messages, chats = lead_in(engine, source, question.language), bool(engine.tokenizer.chat_template)
    text = question.text if question.terms else question.in_full  # "Pourquoi ?" alone tells no passage from another
    prompt, asked = messages if chats else messages[0]["content"], f" {text[-SCORED_CHARACTERS:]}"
    length = prompt_length(engine, messages, OPEN_MESSAGE)
    if length + len(engine.tokenizer.encode(asked, verbose=False)) >= engine.config.max_position_embeddings:
        return None
    return sum(engine.score(prompt, [asked], chat_template_kwargs=OPEN_MESSAGE if chats else None)[0].logprobs)


def lead_of_yes(engine: Engine, source: str, question: Question) -> float:
    """Ask whether the source answers. Returns by how many nats "yes" is likelier than "no"."""
    yes, no = _yes_and_no(engine, source, question, IS_IT_ANSWERED[question.language])
    return yes - no


def confirmation(engine: Engine, source: str, question: Question, answer: str) -> float:
    """Ask whether the source shows this answer to be right. Returns the log-probability of "yes" rather than "no"."""
    instruction = IS_IT_RIGHT[question.language].format(answer=as_plain_text(answer.strip()))
    yes, no = _yes_and_no(engine, source, question, instruction)
    return yes - float(np.logaddexp(yes, no))


def _yes_and_no(engine: Engine, source: str, question: Question, instruction: str) -> list[float]:
    messages = _asking(engine, source, question, instruction)
    scored = engine.score(messages, YES_AND_NO[question.language], chat_template_kwargs=NO_THINKING)
    return [sum(each.logprobs) for each in scored]


def short_answer(engine: Engine, source: str, question: Question) -> Completion:
    """The reply is begun for the model, up to a quotation mark. Otherwise it would first repeat the question."""
    begun: Message = {"role": "assistant", "content": THE_ANSWER_IS[question.language]}
    messages = [*_asking(engine, source, question, GIVE_THE_WORDS[question.language]), begun]
    return engine.generate(messages, A_FEW_WORDS, chat_template_kwargs=OPEN_MESSAGE)


def _asking(engine: Engine, source: str, question: Question, instruction: str) -> list[Message]:
    asked = f"{question.in_full[-READ_CHARACTERS:]}\n{instruction}"
    return conversation(engine, source, asked, question.language)
