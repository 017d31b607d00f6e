"""The model's reply from its source, with the sentences that prove it."""

import re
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
from .excerpts import Excerpt, excerpts_of
from .grounding import Grounding
from .passages import Passage
from .prompts import as_plain_text, conversation, prompt_length
from .sentences import sentence_spans
from .terms import plain_words, question_terms

REPLY_SENTENCES = 2
OPENING_WORDS = 4  # A brief reply is led through this many words of the best sentence.
# A larger model sometimes declines by itself. This reads plain words.
MODEL_DECLINES = re.compile(
    r"\b(texte|passage|extrait|document)( \w+)? ne (\w+ )?(mentionne|precise|indique|fournit|contient|donne|dit|permet"
    r"|specifie|parle|repond) (pas|aucun)|n (est|sont) pas (\w+ )?(mentionn|precis|indiqu|specifi|fourni|donn)\w* dans"
    r"|(text|passage|document)( \w+)? (does not|doesn t) (mention|specify|say|provide|contain|give|state)"
    r"|(is|are) not (mentioned|specified|stated|provided) in"
)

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
    brief = not (question.wants_more or question.wants_summary)
    messages = conversation(engine, grounding.source, question.in_full, question.language)
    if system and system.strip() and engine.tokenizer.chat_template:
        messages[0] = {"role": "system", "content": f"{messages[0]['content']}\n{system}"}
    if brief and grounding.sentence and not thinking:
        opening = " ".join(as_plain_text(grounding.sentence).split()[:OPENING_WORDS])
        bias = CopyBias(engine, grounding.source, prompt_length(engine, messages, NO_THINKING), opening)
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
    """Return the excerpt to show, which is empty after a decline. Of several, it has most of the reply's words."""
    question = grounding.question
    said, given = (MODEL_DECLINES.search(" ".join(plain_words(text))) for text in (reply, grounding.source))
    if not grounding.found or (said and not given and not question.wants_summary):
        return Excerpt(grounding.passages[0], 0, 0)
    if grounding.excerpt:
        return grounding.excerpt
    # The words that the reply adds to the question are its answer, so they count most.
    weights = dict.fromkeys(question_terms(reply, question.language), 2.0) | dict.fromkeys(question.terms, 1.0)
    excerpts = (excerpt for passage in grounding.passages for excerpt in excerpts_of(passage, weights))
    return max(excerpts, key=lambda excerpt: excerpt.score)
