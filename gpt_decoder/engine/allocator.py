"""Which requests hold cache blocks. A request takes blocks as it grows. If it loses them, it is recomputed later."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence

from ..backends.batch import BLOCK_TOKENS, NO_BLOCK, Layout, blocks_for
from .blocks import BlockPool, BlockTable
from .request import Request

PREFILL_TOKENS_PER_STEP = 128  # A longer prompt is prefilled in chunks.


class OverBudget(ValueError):
    pass


class Allocator:
    def __init__(
        self, layout: Layout, size: int, copy_block: Callable[[int, int], None], keeps_cache: bool = True
    ) -> None:
        """`size` is a number of blocks. Without `keeps_cache`, the whole text is prefilled again for each token."""
        self.layout, self.size, self.copy_block, self.keeps_cache = layout, size, copy_block, keeps_cache
        self.reset()

    def reset(self) -> None:
        self.tables: dict[Request, list[BlockTable]] = {}  # A request has one block table for each of its sequences.
        self.pool = BlockPool(self.size, self.layout.windows, self.copy_block)

    def most_blocks(self, prompt_length: int, length: int, sequences: int) -> int:
        """Return the most blocks that these sequences hold at one time, while they grow to `length` cached tokens."""
        shared = prompt_length // BLOCK_TOKENS if self.keeps_cache else 0
        without_window = shared + sequences * (blocks_for(length) - shared)
        spare = 1 if sequences > 1 else 0  # A copy on write needs one more block for a moment.
        total = 0
        for window in self.layout.windows:
            within_window = sequences * (blocks_for(window + PREFILL_TOKENS_PER_STEP) + 1)
            total += spare + (min(without_window, within_window) if window else without_window)
        return total

    def capacity(self, prompt_length: int, sequences: int, context: int) -> int:
        """Return the longest text, prompt included, that fits in the whole pool. Its last token is never cached."""
        cached_lengths = range(prompt_length, context)
        fitting = bisect_right(
            cached_lengths, self.size, key=lambda each: self.most_blocks(prompt_length, each, sequences)
        )
        return prompt_length + fitting

    def uncached(self, request: Request) -> int:
        """Return the number of tokens that the cache lacks: the whole prompt at first, and then one."""
        return len(request.sequences[0]) - min(table.length for table in self.tables[request])

    def admit(self, request: Request) -> bool:
        """Give the request its tables, if the pool can hold its text so far and the prefills that have started."""
        self.tables[request] = [self.pool.new_table(self._salt(request, tokens)) for tokens in request.sequences]
        self.reuse_cached_prefix(request)
        owed = sum(self._blocks_owed(each) for each in self.tables if each is request or each.in_prefill)
        if self._make_room(owed, victims=(each for each in list(self.tables) if each.paused and each is not request)):
            return True
        self.release(request)
        return False

    def reuse_cached_prefix(self, request: Request) -> None:
        """Prefix caching: take the blocks that another request has already filled with the same first tokens."""
        for table, tokens in zip(self.tables[request], request.sequences, strict=True):
            if table.salt != (salt := self._salt(request, tokens)):  # Its own cached keys are no longer valid.
                self.pool.release(table)
                table.salt = salt
            if self.keeps_cache and len(tokens) - table.length > BLOCK_TOKENS:
                gained = self.pool.reuse(table, tokens)
                request.cached_tokens += gained if request.in_prefill else 0

    def _salt(self, request: Request, tokens: Sequence[int]) -> tuple[int, ...]:
        """Return what the keys of a text depend on, apart from its tokens."""
        return request.cache_scope, self.layout.is_long(len(tokens))

    def limit_lookahead(self, request: Request, count: int) -> int:
        """Lower `count`, so that the keys cached so far stay valid for that many more tokens."""
        return min(count, self.layout.growth_limit(len(request.sequences[0]))) if self.keeps_cache else 0

    def has_room(self, request: Request, count: int) -> bool:
        return self.pool.needed(self.tables[request][0], count) <= self.pool.available

    def extend(self, request: Request, counts: Sequence[int], queue: Iterable[Request]) -> bool:
        """Reserve `counts` more tokens in its sequences. If blocks lack, preempt paused and then younger requests."""
        if request not in self.tables:  # An older request has just preempted it.
            return False
        growing = [(table, count) for table, count in zip(self.tables[request], counts, strict=True) if count]
        needed = sum(self.pool.needed(table, count) for table, count in growing)
        if needed > self.pool.available:
            holders = [each for each in queue if each in self.tables]
            paused = [each for each in holders if each.paused and each is not request]
            youngest_first = holders[holders.index(request) + 1 :][::-1]
            if not self._make_room(needed, victims=paused + youngest_first):
                return False
        for table, count in growing:
            self.pool.extend(table, count)
        return True

    def commit(self, request: Request, sequences: Sequence[list[int]], counts: Sequence[int]) -> None:
        for table, tokens, count in zip(self.tables[request], sequences, counts, strict=True):
            self.pool.commit(table, tokens, table.length + count)

    def branch(self, request: Request, source: Request, parents: Sequence[int]) -> None:
        """Make each sequence of the request continue the cache of one of the source's. This is how beams reorder."""
        if request is source and self.keeps_cache and list(parents) == list(range(len(self.tables[request]))):
            return
        olds = [self.tables[source][parent] for parent in parents]
        tables = [self.pool.fork(old) if self.keeps_cache else self.pool.new_table(old.salt) for old in olds]
        self.release(request)
        self.tables[request] = tables

    def release(self, request: Request) -> None:
        tables = self.tables.pop(request, [])
        for table in tables:
            self.pool.release(table)
        if tables and request.in_prefill and request.active and request.cached_tokens < len(request.prompt):
            request.cached_tokens = 0  # Its prefill will start again, and count them again.

    def release_all_but(self, request: Request) -> bool:
        """Return True if another request's blocks were freed."""
        others = [each for each in self.tables if each is not request]
        for each in others:
            self.release(each)
        return bool(others)

    def _blocks_owed(self, request: Request) -> int:
        held = {block for table in self.tables[request] for blocks in table.blocks for block in blocks} - {NO_BLOCK}
        needed = self.most_blocks(len(request.prompt), len(request.sequences[0]), len(request.sequences))
        return max(0, needed - len(held))

    def _make_room(self, needed: int, victims: Iterable[Request]) -> bool:
        for victim in victims:
            if needed <= self.pool.available:
                break
            self.release(victim)
        return needed <= self.pool.available
