"""How a tokenizer cuts a text."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..display.language import number, say
from ..display.markup import Markup, hint, notice, tag, visible
from ..display.notebook import Drawn
from ..engine.engine import Engine
from ..text.prompts import check_unicode
from ..text.stream import decode, token_bytes
from .arguments import check_engine

MAX_CHARACTERS = 20_000  # a longer text would make a drawing that a browser can hardly show


class Span(NamedTuple):
    """Whole characters, and their tokens. There are several when a token ends inside a character."""

    text: str
    token_ids: list[int]


def spans_of(tokenizer: Any, token_ids: Sequence[int]) -> list[Span]:
    spans, start, data, previous = [], 0, b"", None
    for end, token_id in enumerate(token_ids, start=1):
        added = token_bytes(tokenizer, token_id, previous)
        if added is None:
            added = decode(tokenizer, [token_id], special=True).encode()
        else:
            previous = token_id
        data += added
        text, used = codecs.utf_8_decode(data, "replace", end == len(token_ids))
        if used == len(data):
            spans.append(Span(text, list(token_ids[start:end])))
            start, data = end, b""
    return spans


def token_names(tokenizer: Any, token_ids: Sequence[int]) -> list[str]:
    """One name for each token. The two bytes of é, when they are two tokens, are é(1/2) and é(2/2)."""
    return [
        text if len(ids) == 1 else f"{text}({part}/{len(ids)})"
        for text, ids in spans_of(tokenizer, token_ids)
        for part in range(1, len(ids) + 1)
    ]


def checked_text(text: Any, name: str = "text") -> str:
    if not isinstance(text, str):
        raise ValueError(f"{name} must be a string, not {type(text).__name__}.")
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise ValueError(f"{name} must have from 1 to {MAX_CHARACTERS:,} characters, not {len(text):,}.")
    return check_unicode(text)


def count_unknown(tokenizer: Any, token_ids: list[int]) -> int:
    """GPT-2 names its end token as its unknown one, but it has a token for every byte."""
    return 0 if tokenizer.unk_token_id == tokenizer.eos_token_id else token_ids.count(tokenizer.unk_token_id)


def unknown_notice(count: int) -> Markup:
    return notice(say("tokens.unknown", count=count)) if count else Markup()


@dataclass(frozen=True)
class Tokenization(Drawn):
    text: str = field(repr=False)
    tokens: list[str]
    token_ids: list[int]
    spans: list[Span] = field(repr=False)
    unknown_tokens: int = field(repr=False)
    beside: "Tokenization | None" = None

    @property
    def characters_per_token(self) -> float:
        return len(self.text) / len(self.token_ids)

    def draw(self) -> Markup:
        texts = [self, self.beside] if self.beside else [self]
        parts = [tag("div", *map(_drawn_alone, texts), class_="halves")]
        if self.beside:
            ratio = number(len(self.token_ids) / len(self.beside.token_ids), 2)
            parts.append(notice(say("tokens.ratio", ratio=ratio)))
        if any(len(span.token_ids) > 1 for each in texts for span in each.spans):
            parts.append(hint(say("tokens.split")))
        return tag("div", *parts)


def _drawn_alone(cut: Tokenization) -> Markup:
    chips = (
        tag("li", tag("span", visible(text)), tag("small", " + ".join(map(str, ids))), data_tokens=len(ids))
        for text, ids in cut.spans
    )
    counts = {"tokens": len(cut.token_ids), "characters": len(cut.text), "each": number(cut.characters_per_token, 1)}
    return tag(
        "section",
        tag("ol", *chips, class_="chips"),
        hint(say("tokens.counts", **counts)),
        unknown_notice(cut.unknown_tokens),
        class_="run",
    )


def tokens(engine: Engine, text: str, beside: str | None = None) -> Tokenization:
    """Cut a text into tokens. `beside` is a second text to compare it with, such as its translation."""
    check_engine(engine)
    tokenizer = engine.tokenizer
    other = None if beside is None else tokens(engine, checked_text(beside, "beside"))
    token_ids = tokenizer.encode(checked_text(text), add_special_tokens=False, verbose=False)
    if not token_ids:
        raise ValueError("This tokenizer makes no token of the text.")
    names, spans = token_names(tokenizer, token_ids), spans_of(tokenizer, token_ids)
    return Tokenization(text, names, token_ids, spans, count_unknown(tokenizer, token_ids), other)
