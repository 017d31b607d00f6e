"""Telling a visitor what went wrong, in their language, without writing their text to the log."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import gradio as gr

from ..chat.replies import ContextFull, MessageTooLong
from ..dates.tables.limits import TableError
from ..display.language import Words, say
from ..documents.limits import DocumentError
from ..engine.allocator import OverBudget
from ..model.file_versions import WeightsChanged

logger = logging.getLogger("gpt_decoder")


class Refusal(Exception):
    """Has a key of display/strings, and the values that go in it."""

    def __init__(self, key: str, **values: Any) -> None:
        super().__init__(key)
        self.key, self.values = key, values


def describe(error: Exception) -> Words:
    if isinstance(error, Refusal):
        return say(error.key, **error.values)
    if isinstance(error, TableError):
        return say(f"table.{error.code}", **error.values)
    if isinstance(error, DocumentError):
        return error.words
    if isinstance(error, MessageTooLong):
        return say("error.too_many_tokens", count=error.tokens, limit=error.limit)
    if isinstance(error, ContextFull):
        return say("error.context_full")
    if isinstance(error, OverBudget):
        return say("error.over_budget")
    if isinstance(error, WeightsChanged):
        logger.error("%s", error)
        return say("error.weights_changed")
    # Where it failed, and not the exception's message, which may quote the visitor.
    logger.error(
        "A request failed with %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return say("error.unexpected")


@contextmanager
def reporting() -> Iterator[None]:
    """For the public API, which speaks English."""
    try:
        yield
    except Exception as error:
        message = escape(describe(error)["en"], quote=False)  # Gradio treats it as HTML
        raise gr.Error(message, title=say("error.title")["en"], print_exception=False) from None
