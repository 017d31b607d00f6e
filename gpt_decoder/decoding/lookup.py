"""Prompt lookup (Saxena, 2023): guess that the text goes on as it did the last time that it ended this way."""

from array import array
from collections.abc import Sequence

MATCH_LENGTHS = (6, 3, 2, 1)


def look_up(tokens: Sequence[int], count: int) -> tuple[list[int], int]:
    """`count` tokens or none, and the length of the match that they followed."""
    packed = array("i", tokens)
    text, width = packed.tobytes(), packed.itemsize
    for length in MATCH_LENGTHS:
        found = text.rfind(text[-length * width :], 0, len(text) - width)
        if found >= 0 and found % width == 0:
            following = tokens[found // width + length :][:count]
            return (list(following) * count)[:count], length  # a match near the end is a loop
    return [], 0
