"""The pool of cache blocks: shared by reference count, and found again by the hash of their tokens.

Only block numbers are handled here. The keys and values themselves are in storage.py.
"""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from ..backends.batch import BLOCK_TOKENS, NO_BLOCK, blocks_for, first_visible_block

REUSABLE_SHARE = 0.25  # of the pool may hold blocks that no run is using


@dataclass(eq=False)
class BlockTable:
    """Where one sequence's keys and values are."""

    blocks: list[list[int]]  # for each group of layers
    is_long: bool  # keys made for a long text (LongRoPE) are no use to a short one
    length: int = 0  # tokens in the cache
    hashes: list[bytes] = field(default_factory=list)  # one for each full block

    def hash_after(self, hashes: Sequence[bytes], tokens: Sequence[int]) -> bytes:
        """The hash of the next block. A key depends on every token before it, so each hash includes the last."""
        start, previous = len(hashes) * BLOCK_TOKENS, hashes[-1] if hashes else bytes([self.is_long])
        return sha256(previous + array("q", tokens[start : start + BLOCK_TOKENS]).tobytes()).digest()


class BlockPool:
    """A block is in use, reusable or free."""

    def __init__(self, size: int, windows: Sequence[int], copy_block: Callable[[int, int, int], None]) -> None:
        self.size, self.windows, self.copy_block = size, windows, copy_block
        self.references: dict[int, int] = {}  # the blocks in use
        self.reusable: OrderedDict[int, None] = OrderedDict()  # least recently used first
        self.free: list[int] = []  # of those handed out before; the others take no memory yet
        self.by_hash: dict[tuple[bytes, int], int] = {}  # by hash and group
        self.hash_of: dict[int, tuple[bytes, int]] = {}

    @property
    def available(self) -> int:
        return self.size - len(self.references)

    def new_table(self, is_long: bool) -> BlockTable:
        return BlockTable([[] for _ in self.windows], is_long)

    def fork(self, table: BlockTable) -> BlockTable:
        """Another sequence with the same past. Nothing is copied until one of the two writes to a shared block."""
        for blocks in table.blocks:
            for block in blocks:
                self._hold(block)
        return BlockTable([blocks[:] for blocks in table.blocks], table.is_long, table.length, table.hashes[:])

    def release(self, table: BlockTable) -> None:
        self._truncate(table, 0)
        table.length, table.hashes = 0, []

    def reuse(self, table: BlockTable, tokens: Sequence[int]) -> int:
        """Add the blocks that some run has already filled with these tokens. Returns how many tokens that saves."""
        start = len(table.hashes)
        if len(table.blocks[0]) > start:
            return 0
        hashes, usable, last_missing = table.hashes[:], start, [-1] * len(self.windows)
        while (len(hashes) + 1) * BLOCK_TOKENS < len(tokens):  # the last token is always read, for its logits
            hashes.append(table.hash_after(hashes, tokens))
            for group in range(len(self.windows)):
                if (hashes[-1], group) not in self.by_hash:
                    last_missing[group] = len(hashes) - 1
            gaps = list(zip(self.windows, last_missing, strict=True))
            if all(missing < first_visible_block(window, len(hashes) * BLOCK_TOKENS) for window, missing in gaps):
                usable = len(hashes)
            elif any(missing >= 0 and not window for window, missing in gaps):
                break  # only a window can slide past a gap
        for group, blocks in enumerate(table.blocks):
            blocks += [self._hold(self.by_hash.get((each, group), NO_BLOCK)) for each in hashes[start:usable]]
        table.length, table.hashes = usable * BLOCK_TOKENS, hashes[:usable]
        self._slide(table)
        return (usable - start) * BLOCK_TOKENS

    def needed(self, table: BlockTable, count: int) -> int:
        """The most blocks that `extend` may take."""
        new = max(0, blocks_for(table.length + count) - len(table.blocks[0]))
        return new * len(self.windows) + sum(self._ends_in_shared_block(table, blocks) for blocks in table.blocks)

    def extend(self, table: BlockTable, count: int) -> None:
        """Make room for `count` more tokens, in blocks that this sequence alone holds."""
        for blocks in table.blocks:
            if self._ends_in_shared_block(table, blocks):  # copy on write
                shared, blocks[-1] = blocks[-1], self._allocate()
                self.copy_block(shared, blocks[-1], table.length % BLOCK_TOKENS)
                self._drop(shared)
            blocks += [self._allocate() for _ in range(blocks_for(table.length + count) - len(blocks))]

    def commit(self, table: BlockTable, tokens: Sequence[int], length: int) -> None:
        """The first `length` tokens are now in the cache. Each block that they fill is offered to other sequences."""
        self._truncate(table, blocks_for(length))
        table.length = length
        for index in range(len(table.hashes), length // BLOCK_TOKENS):
            table.hashes.append(table.hash_after(table.hashes, tokens))
            for group, blocks in enumerate(table.blocks):
                if self.by_hash.setdefault((table.hashes[index], group), blocks[index]) == blocks[index]:
                    self.hash_of[blocks[index]] = table.hashes[index], group
        self._slide(table)

    def _ends_in_shared_block(self, table: BlockTable, blocks: list[int]) -> bool:
        return table.length % BLOCK_TOKENS > 0 and self.references.get(blocks[-1], 0) > 1

    def _slide(self, table: BlockTable) -> None:
        for window, blocks in zip(self.windows, table.blocks, strict=True):
            for index in range(first_visible_block(window, table.length)):
                self._drop(blocks[index])
                blocks[index] = NO_BLOCK

    def _truncate(self, table: BlockTable, count: int) -> None:
        while len(table.blocks[0]) > count:  # from the end, so that a text's start is the last to be evicted
            for blocks in table.blocks:
                self._drop(blocks.pop())

    def _allocate(self) -> int:
        never_used = len(self.references) + len(self.reusable) + len(self.free)
        if not self.free and never_used == self.size:
            self._evict()
        return self._hold(self.free.pop() if self.free else never_used)

    def _hold(self, block: int) -> int:
        if block != NO_BLOCK:
            self.reusable.pop(block, None)
            self.references[block] = self.references.get(block, 0) + 1
        return block

    def _drop(self, block: int) -> None:
        if block == NO_BLOCK:
            return
        self.references[block] -= 1
        if self.references[block]:
            return
        del self.references[block]
        if block not in self.hash_of:
            self.free.append(block)
            return
        self.reusable[block] = None
        if len(self.reusable) > REUSABLE_SHARE * self.size:
            self._evict()

    def _evict(self) -> None:
        block, _ = self.reusable.popitem(last=False)
        del self.by_hash[self.hash_of.pop(block)]
        self.free.append(block)
