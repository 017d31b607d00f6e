"""The corpus as tokens on disk, and the windows of it that the model is trained on."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from .corpus import Corpus, has_replies, read_documents, read_records
from .labels import IGNORED, Labelled, labelled_tokens, opening_tokens, plain_tokens


def _pieces(tokenizer: Any, file: Path) -> Iterator[Labelled]:
    if has_replies(file):
        yield from (labelled_tokens(tokenizer, example) for example in read_records(file))
        return
    opening = opening_tokens(tokenizer)
    for document in read_documents(file):
        if opening:
            yield opening, opening
        for piece in document:
            token_ids = plain_tokens(tokenizer, piece)
            yield token_ids, token_ids
        if tokenizer.eos_token_id is not None:
            yield [tokenizer.eos_token_id], [tokenizer.eos_token_id]


def count_examples(tokenizer: Any, corpus: Corpus, context: int) -> int:
    """In one epoch."""
    if corpus.has_replies:
        return sum(1 for file in corpus.training for _ in read_records(file))
    return sum(len(token_ids) for file in corpus.training for token_ids, _ in _pieces(tokenizer, file)) // context


class TokenFile:
    """Pairs of int32 (token id, label), and beside them the place where each piece starts."""

    def __init__(self, path: Path) -> None:
        self.path, self.starts_path = path, path.with_suffix(".starts")

    def write(self, tokenizer: Any, files: Sequence[Path]) -> None:
        unknown = 0
        with self.path.open("wb") as pairs, self.starts_path.open("wb") as starts:
            for file in files:
                for piece in _pieces(tokenizer, file):
                    starts.write(np.int64(pairs.tell() // 8).tobytes())
                    pairs.write(np.array(piece, np.int32).T.tobytes())
                    unknown += piece[0].count(tokenizer.unk_token_id)
            starts.write(np.int64(pairs.tell() // 8).tobytes())
        if unknown and tokenizer.unk_token_id not in (tokenizer.eos_token_id, tokenizer.bos_token_id):
            warnings.warn(f"{unknown:,} of {len(self):,} tokens are unknown to the model's tokenizer.", stacklevel=2)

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

    With a seed, an example depends only on the seed and its number. With none, the examples are spread evenly.
    """

    def __init__(
        self, tokens: TokenFile, span: range, chats: bool, context: int, numbers: range, seed: int | None
    ) -> None:
        self.tokens, self.span, self.chats, self.context, self.seed = tokens, span, chats, context, seed
        self.places = len(span) if chats else max(1, len(span) // context)
        self.numbers = numbers[: self.places] if seed is None else numbers

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        index = self.numbers[index]
        place, offset = index * self.places // len(self), 0.0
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
