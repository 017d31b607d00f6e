"""From tokens to text, a piece at a time, without ever showing half a character or half a stop string."""

from collections.abc import Sequence
from typing import Any

UNFINISHED = "\ufffd"  # what a tokenizer writes for bytes that are not yet a character


def decode(tokenizer: Any, token_ids: Sequence[int]) -> str:
    return tokenizer.decode(list(token_ids), skip_special_tokens=True, clean_up_tokenization_spaces=False)


class TextStream:
    def __init__(self, tokenizer: Any, context: Sequence[int], stop: Sequence[str]) -> None:
        """`context` is the end of the prompt: some tokenizers write a space only between two tokens."""
        self.tokenizer, self.stop = tokenizer, stop
        self.window = list(context)  # the latest tokens, decoded together
        self.read = len(decode(tokenizer, context).rstrip(UNFINISHED))  # characters of the window already taken
        self.fresh = 0  # tokens added since the window last ended on a whole character
        self.held = ""  # text that may turn out to be the start of a stop string
        self.stopped = False

    def add(self, token_id: int) -> str:
        """The text that is safe to show now."""
        text = self.held + self._new_characters(token_id)
        stops = [text.index(stop) for stop in self.stop if stop in text]
        if stops:
            self.held, self.stopped = "", True
            return text[: min(stops)]
        doubtful = (start for start in range(len(text)) if any(stop.startswith(text[start:]) for stop in self.stop))
        safe = next(doubtful, len(text))
        self.held = text[safe:]
        return text[:safe]

    def _new_characters(self, token_id: int) -> str:
        self.window.append(token_id)
        self.fresh += 1
        decoded = decode(self.tokenizer, self.window)
        whole = decoded.rstrip(UNFINISHED)
        new, self.read = whole[self.read :], max(self.read, len(whole))
        if new and whole == decoded:
            self.window, self.fresh = self.window[-self.fresh :], 0
            self.read = len(decode(self.tokenizer, self.window))
        return new


def token_labels(tokenizer: Any, token_ids: Sequence[int], context: Sequence[int] = ()) -> list[str]:
    """What to show for each token. The pieces of one character are empty, but for the last, which shows it."""
    stream, special = TextStream(tokenizer, context, ()), set(tokenizer.all_special_ids)
    return [stream.add(token) + (tokenizer.decode([token]) if token in special else "") for token in token_ids]
