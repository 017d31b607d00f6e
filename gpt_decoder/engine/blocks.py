"""The paged KV cache: blocks are shared by reference counting, and found again by the hash of their tokens.

Only block numbers are handled here. The keys and values themselves are in backends/storage.py.
"""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256

from ..backends.batch import BLOCK_TOKENS, NO_BLOCK, blocks_for, first_visible_block

REUSABLE_SHARE = 0.25  # At most this share of the pool keeps blocks that no request is using, for prefix caching.


@dataclass(eq=False)
class BlockTable:
    """The list of the blocks that hold one sequence's keys and values."""

    blocks: list[list[int]]  # There is one list for each group of layers.
    salt: tuple[int, ...]  # It starts the chain of hashes, so tables with different salts share no block.
    length: int = 0  # The number of tokens in the cache.
    hashes: list[bytes] = field(default_factory=list)  # There is one hash for each full block.

    def hash_after(self, hashes: Sequence[bytes], tokens: Sequence[int]) -> bytes:
        """Hash the next block. A key depends on all the tokens before it, so each hash includes the previous one."""
        start, previous = len(hashes) * BLOCK_TOKENS, hashes[-1] if hashes else array("q", self.salt).tobytes()
        return sha256(previous + array("q", tokens[start : start + BLOCK_TOKENS]).tobytes()).digest()


class BlockPool:
    """A block is in use, or reusable (nobody uses it, but its contents are kept), or free."""

    def __init__(self, size: int, windows: Sequence[int], copy_block: Callable[[int, int], None]) -> None:
        self.size, self.windows, self.copy_block = size, windows, copy_block
        self.references: dict[int, int] = {}  # For each block in use, the number of tables that hold it.
        self.reusable: OrderedDict[int, None] = OrderedDict()  # The least recently used comes first.
        self.free: list[int] = []  # Blocks that were never used are not listed, and take no memory.
        self.by_hash: dict[tuple[bytes, int], int] = {}  # The key is a hash and a group of layers.
        self.hash_of: dict[int, tuple[bytes, int]] = {}

    @property
    def available(self) -> int:
        return self.size - len(self.references)

    def new_table(self, salt: tuple[int, ...]) -> BlockTable:
        return BlockTable([[] for _ in self.windows], salt)

    def fork(self, table: BlockTable) -> BlockTable:
        """Start another sequence with the same past. Nothing is copied until one of them writes to a shared block."""
        for blocks in table.blocks:
            for block in blocks:
                self._hold(block)
        return BlockTable([blocks[:] for blocks in table.blocks], table.salt, table.length, table.hashes[:])

    def release(self, table: BlockTable) -> None:
        self._truncate(table, 0)
        table.length, table.hashes = 0, []

    def reuse(self, table: BlockTable, tokens: Sequence[int]) -> int:
        """Add the blocks that were already filled with these tokens. Returns the number of tokens that this saves."""
        start = len(table.hashes)
        if len(table.blocks[0]) > start:
            return 0
        hashes, usable, last_missing = table.hashes[:], start, [-1] * len(self.windows)
        while (len(hashes) + 1) * BLOCK_TOKENS < len(tokens):  # The last token must run, to give its logits.
            hashes.append(table.hash_after(hashes, tokens))
            for group in range(len(self.windows)):
                if (hashes[-1], group) not in self.by_hash:
                    last_missing[group] = len(hashes) - 1
            gaps = list(zip(self.windows, last_missing, strict=True))
            if all(missing < first_visible_block(window, len(hashes) * BLOCK_TOKENS) for window, missing in gaps):
                usable = len(hashes)
            elif any(missing >= 0 and not window for window, missing in gaps):
                break  # A layer with no sliding window needs every earlier block.
        for group, blocks in enumerate(table.blocks):
            blocks += [self._hold(self.by_hash.get((each, group), NO_BLOCK)) for each in hashes[start:usable]]
        table.length, table.hashes = usable * BLOCK_TOKENS, hashes[:usable]
        self._slide(table)
        return (usable - start) * BLOCK_TOKENS

    def needed(self, table: BlockTable, count: int) -> int:
        """Return the most blocks that `extend` may take."""
        new = max(0, blocks_for(table.length + count) - len(table.blocks[0]))
        return new * len(self.windows) + sum(self._ends_in_shared_block(table, blocks) for blocks in table.blocks)

    def extend(self, table: BlockTable, count: int) -> None:
        """Make room for `count` more tokens, in blocks that this sequence alone holds."""
        for blocks in table.blocks:
            if self._ends_in_shared_block(table, blocks):  # Copy on write.
                shared, blocks[-1] = blocks[-1], self._allocate()
                self.copy_block(shared, blocks[-1])
                self._drop(shared)
            blocks += [self._allocate() for _ in range(blocks_for(table.length + count) - len(blocks))]

    def commit(self, table: BlockTable, tokens: Sequence[int], length: int) -> None:
        """Record that the first `length` tokens are cached. Other sequences may now share each full block."""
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
        """Free the blocks that have left a sliding window."""
        for window, blocks in zip(self.windows, table.blocks, strict=True):
            for index in range(first_visible_block(window, table.length)):
                self._drop(blocks[index])
                blocks[index] = NO_BLOCK

    def _truncate(self, table: BlockTable, count: int) -> None:
        while len(table.blocks[0]) > count:  # We start from the end, so that a text's prefix is evicted last.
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
