"""Where a reply on the page comes from: the visitor's documents, the owner's course, the primer, or the model alone."""

from collections.abc import Sequence
from typing import Any

from ...chat.catalog import profile
from ...documents.answers import quoted
from ...documents.collection import Documents
from ...documents.grounding import Grounding, ground
from ...documents.primer import consult_primer
from ...documents.questions import read_question
from ...text.prompts import Message
from ..page import Page
from ..routes import Request


def documents_in_use(page: Page, request: Request, attached: Sequence[Documents]) -> list[Documents]:
    """A base model continues a text and answers no question, so it is given only what the visitor attached."""
    chats = page.models.engines[request["model"]].tokenizer.chat_template
    return [*attached, *([page.course] if page.course and request["course"] and chats else [])]


def choose_grounding(
    page: Page, request: Request, messages: Sequence[Message], attached: Sequence[Documents]
) -> Grounding | None:
    """Return None if the model answers alone. The public API asks for no source, and so always gets None."""
    engine, question = page.models.engines[request["model"]], read_question(messages, request["language"])
    if request["alone"] or question.is_courtesy:
        return None
    documents = documents_in_use(page, request, attached)
    grounding = ground(engine, [each.index for each in documents], question) if documents else None
    if attached or (grounding and grounding.found):
        return grounding
    speaks_it = profile(request["model"]).only_language in ("", question.language)
    if request["primer"] and engine.tokenizer.chat_template and speaks_it:
        return consult_primer(engine, question) or grounding
    return grounding


def source_of(grounding: Grounding, reply: str, finished: bool) -> dict[str, Any]:
    """What the page shows under a reply. All of it is text. The passage comes in three parts, around the quote."""
    excerpt = quoted(grounding, reply if finished else "")  # the quote of a summary must not change at each word
    passage = excerpt.passage
    return {
        "document": passage.document,
        "page": passage.page,
        "heading": passage.heading,
        "before": passage.text[: excerpt.start],
        "quote": excerpt.text,
        "after": passage.text[excerpt.end :],
        "note": grounding.note,
    }
