"""The contract between the scheduler and a backend: tokens and their positions go in, and logits come out."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

BLOCK_TOKENS = 16
NO_BLOCK = -1  # In a block table, this replaces a block that has left the sliding window.


@dataclass
class Batch:
    """The new tokens of several sequences, concatenated with no padding.

    A backend writes each token's keys and values to its sequence's blocks, and lets it attend up to its position.
    """

    # For each token:
    token_ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    sequences: list[int] = field(default_factory=list)  # The index of its sequence in the next two lists.
    # For each sequence:
    tables: list[list[list[int]]] = field(default_factory=list)  # Its blocks in order, for each group of layers.
    text_lengths: list[int] = field(default_factory=list)  # Its whole length, including chunks that are still to come.
    # The indices of the tokens whose logits are wanted, in order.
    wanted: list[int] = field(default_factory=list)

    def add(self, token_ids: Sequence[int], start: int, table: list[list[int]], text_length: int, wanted: int) -> None:
        """Add a sequence's tokens from position `start` on, and ask for the logits after the last `wanted` of them."""
        self.token_ids += token_ids
        self.positions += range(start, start + len(token_ids))
        self.sequences += [len(self.tables)] * len(token_ids)
        self.tables.append(table)
        self.text_lengths.append(text_length)
        self.wanted += range(len(self.token_ids) - wanted, len(self.token_ids))


@dataclass(frozen=True)
class Layout:
    """A block holds BLOCK_TOKENS tokens of one group of layers.

    The layers of a group have the same window, so they can free a block together. Most models have one group.
    """

    windows: tuple[int, ...]  # The sliding window of each group, or 0 for none.
    places: tuple[tuple[int, int], ...]  # For each layer: its group, and its index in that group.
    long_text_from: int | None = None  # LongRoPE rotates a text's keys differently from this length on.
    is_causal: bool = True  # With no causal mask, a new token changes all the earlier keys.

    @classmethod
    def of(cls, config: Any) -> "Layout":
        windows = [config.window_of(layer) for layer in range(config.num_hidden_layers)]
        size = math.gcd(*map(windows.count, set(windows)))  # Groups of equal size have blocks of equal size.
        order = sorted(range(len(windows)), key=windows.__getitem__)
        places = tuple(divmod(order.index(layer), size) for layer in range(len(windows)))
        return cls(tuple(sorted(windows)[::size]), places, config.long_text_from, config.is_causal)

    @property
    def block_layers(self) -> int:
        return len(self.places) // len(self.windows)

    def is_long(self, text_length: int) -> bool:
        return self.long_text_from is not None and text_length >= self.long_text_from

    def growth_limit(self, text_length: int) -> int:
        """Return how many tokens a text can gain before its cached keys become invalid."""
        if self.long_text_from is None or self.is_long(text_length):
            return sys.maxsize
        return self.long_text_from - 1 - text_length

    def consecutive_table(self, tokens: int) -> list[list[int]]:
        """Return the block table of a sequence that is alone in its storage."""
        groups = len(self.windows)
        return [list(range(group, groups * blocks_for(tokens), groups)) for group in range(groups)]


def blocks_for(tokens: int) -> int:
    return -(-tokens // BLOCK_TOKENS)


def first_visible_block(window: int, length: int) -> int:
    """Return the index of the oldest block that the token after `length` tokens attends to."""
    return max(0, length + 1 - window) // BLOCK_TOKENS if window else 0
