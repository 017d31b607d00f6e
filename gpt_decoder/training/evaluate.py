"""How well a model predicts a text: perplexity, and bits per byte, which compares across tokenizers."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from ..engine.engine import Engine
from ..text.stream import decode
from .corpus import find_files, has_replies, read_documents, read_records
from .labels import IGNORED, labelled_tokens, opening_tokens, plain_tokens

DEFAULT_WINDOW = 1024


@dataclass
class Evaluation:
    nats: float = 0.0
    tokens: int = 0  # those predicted: all of each text's but the first, or those of the replies
    bytes: int = 0
    unknown_tokens: int = 0

    @property
    def perplexity(self) -> float:
        return math.exp(self.nats / self.tokens)

    @property
    def bits_per_byte(self) -> float:
        return self.nats / math.log(2) / self.bytes


def windows(token_ids: Iterator[list[int]], window: int, stride: int) -> Iterator[tuple[list[int], int]]:
    """Windows that start `stride` apart, each with the number of its last tokens that no earlier one scored."""
    buffer: list[int] = []
    scored = 1  # nothing comes before the first token
    for piece in token_ids:
        buffer += piece
        while len(buffer) >= window:
            yield buffer[:window], window - scored
            buffer, scored = buffer[stride:], window - stride
    if len(buffer) > scored:
        yield buffer, len(buffer) - scored


def evaluate(engine: Engine, paths: Sequence[Path], window: int | None = None, stride: int | None = None) -> Evaluation:
    """By default the windows overlap by one token, so that each token is predicted exactly once.

    In chats, only the assistant's turns are scored; in prompts with completions, only the completions.
    """
    context, tokenizer = engine.config.max_position_embeddings, engine.tokenizer
    window = min(context, DEFAULT_WINDOW) if window is None else window
    stride = window - 1 if stride is None else stride
    if not 2 <= window <= context:
        raise ValueError(f"window must be from 2 to the model's context of {context}, not {window}.")
    if not 1 <= stride < window:
        raise ValueError(f"stride must be from 1 to {window - 1}, one less than the window, not {stride}.")
    result, files, opening = Evaluation(), find_files(paths), opening_tokens(tokenizer)

    def logprobs(pieces: Iterator[list[int]]) -> Iterator[float]:
        """Of each token but the first."""
        for token_ids, count in windows(pieces, window, stride):
            yield from engine.score(token_ids[:-count], [token_ids[-count:]])[0].logprobs
            progress.update(count)

    def tokenized(document: Iterable[str]) -> Iterator[list[int]]:
        for index, piece in enumerate(document):
            token_ids = plain_tokens(tokenizer, piece)
            result.unknown_tokens += token_ids.count(tokenizer.unk_token_id)
            token_ids = token_ids if index else opening + token_ids
            result.bytes += len(piece.encode()) - (0 if index else len(decode(tokenizer, token_ids[:1]).encode()))
            yield token_ids

    def replies(file: Path) -> Iterator[float]:
        for example in read_records(file):
            token_ids, labels = labelled_tokens(tokenizer, example)
            taught = [label for label in labels[1:] if label != IGNORED]
            result.bytes += len(decode(tokenizer, taught).encode())
            result.unknown_tokens += sum(token == tokenizer.unk_token_id != tokenizer.eos_token_id for token in taught)
            scored = zip(logprobs(iter([token_ids])), labels[1:], strict=True)
            yield from (logprob for logprob, label in scored if label != IGNORED)

    with tqdm(unit=" tokens", disable=None) as progress:
        for file in files:
            texts = (logprobs(tokenized(document)) for document in read_documents(file))
            for logprob in replies(file) if has_replies(file) else chain.from_iterable(texts):
                result.nats -= logprob
                result.tokens += 1
    if not result.tokens or not result.bytes:
        raise ValueError("The text is empty or too short: it needs at least two tokens.")
    return result
