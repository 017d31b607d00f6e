"""What the model will be given for a question: an excerpt, its passage, the whole of the documents, or nothing."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

from ..chat.replies import NO_THINKING
from ..display.language import Words, say
from ..engine.engine import Engine
from .evidence import enough_support, find_evidence
from .excerpts import Excerpt
from .index import Index
from .passages import Passage
from .prompts import CONTEXT_TOKENS, conversation, prompt_length, source_text
from .questions import Question
from .reading import read_passages
from .terms import terms

REPLY_TOKENS = 512  # of the context, kept for the reply
MOST_CHARACTERS_A_TOKEN = 8


@dataclass(frozen=True)
class Grounding:
    question: Question
    passages: Sequence[Passage]  # those that the source is taken from; after a decline, the nearest
    source: str = ""  # it is empty when the documents do not answer
    excerpt: Excerpt | None = None  # for a summary of the whole, the quote is chosen once the reply is known
    note: Words | None = None  # says what the model was given, if that is less than the question asks about
    sentence: str = ""  # a brief reply starts as this sentence of the excerpt does, and keeps to the excerpt's words

    @property
    def found(self) -> bool:
        return bool(self.source)


def context_of(engine: Engine) -> int:
    return min(CONTEXT_TOKENS, engine.config.max_position_embeddings)


def ground(
    engine: Engine, indexes: Sequence[Index], question: Question, enough: float | None = None, quick: bool = False
) -> Grounding:
    """`enough` replaces the support that an excerpt usually needs. With `quick`, the model only scores the question."""
    passages = [passage for index in indexes for passage in index.passages]
    if question.is_about_all(names := {passage.document for passage in passages}):
        named = {name for name in names if question.names(name)}
        return _on_all(engine, [each for each in passages if each.document in (named or names)], question)
    found = find_evidence(indexes, question)
    if not found:  # no term of the question is anywhere, so only its function words can say what is nearest
        nearest = indexes[0].search(indexes[0].weigh(terms(question.text)), count=1)
        return Grounding(question, [passages[nearest[0][0] if nearest else 0]])
    enough = enough or enough_support(len(passages))
    wants_passage = question.wants_more or question.wants_summary  # then it has no answer of a few words
    best = read_passages(engine, found, question, enough, quick or wants_passage)
    passage = best.excerpt.passage
    if best.support < enough:
        return Grounding(question, [passage])
    text = passage.text if wants_passage else best.excerpt.text
    source = source_text([(passage, text)])
    while len(source) > 1 and not _fits(engine, source, question):  # only a toy model's context is so short
        source = source[: len(source) * 3 // 4]
    note = say("documents.one_passage") if question.wants_summary else None
    return Grounding(question, [passage], source, best.excerpt, note, best.sentence)


def _on_all(engine: Engine, passages: Sequence[Passage], question: Question) -> Grounding:
    """Give every passage if they fit, and otherwise as many as do, at even steps through the documents."""

    def spread(count: int) -> list[Passage]:
        return [passages[step * len(passages) // count] for step in range(count)]

    def source(count: int) -> str:
        return source_text((passage, passage.text) for passage in spread(count))

    counts = range(1, len(passages) + 1)
    count = max(bisect_left(counts, True, key=lambda each: not _fits(engine, source(each), question)), 1)
    note = say("documents.some_passages", count=count, total=len(passages)) if count < len(passages) else None
    return Grounding(question, spread(count), source(count), None, note)


def _fits(engine: Engine, source: str, question: Question) -> bool:
    context = context_of(engine)
    if len(source) > MOST_CHARACTERS_A_TOKEN * context:
        return False
    messages = conversation(engine, source, question.in_full, question.language)
    return prompt_length(engine, messages, NO_THINKING) <= context - min(REPLY_TOKENS, context // 2)
