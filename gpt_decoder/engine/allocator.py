"""Which runs hold cache blocks. A run takes them as it makes tokens; one that loses them is recomputed later."""

from collections.abc import Callable, Iterable, Sequence

from ..backends.batch import BLOCK_TOKENS, NO_BLOCK, Layout, blocks_for
from .blocks import BlockPool, BlockTable
from .run import Run

PROMPT_TOKENS_PER_STEP = 128  # a longer prompt is read in pieces, between which the others get their tokens


class OverBudget(ValueError):
    pass


class Allocator:
    def __init__(
        self, layout: Layout, size: int, copy_block: Callable[[int, int, int], None], keeps_cache: bool = True
    ) -> None:
        """`size` is in blocks. Without `keeps_cache`, every text is read again from its start for each token."""
        self.layout, self.size, self.copy_block, self.keeps_cache = layout, size, copy_block, keeps_cache
        self.reset()

    def reset(self) -> None:
        self.tables: dict[Run, list[BlockTable]] = {}  # for each run that holds blocks, one for each sequence
        self.pool = BlockPool(self.size, self.layout.windows, self.copy_block)

    def most_blocks(self, prompt_length: int, length: int, sequences: int) -> int:
        """The most that so many sequences hold at once, on their way to this length."""
        shared = prompt_length // BLOCK_TOKENS if self.keeps_cache else 0
        whole = shared + sequences * (blocks_for(length) - shared)
        spare = sequences > 1  # for a copy on write
        return sum(
            spare + (min(whole, sequences * (blocks_for(window + PROMPT_TOKENS_PER_STEP) + 1)) if window else whole)
            for window in self.layout.windows
        )

    def unread(self, run: Run) -> int:
        """How many tokens the cache lacks: a prompt's worth at first, then one."""
        return len(run.sequences[0]) - min(table.length for table in self.tables[run])

    def admit(self, run: Run) -> bool:
        """Only if the pool can hold its text so far, beside the rest of the prompts that are being read."""
        self.tables[run] = [self.pool.new_table(self.layout.is_long(len(tokens))) for tokens in run.sequences]
        self.reuse(run)
        owed = self._owed(run) + sum(self._owed(each) for each in self.tables if each is not run and each.on_prompt)
        if self._make_room(owed, (each for each in list(self.tables) if each.paused and each is not run)):
            return True
        self.release(run)
        return False

    def reuse(self, run: Run) -> None:
        for table, tokens in zip(self.tables[run], run.sequences, strict=True):
            if table.is_long != self.layout.is_long(len(tokens)):
                self.pool.release(table)
                table.is_long = not table.is_long
            if self.keeps_cache and len(tokens) - table.length > BLOCK_TOKENS:
                gained = self.pool.reuse(table, tokens)
                run.cached_tokens += gained * run.on_prompt

    def has_room(self, run: Run, count: int) -> bool:
        return self.pool.needed(self.tables[run][0], count) <= self.pool.available

    def extend(self, run: Run, counts: Sequence[int], arrivals: Iterable[Run]) -> bool:
        """Room for so many more tokens in each sequence, if need be at the expense of idle or younger runs."""
        if run not in self.tables:
            return False
        growing = [(table, count) for table, count in zip(self.tables[run], counts, strict=True) if count]
        needed = sum(self.pool.needed(table, count) for table, count in growing)
        if needed > self.pool.available:
            holders = [each for each in list(arrivals) if each in self.tables]
            younger = holders[holders.index(run) + 1 :][::-1]
            if not self._make_room(needed, [*(each for each in holders if each.paused and each is not run), *younger]):
                return False
        for table, count in growing:
            self.pool.extend(table, count)
        return True

    def commit(self, run: Run, sequences: Sequence[list[int]], counts: Sequence[int]) -> None:
        for table, tokens, count in zip(self.tables[run], sequences, counts, strict=True):
            self.pool.commit(table, tokens, table.length + count)

    def branch(self, run: Run, source: Run, parents: Sequence[int]) -> None:
        """Each of the run's sequences goes on from one of the source's. That is how beams overtake each other."""
        if run is source and self.keeps_cache and list(parents) == list(range(len(self.tables[run]))):
            return
        olds = [self.tables[source][parent] for parent in parents]
        tables = [self.pool.fork(old) if self.keeps_cache else self.pool.new_table(old.is_long) for old in olds]
        self.release(run)
        self.tables[run] = tables

    def release(self, run: Run) -> None:
        tables = self.tables.pop(run, [])
        for table in tables:
            self.pool.release(table)
        if tables and run.on_prompt and run.active and run.cached_tokens < len(run.prompt):
            run.cached_tokens = 0  # it starts over

    def release_all_but(self, run: Run) -> bool:
        """Whether there was any other."""
        others = [each for each in self.tables if each is not run]
        for each in others:
            self.release(each)
        return bool(others)

    def _owed(self, run: Run) -> int:
        held = {block for table in self.tables[run] for blocks in table.blocks for block in blocks} - {NO_BLOCK}
        return max(0, self.most_blocks(len(run.prompt), len(run.sequences[0]), len(run.sequences)) - len(held))

    def _make_room(self, needed: int, victims: Iterable[Run]) -> bool:
        for victim in victims:
            if needed <= self.pool.available:
                break
            self.release(victim)
        return needed <= self.pool.available
