"""The corpus as tokens on disk, and the windows of it that the model is trained on."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from ..engine.prompts import encode_chat
from .corpus import is_transcript, read_chats, read_text

IGNORED = -100  # the label that the loss leaves out
VALIDATION_TOKENS = 2**17  # spread over the held-out text, so that a validation stays quick


def chat_tokens(tokenizer: Any, chat: list[dict[str, Any]]) -> tuple[list[int], list[int]]:
    """A conversation's token ids, and labels that ask only for the assistant's turns."""
    token_ids = encode_chat(tokenizer, chat, {})
    labels = [IGNORED] * len(token_ids)
    for index, message in enumerate(chat):
        if message["role"] == "assistant" and index:
            prompt = encode_chat(tokenizer, chat[:index], {"add_generation_prompt": True})
            # The reply's first characters may merge with the prompt's last token.
            start = next(
                (at for at, pair in enumerate(zip(prompt, token_ids, strict=False)) if pair[0] != pair[1]), len(prompt)
            )
            end = min(len(encode_chat(tokenizer, chat[: index + 1], {})), len(token_ids))
            labels[start:end] = token_ids[start:end]
    return token_ids, labels


def _pieces(tokenizer: Any, file: Path) -> Iterator[tuple[list[int], list[int]]]:
    if is_transcript(file):
        yield from (chat_tokens(tokenizer, chat) for chat in read_chats(file))
        return
    for piece in read_text(file):
        token_ids = tokenizer.encode(piece, add_special_tokens=False, split_special_tokens=True, verbose=False)
        yield token_ids, token_ids
    if tokenizer.eos_token_id is not None:
        yield [tokenizer.eos_token_id], [tokenizer.eos_token_id]


class TokenFile:
    """Pairs of int32 (token id, label), and beside them the place where each piece starts."""

    def __init__(self, path: Path) -> None:
        self.path, self.starts_path = path, path.with_suffix(".starts")

    def write(self, tokenizer: Any, files: Sequence[Path]) -> None:
        with self.path.open("wb") as pairs, self.starts_path.open("wb") as starts:
            for file in files:
                for piece in _pieces(tokenizer, file):
                    starts.write(np.int64(pairs.tell() // 8).tobytes())
                    pairs.write(np.array(piece, np.int32).T.tobytes())
            starts.write(np.int64(pairs.tell() // 8).tobytes())

    def __len__(self) -> int:
        return self.path.stat().st_size // 8

    @property
    def piece_count(self) -> int:
        return self.starts_path.stat().st_size // 8 - 1

    def read(self, start: int, count: int) -> dict[str, torch.Tensor]:
        pairs = torch.from_numpy(np.fromfile(self.path, np.int32, 2 * count, offset=8 * start)).long().view(-1, 2)
        return {"input_ids": pairs[:, 0], "labels": pairs[:, 1]}

    def read_chat(self, index: int, most: int, offset: float) -> dict[str, torch.Tensor]:
        """A whole conversation or, of one too long, a window that ends on a token of the assistant's."""
        start, end = np.fromfile(self.starts_path, np.int64, 2, offset=8 * index).tolist()
        chat = self.read(start, end - start)
        taught = (chat["labels"] != IGNORED).nonzero()[:, 0]
        stop = max(most, int(taught[int(offset * len(taught))]) + 1) if len(taught) else most
        return {name: tokens[stop - most : stop] for name, tokens in chat.items()}


class Examples(torch.utils.data.Dataset):
    """Windows of a text or, with `chats`, conversations. `span` is the part to use: of tokens, or of conversations.

    With a seed, example i depends only on the seed and i. With none, the examples are spread evenly.
    """

    def __init__(self, tokens: TokenFile, span: range, chats: bool, context: int, count: int, seed: int | None) -> None:
        self.tokens, self.span, self.chats, self.context, self.seed = tokens, span, chats, context, seed
        self.places = len(span) if chats else max(1, len(span) // context)
        self.count = min(count, self.places) if seed is None else count

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        place, offset = index * self.places // self.count, 0.0
        if self.seed is not None:
            # Steps of the golden ratio visit every place once in each pass, in a scattered order, with no table.
            stride = next(
                step
                for step in range(int(self.places * 0.618) + 1, 2 * self.places + 2)
                if np.gcd(step, self.places) == 1
            )
            random = np.random.default_rng([self.seed, index // self.places])
            place, offset = (index * stride + int(random.integers(self.places))) % self.places, random.random()
        if self.chats:
            return self.tokens.read_chat(self.span[place], self.context, offset)
        start = max(0, min(int((place + offset) * self.context), len(self.span) - self.context))
        return self.tokens.read(self.span[start], min(self.context, len(self.span)))


def collate(examples: list[dict[str, torch.Tensor]]) -> dict[str, torch.Tensor]:
    """Padding goes on the right, where the causal mask already hides it from every real token."""
    return {
        name: pad_sequence([example[name] for example in examples], batch_first=True, padding_value=padding)
        for name, padding in (("input_ids", 0), ("labels", IGNORED))
    }
