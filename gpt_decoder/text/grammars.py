"""Adapting a tokenizer for llguidance, which needs the bytes of every token."""

from collections.abc import Collection
from typing import Any

from llguidance import LLTokenizer, TokenizerWrapper

from .prompts import without_control_tokens
from .stream import token_bytes


class Vocabulary:
    """An adapter for a kind of tokenizer that llguidance does not know, such as a character tokenizer."""

    def __init__(self, tokenizer: Any, size: int, end_token: int) -> None:
        self.tokenizer, self.eos_token_id, self.bos_token_id = without_control_tokens(tokenizer), end_token, None
        pieces = [token_bytes(tokenizer, token, None) for token in range(size)]
        self.special_token_ids = [token for token, piece in enumerate(pieces) if not piece]
        self.tokens = [piece or f"<[{token}]>".encode() for token, piece in enumerate(pieces)]

    def __call__(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False)


def grammar_tokenizer(tokenizer: Any, size: int, end_tokens: Collection[int]) -> LLTokenizer:
    """Building this takes about a second, so an engine keeps the result."""
    if not end_tokens:
        raise ValueError("A constraint needs an end token to finish with, and this model has none.")
    ends, size = sorted(end_tokens), max(size, len(tokenizer))
    try:
        return LLTokenizer(tokenizer.backend_tokenizer.to_str(), n_vocab=size, eos_token=ends)
    except ValueError:
        return LLTokenizer(TokenizerWrapper(Vocabulary(tokenizer, size, ends[0])), n_vocab=size, eos_token=ends)
