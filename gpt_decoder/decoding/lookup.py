"""Prompt lookup (Saxena, 2023): find the text's last n-gram earlier in the text, and copy what followed it."""

from array import array
from collections.abc import Sequence

MATCH_LENGTHS = (6, 3, 2, 1)


def look_up(tokens: Sequence[int], count: int) -> tuple[list[int], int]:
    """Return a guess of `count` tokens, and the length of the n-gram that matched. With no match, both are empty."""
    packed = array("i", tokens)  # As bytes, the tokens can be searched by one fast call.
    text, width = packed.tobytes(), packed.itemsize
    for length in MATCH_LENGTHS:
        found = text.rfind(text[-length * width :], 0, len(text) - width)
        if found >= 0 and found % width == 0:
            following = tokens[found // width + length :][:count]
            return (list(following) * count)[:count], length  # A match near the end means that the text loops.
    return [], 0
