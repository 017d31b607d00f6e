"""How well a model predicts a text: perplexity, and bits per byte, which compares across tokenizers."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ..engine.engine import Engine
from ..engine.text import decode
from .corpus import find_files, read_text

DEFAULT_WINDOW = 1024


@dataclass
class Evaluation:
    nats: float = 0.0
    tokens: int = 0  # those predicted: all of each file's but the first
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
    """By default the windows overlap by one token, so that each token is predicted exactly once."""
    context, tokenizer = engine.config.max_position_embeddings, engine.tokenizer
    window = min(context, DEFAULT_WINDOW) if window is None else window
    stride = window - 1 if stride is None else stride
    if not 2 <= window <= context:
        raise ValueError(f"window must be from 2 to the model's context of {context}, not {window}.")
    if not 1 <= stride < window:
        raise ValueError(f"stride must be from 1 to {window - 1}, one less than the window, not {stride}.")
    result, files = Evaluation(), find_files(paths)

    def tokenized(file: Path) -> Iterator[list[int]]:
        for index, piece in enumerate(read_text(file)):
            token_ids = tokenizer.encode(piece, add_special_tokens=False, split_special_tokens=True, verbose=False)
            result.bytes += len(piece.encode()) - (0 if index else len(decode(tokenizer, token_ids[:1]).encode()))
            result.unknown_tokens += token_ids.count(tokenizer.unk_token_id)
            yield token_ids
            progress.update(len(piece.encode()))

    with tqdm(total=sum(file.stat().st_size for file in files), unit="B", unit_scale=True, disable=None) as progress:
        for file in files:
            for token_ids, count in windows(tokenized(file), window, stride):
                (scored,) = engine.score(token_ids[:-count], [token_ids[-count:]])
                result.nats -= sum(scored.logprobs)
                result.tokens += count
    if not result.tokens:
        raise ValueError("The text is empty or too short: it needs at least two tokens.")
    return result
