"""What a visitor may ask for. Checked on the server, so it holds for the API as for the page."""

import re
from collections.abc import Collection
from typing import Any, NamedTuple

from ..display.language import Words, say
from .errors import Refusal

MESSAGE_CHARACTERS = 8_000  # a chat message, or the system prompt
CHAT_CONTEXT_TOKENS = 2_048  # the conversation and its reply, of which the oldest turns are dropped
BEAM_CONTEXT_TOKENS = 1_024  # the same for beam search, which holds it once for each beam
THINKING_TOKENS = 1_024  # added to a reply's length when the model thinks first
REPLY_CHARACTERS = 40_000  # an earlier reply, as a browser sends it back
SENT_MESSAGES = 100  # the newest of a conversation, which are all that the server looks at
FORMULA_CHARACTERS = 1_000  # a longer formula is shown as it was written
ATTACHMENTS = 10  # documents in one conversation
HELD_DOCUMENTS = 500  # those of all visitors that stay indexed in memory
HELD_CHARACTERS = 60_000_000
HIGHLIGHTED_CHARACTERS = 4_000  # a longer block of code is shown with no colours
PROMPT_CHARACTERS = 2_000  # in the comparison
PROMPT_TOKENS = 256
CONSTRAINT_CHARACTERS = 2_000
SESSIONS = 300  # conversations held for clients of the API; the least recently used goes first
MAX_MODELS = 8
CHAT_CACHE_BYTES = 2**30  # all the caches of the chat model
OTHER_CACHE_BYTES = 2**29  # those of each other model
REQUEST_BYTES = 1_000_000  # any request but an upload
STORED_FILES_BYTES = 1_000_000_000  # uploads and results on disk
FILE_LIFETIME_SECONDS = 1_800


class Range(NamedTuple):
    lowest: float
    highest: float
    step: float


SETTINGS = {
    "temperature": Range(0, 2, 0.05),
    "top_k": Range(0, 200, 1),
    "top_p": Range(0, 1, 0.01),
    "min_p": Range(0, 1, 0.01),
    "repetition_penalty": Range(1, 2, 0.05),
    "no_repeat_ngram_size": Range(0, 6, 1),
    "num_beams": Range(2, 8, 1),
    "max_new_tokens": Range(1, 512, 1),
    "seed": Range(0, 2**32 - 1, 1),
}
COMPARED_TOKENS = Range(1, 128, 1)


def checked_number(name: Words | str, value: Any, allowed: Range) -> Any:
    whole = allowed.step == 1
    if (
        type(value) not in (int, float)
        or not allowed.lowest <= value <= allowed.highest
        or (whole and value != int(value))
    ):
        raise Refusal(
            "error.not_whole" if whole else "error.out_of_range",
            name=name,
            lowest=allowed.lowest,
            highest=allowed.highest,
        )
    return int(value) if whole else value


def checked_settings(given: dict[str, Any], **narrower: Range) -> dict[str, Any]:
    """A seed may be left out."""
    allowed = SETTINGS | narrower
    return {
        name: checked_number(say("setting.the_seed" if name == "seed" else f"setting.{name}"), value, allowed[name])
        for name, value in given.items()
        if (name, value) != ("seed", None)
    }


def checked_choice(name: Words, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise Refusal("error.not_a_choice", name=name)
    return value


def checked_text(text: Any, limit: int, may_be_empty: bool = False) -> str:
    text = "" if text is None else text
    if not isinstance(text, str) or re.search("[\ud800-\udfff]", text):
        raise Refusal("error.not_text")
    if len(text) > limit:
        raise Refusal("error.too_many_characters", count=len(text), limit=limit)
    if not text.strip() and not may_be_empty:
        raise Refusal("error.empty")
    return text
