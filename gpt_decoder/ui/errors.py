"""Telling a visitor what went wrong, in their language, without writing their text to the log."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from html import escape
from typing import Any

import gradio as gr

from ..dates.tables import TableError
from ..engine.allocator import OverBudget
from .language import Voice
from .markup import Notice
from .replies import MessageTooLong

logger = logging.getLogger("gpt_decoder")


class Refusal(Exception):
    """Has a key of strings.toml, and the values that go in it."""

    def __init__(self, key: str, **values: Any) -> None:
        super().__init__(key)
        self.key, self.values = key, values


def describe(error: Exception, say: Voice) -> str:
    if isinstance(error, Refusal):
        return say(error.key, **error.values)
    if isinstance(error, TableError):
        return say(f"table.{error.code}", **error.values)
    if isinstance(error, MessageTooLong):
        return say("error.too_many_tokens", count=error.tokens, limit=error.limit)
    if isinstance(error, OverBudget):
        return say("error.over_budget")
    # Where it failed, and not the exception's message, which may quote the visitor.
    logger.error(
        "A request failed with %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return say("error.unexpected")


@contextmanager
def reporting(say: Voice) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        message = describe(error, say)
        # Gradio shows the message as HTML.
        raise gr.Error(escape(message, quote=False), title=say("error.title"), print_exception=False) from None


def politely(outputs: int) -> Callable[[Any], Any]:
    """For an event of the page: show an error as a passing message.

    Like every streaming handler, it yields before it takes anything. Gradio never closes a generator that is
    cancelled before its first yield, which would then keep its place in the queue and in the batch.
    """

    def decorate(handler: Callable[..., Iterator[Any]]) -> Any:
        @wraps(handler)
        def polite(*arguments: Any) -> Iterator[Any]:
            waiting = False
            yield gr.skip()
            try:
                for update in handler(*arguments):
                    waiting = isinstance(update[0] if outputs > 1 else update, Notice)
                    yield update
            except gr.Error as error:
                gr.Warning(error.message, title=error.title)
                first = "" if waiting else gr.skip()  # take down a "please wait"
                yield (first, *[gr.skip()] * (outputs - 1)) if outputs > 1 else first

        return polite

    return decorate
