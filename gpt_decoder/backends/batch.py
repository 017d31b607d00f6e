"""The contract between the scheduler and a backend: tokens and their places in, the wanted logits out."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

BLOCK_TOKENS = 16
NO_BLOCK = -1  # stands in a table for tokens that have slid out of the window


@dataclass
class Batch:
    """The new tokens of several sequences, laid end to end.

    A backend writes each token's keys and values to its sequence's blocks, and lets it attend to those up to its own.
    """

    # For each token:
    token_ids: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    sequences: list[int] = field(default_factory=list)  # its index in the next two lists
    # For each sequence:
    tables: list[list[list[int]]] = field(default_factory=list)  # for each group of layers, its blocks in order
    text_lengths: list[int] = field(default_factory=list)  # tokens yet to be read included; LongRoPE depends on it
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

    The layers of a group have the same window, so they can give a block back together. Most models are one group.
    """

    windows: tuple[int, ...]  # of each group; 0 is none
    places: tuple[tuple[int, int], ...]  # for each layer, its group and its index there
    long_text_from: int | None = None  # see GPTDecoderConfig
    is_causal: bool = True  # if not, every token depends on the last, so a text is read whole for each new one

    @classmethod
    def of(cls, config: Any) -> "Layout":
        windows = [config.window_of(layer) for layer in range(config.num_hidden_layers)]
        size = math.gcd(*map(windows.count, set(windows)))  # groups of one size have blocks of one size
        order = sorted(range(len(windows)), key=windows.__getitem__)
        places = tuple(divmod(order.index(layer), size) for layer in range(len(windows)))
        return cls(tuple(sorted(windows)[::size]), places, config.long_text_from, config.is_causal)

    @property
    def block_layers(self) -> int:
        return len(self.places) // len(self.windows)

    def is_long(self, text_length: int) -> bool:
        return self.long_text_from is not None and text_length >= self.long_text_from

    def consecutive_table(self, tokens: int) -> list[list[int]]:
        """The blocks of a sequence that has a storage to itself."""
        groups = len(self.windows)
        return [list(range(group, groups * blocks_for(tokens), groups)) for group in range(groups)]


def blocks_for(tokens: int) -> int:
    return -(-tokens // BLOCK_TOKENS)


def first_visible_block(window: int, length: int) -> int:
    """The oldest block that the token after `length` tokens attends to."""
    return max(0, length + 1 - window) // BLOCK_TOKENS if window else 0
