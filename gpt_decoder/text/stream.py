"""Incremental detokenization: the text of each new token, never with half a character or half a stop string."""

import codecs
import copy
import re
import weakref
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from tokenizers.decoders import ByteLevel

INVALID = "\ufffd"  # This replacement mark stands for bytes that are not a character.
BYTE_TOKEN = re.compile("<0x([0-9A-F]{2})>")  # Some vocabularies write a single byte this way.

# Byte-level BPE writes a byte as itself if it is printable, and otherwise as the next character from U+0100 on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}


def decode(tokenizer: Any, token_ids: Sequence[int], special: bool = False) -> str:
    """Decode without changing any spaces. `special` keeps the control tokens."""
    return tokenizer.decode(list(token_ids), skip_special_tokens=not special, clean_up_tokenization_spaces=False)


class _Plain:
    """Gives a tokenizer that is written in Python the parts of a fast tokenizer that we use."""

    decoder = None

    def __init__(self, tokenizer: Any) -> None:
        self.id_to_token = tokenizer.convert_ids_to_tokens
        self.decode = partial(tokenizer.decode, skip_special_tokens=True, clean_up_tokenization_spaces=False)


def _backend(tokenizer: Any) -> Any:
    return getattr(tokenizer, "backend_tokenizer", None) or _Plain(tokenizer)  # transformers' decode is slower.


class _Alone(NamedTuple):
    """A token that was decoded by itself."""

    text: str
    added: bytes | None  # Its bytes at the start of a text. A control token has None.
    may_change: bool = False  # Some tokenizers drop a space at the start of a text, and keep it after another token.


# What was decoded is remembered for each tokenizer. The keys are weak references, so it is freed with the tokenizer.
_known: weakref.WeakKeyDictionary[Any, dict[int, _Alone]] = weakref.WeakKeyDictionary()


def _alone(tokenizer: Any, token_id: int) -> _Alone:
    known = _known.setdefault(tokenizer, {})
    if token_id not in known:
        known[token_id] = _decode_alone(_backend(tokenizer), token_id)
    return known[token_id]


def _decode_alone(backend: Any, token_id: int) -> _Alone:
    name, text = backend.id_to_token(token_id) or "", backend.decode([token_id])
    if not text and (not name or backend.decode([token_id], skip_special_tokens=False)):
        return _Alone(text, None)
    if text != name and (fallback := BYTE_TOKEN.fullmatch(name)):
        return _Alone(text, bytes.fromhex(fallback[1]))
    if INVALID in text and set(name) <= BYTE_OF.keys():
        return _Alone(text, bytes(BYTE_OF[character] for character in name))
    return _Alone(text, text.encode(), may_change=not isinstance(backend.decoder, ByteLevel))


def token_bytes(tokenizer: Any, token_id: int, previous: int | None) -> bytes | None:
    """Return the bytes that a token adds to a text after the `previous` token, or None for a control token."""
    alone = _alone(tokenizer, token_id)
    if previous is None or not alone.may_change:
        return alone.added
    return _backend(tokenizer).decode([previous, token_id])[len(_alone(tokenizer, previous).text) :].encode()


class TextStream:
    """Turns tokens into text. It never changes a field in place, so a shallow copy of it is a snapshot."""

    def __init__(self, tokenizer: Any, context: Sequence[int], stop: Sequence[str]) -> None:
        """`context` is the text that this one continues, which may end inside a character."""
        self.tokenizer, self.stop = tokenizer, stop
        self.previous: int | None = None
        self.unfinished = b""  # The first bytes of a character whose other bytes are still to come.
        self.invalid = ""  # Replacement marks, which we show only if some valid text follows.
        self.held = ""  # Text that may turn out to be the start of a stop string.
        self.stopped = False
        for token_id in context[-4:]:  # A character has at most four bytes.
            self._new_characters(token_id)
        self.invalid = ""

    def add(self, token_id: int) -> str:
        """Add a token, and return the text that is safe to show now."""
        text = self.held + self._new_characters(token_id)
        if not self.stop:
            return text
        stops = [text.index(stop) for stop in self.stop if stop in text]
        if stops:
            self.held, self.stopped = "", True
            return text[: min(stops)]
        doubtful = (start for start in range(len(text)) if any(stop.startswith(text[start:]) for stop in self.stop))
        safe = next(doubtful, len(text))
        self.held = text[safe:]
        return text[:safe]

    def would_stop(self, token_ids: Sequence[int]) -> bool:
        """Return True if the last of these tokens completes a stop string. No earlier token may complete one."""
        stream = copy.copy(self)
        for token_id in token_ids[-(4 * max(map(len, self.stop)) + 4) :]:  # A token has at least one byte.
            stream.add(token_id)
        return stream.stopped

    def _new_characters(self, token_id: int) -> str:
        if (added := token_bytes(self.tokenizer, token_id, self.previous)) is None:
            return ""
        data = self.unfinished + added
        text, used = codecs.utf_8_decode(data, "replace", False)
        text = self.invalid + text
        valid = text.rstrip(INVALID)
        self.previous, self.unfinished, self.invalid = token_id, data[used:], text[len(valid) :]
        return valid


def token_labels(start: TextStream, token_ids: Sequence[int]) -> list[str]:
    """Return what to show for each token. If a character takes several tokens, only the last one shows it."""
    stream, special = copy.copy(start), set(start.tokenizer.all_special_ids)
    return [
        stream.add(token) + (decode(start.tokenizer, [token], special=True) if token in special else "")
        for token in token_ids
    ]


def token_text(tokenizer: Any, token_id: int) -> str:
    """Return the text of one token, as it would be in the middle of a text. A part of a character gives U+FFFD."""
    added = token_bytes(tokenizer, token_id, previous=token_id)
    return decode(tokenizer, [token_id], special=True) if added is None else added.decode(errors="replace")
