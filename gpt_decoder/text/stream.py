"""From tokens to text, a piece at a time, without ever showing half a character or half a stop string."""

import codecs
import copy
import re
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

INVALID = "\ufffd"  # what stands for bytes that are not a character

# Byte-level BPE writes a byte as itself if it is printable, and otherwise as the next character from U+0100 on.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_OF = {chr(byte): byte for byte in _PRINTABLE} | {
    chr(256 + index): byte for index, byte in enumerate(sorted(set(range(256)) - set(_PRINTABLE)))
}


def decode(tokenizer: Any, token_ids: Sequence[int], special: bool = False) -> str:
    """With its spacing as it is. `special` keeps the control tokens."""
    return tokenizer.decode(list(token_ids), skip_special_tokens=not special, clean_up_tokenization_spaces=False)


class _Plain:
    """A tokenizer written in Python, with the two methods of a compiled one that we use."""

    def __init__(self, tokenizer: Any) -> None:
        self.id_to_token = tokenizer.convert_ids_to_tokens
        self.decode = partial(tokenizer.decode, skip_special_tokens=True, clean_up_tokenization_spaces=False)


def token_bytes(tokenizer: Any, token_id: int, previous: int | None) -> bytes | None:
    """What a token adds to a text, or None for a control token. Some tokenizers write a space only after another."""
    backend = getattr(tokenizer, "backend_tokenizer", None) or _Plain(tokenizer)  # quicker than through transformers
    name, alone = backend.id_to_token(token_id) or "", backend.decode([token_id])
    if not alone and (not name or backend.decode([token_id], skip_special_tokens=False)):
        return None
    if alone != name and (fallback := re.fullmatch("<0x([0-9A-F]{2})>", name)):
        return bytes.fromhex(fallback[1])
    if INVALID in alone and set(name) <= BYTE_OF.keys():
        return bytes(BYTE_OF[character] for character in name)
    if previous is None:
        return alone.encode()
    return backend.decode([previous, token_id])[len(backend.decode([previous])) :].encode()


class TextStream:
    """Its fields are replaced, never changed, so a shallow copy is a snapshot."""

    def __init__(self, tokenizer: Any, context: Sequence[int], stop: Sequence[str]) -> None:
        """`context` is the text that this one continues, which may end inside a character."""
        self.tokenizer, self.stop = tokenizer, stop
        self.previous: int | None = None
        self.unfinished = b""  # the start of a character
        self.invalid = ""  # shown once some text follows
        self.held = ""  # text that may turn out to be the start of a stop string
        self.stopped = False
        for token_id in context[-4:]:  # a character is at most four bytes
            self._new_characters(token_id)
        self.invalid = ""

    def add(self, token_id: int) -> str:
        """The text that is safe to show now."""
        text = self.held + self._new_characters(token_id)
        stops = [text.index(stop) for stop in self.stop if stop in text]
        if stops:
            self.held, self.stopped = "", True
            return text[: min(stops)]
        doubtful = (start for start in range(len(text)) if any(stop.startswith(text[start:]) for stop in self.stop))
        safe = next(doubtful, len(text)) if self.stop else len(text)
        self.held = text[safe:]
        return text[:safe]

    def would_stop(self, token_ids: Sequence[int]) -> bool:
        """Whether these tokens end with a stop string, given that none ends before the last."""
        stream = copy.copy(self)
        for token_id in token_ids[-(4 * max(map(len, self.stop)) + 4) :]:  # a token is at least one byte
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
    """What to show for each token. The pieces of one character are empty, but for the last, which shows it."""
    stream, special = copy.copy(start), set(start.tokenizer.all_special_ids)
    return [
        stream.add(token) + (decode(start.tokenizer, [token], special=True) if token in special else "")
        for token in token_ids
    ]


@lru_cache(maxsize=2**16)
def token_text(tokenizer: Any, token_id: int) -> str:
    """A token on its own, as it would follow another. A piece of a character is U+FFFD."""
    added = token_bytes(tokenizer, token_id, previous=token_id)
    if added is None:
        return decode(tokenizer, [token_id], special=True)
    return added.decode(errors="replace")
