"""The model's reply from its source, with the sentences that prove it."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from ..chat.replies import NO_THINKING, Reply, split_thinking
from ..decoding.sampling import Sampling
from ..display.language import say
from ..engine.engine import Engine
from ..text.prompts import Message
from .copy_bias import CopyBias
from .grounding import Grounding
from .index import Excerpt, excerpts_of
from .passages import Passage
from .prompts import conversation, prompt_length
from .sentences import sentence_spans
from .terms import question_terms

REPLY_SENTENCES = 2

Writer = Callable[[list[Message], Sampling], Iterator[Reply]]


@dataclass(frozen=True)
class Answer:
    found: bool  # if not, the text says that the documents do not answer
    text: str
    quote: str  # a sentence or two of passage.text; it is empty when nothing was found
    passage: Passage  # when nothing was found, the nearest one


def stream_answer(
    engine: Engine,
    grounding: Grounding,
    sampling: Sampling,
    write: Writer,
    system: str | None = None,
    begun: str = "",
    thinking: bool = False,
) -> Iterator[Reply]:
    """Yield the growing reply. `write` runs the model, `system` is the user's own prompt, and `begun` is continued."""
    question = grounding.question
    if not grounding.found:
        yield Reply(say("documents.declined")[question.language], 0, 0, 0, 0, "stop", 0)
        return
    messages = conversation(engine, grounding.source, question.in_full, question.language)
    if system and system.strip() and engine.tokenizer.chat_template:
        messages[0] = {"role": "system", "content": f"{messages[0]['content']}\n{system}"}
    brief = not (question.wants_more or question.wants_summary)
    if brief and not thinking:
        bias = CopyBias(engine, grounding.source, prompt_length(engine, messages, NO_THINKING))
        sampling = replace(sampling, logits_processors=[*sampling.logits_processors, bias])
    if begun:
        messages.append({"role": "assistant", "content": begun})
    replies: Any = write(messages, sampling)
    with closing(replies):
        for reply in replies:
            answer = split_thinking(reply.text)[1]
            spans = sentence_spans(answer)
            if brief and not sampling.constraint and (end := _brief_end(answer, spans)):
                yield replace(reply, text=reply.text[: len(reply.text) - len(answer) + end], finish_reason="stop")
                return
            yield reply


def _brief_end(text: str, spans: list[tuple[int, int]]) -> int:
    """Return where a reply that has gone on too long should end, or 0. A list is not cut short."""
    ends = [end for _, end in spans[:-1] if text[end - 1] in '.!?…»"']
    return ends[REPLY_SENTENCES - 1] if len(ends) >= REPLY_SENTENCES and ":\n" not in text else 0


def quoted(grounding: Grounding, reply: str) -> Excerpt:
    """Return the excerpt to show. For a summary, it is the one with most of the reply's words."""
    if grounding.excerpt or not grounding.found:
        return grounding.excerpt or Excerpt(grounding.passages[0], 0, 0)
    weights = dict.fromkeys(question_terms(reply, grounding.question.language), 1.0)
    excerpts = (excerpt for passage in grounding.passages for excerpt in excerpts_of(passage, weights))
    return max(excerpts, key=lambda excerpt: excerpt.score)
