"""A large model can find an answer in several passages, and can tell whether they hold one. A small one cannot."""

from ..chat.replies import NO_THINKING
from ..engine.engine import Engine
from .evidence import question_gains
from .prompts import IS_IT_ANSWERED, YES_AND_NO, conversation
from .questions import Question

LARGE_PARAMETERS = 2e9
PASSAGES = 3  # It is given at most this many.
LEAST_SUPPORT = 0.55  # With less than this share of the usual support, the question is declined without the model.
# These were fitted for SmolLM3, on close cases among the tuning questions of benchmarks/documents.py.
SUPPORT_OF_A_NAT = 0.1  # Each nat by which "yes" is likelier than "no" adds this much support.
HEAD_START = 1.0  # The model leans towards "no", so "yes" is given this many nats.
SUPPORT_OF_A_GAINED_NAT = 0.02  # Each nat that the question gains from the source adds this much.


def is_large(engine: Engine) -> bool:
    """Count the weights of attention and of the feed-forward, roughly. Only a chat model follows an instruction."""
    config = engine.config
    parameters = config.num_hidden_layers * config.hidden_size * (4 * config.hidden_size + 3 * config.intermediate_size)
    return parameters >= LARGE_PARAMETERS and bool(engine.tokenizer.chat_template)


def support_from_model(engine: Engine, source: str, question: Question) -> float:
    """Ask whether the source answers the question. The reply later reuses this prefill, through the prefix cache."""
    language = question.language
    messages = conversation(engine, source, f"{question.in_full}\n{IS_IT_ANSWERED[language]}", language)
    yes, no = engine.score(messages, YES_AND_NO[language], chat_template_kwargs=NO_THINKING)
    (gain,) = question_gains(engine, [source], question)
    return SUPPORT_OF_A_NAT * (sum(yes.logprobs) + HEAD_START - sum(no.logprobs)) + SUPPORT_OF_A_GAINED_NAT * gain
