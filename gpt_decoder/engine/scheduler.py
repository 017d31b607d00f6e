"""The loop: plan a batch, run the model on it, choose each run's next token, commit. It holds no tensor."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ..backends.batch import BLOCK_TOKENS, Batch, blocks_for
from ..decoding.scorer import Scorer
from ..loading.forking import call_after_fork
from .allocator import PROMPT_TOKENS_PER_STEP, Allocator, OverBudget
from .blocks import BlockTable
from .run import Progress, Run
from .turns import Turns

MAX_ROWS = 64  # sequences in a batch


@dataclass
class Work:
    """One run's part of a step."""

    run: Run
    counts: list[int]  # how many tokens each of its sequences reads
    chooses: bool  # whether they reach their ends, so that the next token can be chosen
    draft: list[int] = field(default_factory=list)  # tokens that may come next, which are read and checked too
    followers: list[Run] = field(default_factory=list)  # runs with the same prompt, which share its logits
    outcomes: dict[Run, Progress] = field(default_factory=dict)


class Scheduler:
    def __init__(self, forward: Callable[[Batch], Any], allocator: Allocator, drafter: Any = None) -> None:
        """`forward` is the backend's: it returns a row of logits for each wanted token."""
        self.forward, self.allocator, self.drafter = forward, allocator, drafter
        self.runs: dict[Run, None] = {}  # in order of arrival. Any thread adds; only the one running a step removes.
        self.steps_run = 0
        self.cache_is_stale = False
        self._bookkeeping = False
        self._turns = Turns()
        call_after_fork(self)

    def submit(self, run: Run) -> None:
        self.runs[run] = None

    def run_until(self, ready: Callable[[], object]) -> None:
        """Run steps until `ready()`, or wait for as long as another thread is running them."""
        self._turns.run_until(ready, self.step)

    @property
    def active(self) -> int:
        """How many runs still want tokens."""
        return sum(run.active for run in list(self.runs))

    def place_in_line(self, run: Run) -> int:
        """From 1 while it waits for room in the batch, and otherwise 0."""
        line = [
            each for each in list(self.runs) if each.active and not each.paused and each not in self.allocator.tables
        ]
        return line.index(run) + 1 if run in line else 0

    def step(self) -> None:
        """It counts whole or not at all, wherever Ctrl-C lands.

        The forward pass and the choice change nothing that is kept. If the bookkeeping around them was
        interrupted, the cache is dropped: each run's tokens are enough to compute it again.
        """
        if self._bookkeeping or self.cache_is_stale:
            self._bookkeeping, self.cache_is_stale = True, False
            self.allocator.reset()
        self._bookkeeping = True
        self._retire(list(self.allocator.tables))
        plan = self._plan(list(self._admitted()))
        self._bookkeeping = False

        self._run(plan)

        self._bookkeeping = True
        for work in plan:
            self._commit(work)
        self._retire(list(self.allocator.tables))
        self._bookkeeping = False

    def _retire(self, runs: list[Run]) -> None:
        for run in runs:
            if not run.active:
                self.allocator.release(run)
                self.runs.pop(run, None)

    def _admitted(self) -> Iterator[Run]:
        """First come, first served; but beam searches get half the batch, and others pass those that wait for it."""
        rows = beam_rows = 0
        beams_wait = memory_is_full = False
        for run in list(self.runs):
            width = run.sampling.num_beams
            if not run.active or run.paused:
                self._retire([run])
                continue
            if width > 1 and (beams_wait := beams_wait or 0 < beam_rows > MAX_ROWS // 2 - width):
                continue
            if rows + width > MAX_ROWS:
                return
            if run not in self.allocator.tables and (memory_is_full := memory_is_full or not self.allocator.admit(run)):
                continue
            rows, beam_rows = rows + width, beam_rows + width * (width > 1)
            yield run

    def _plan(self, runs: list[Run]) -> list[Work]:
        """One token for every sequence that is generating, and a piece of the prompts, shortest first."""
        allocator, allowance = self.allocator, PROMPT_TOKENS_PER_STEP
        for run in runs:
            allocator.reuse(run)
        plan: dict[Run, Work] = {}
        leaders: dict[tuple[int, ...], Work] = {}
        being_read: set[bytes] = set()
        for run in sorted(runs, key=allocator.unread):
            if run.on_prompt and (leader := leaders.get(tuple(run.prompt))):
                leader.followers.append(run)
            elif allocator.unread(run) == 1 or not allocator.layout.is_causal:
                plan[run] = Work(run, [allocator.unread(run)] * len(run.sequences), chooses=True)
            else:
                counts = []
                for table, tokens in zip(allocator.tables[run], run.sequences, strict=True):
                    # Beams choose together, so each of them holds its last token back until all have caught up.
                    counts.append(self._piece(table, tokens, len(run.sequences) > 1, allowance, being_read))
                    allowance -= counts[-1]
                if any(counts):
                    plan[run] = Work(run, counts, chooses=len(counts) == 1 and counts[0] == allocator.unread(run))
            if run in plan and run.on_prompt and plan[run].chooses:
                leaders[tuple(run.prompt)] = plan[run]

        rows = sum(sum(work.counts) for work in plan.values())
        for work in plan.values():
            if work.chooses and not work.run.on_prompt and work.run.sampling.num_beams == 1 and allocator.keeps_cache:
                work.draft = self._draft(work.run, work.counts[0], rows)
                work.counts[0] += len(work.draft)
                rows += len(work.draft)

        # Blocks go to the oldest first, who may take them from the youngest.
        works = [plan[run] for run in runs if run in plan and allocator.extend(run, plan[run].counts, self.runs)]
        if runs and not works and not allocator.release_all_but(runs[0]):
            runs[0].error = OverBudget("This request has outgrown the cache's memory budget. Raise cache_budget.")
        return works

    def _draft(self, run: Run, count: int, rows: int) -> list[int]:
        """`rows` is the number of tokens in the batch so far, of which `count` are this run's."""
        layout, length, policy = self.allocator.layout, len(run.sequences[0]), run.progress.policy
        most = run.sampling.max_new_tokens - len(run.steps) - 1
        if layout.long_text_from and not layout.is_long(length):
            most = min(most, layout.long_text_from - 1 - length)
        if count > 1 or most < 1:
            return []
        if isinstance(policy, Scorer):
            draft = policy.remaining[: max(0, min(most, PROMPT_TOKENS_PER_STEP - rows))]
        else:
            draft = self.drafter.propose(run, most, rows - 1) if self.drafter and run.may_draft else []
        return draft if self.allocator.has_room(run, 1 + len(draft)) else []

    def _piece(
        self, table: BlockTable, tokens: list[int], hold_last: bool, allowance: int, being_read: set[bytes]
    ) -> int:
        """How many tokens a sequence reads now. It waits for a block that another is reading, and then shares it."""
        unread = len(tokens) - table.length
        if allowance <= 0:
            return 0
        if self.allocator.keeps_cache and unread > BLOCK_TOKENS and table.length % BLOCK_TOKENS == 0:
            if (next_block := table.hash_after(table.hashes, tokens)) in being_read:
                return 0
            being_read.add(next_block)
        return min(unread - hold_last, blocks_for(allowance) * BLOCK_TOKENS)

    def _run(self, plan: list[Work]) -> None:
        if not plan:
            return
        batch = Batch()
        for work in plan:
            for table, tokens, count in zip(
                self.allocator.tables[work.run], work.run.sequences, work.counts, strict=True
            ):
                if count:
                    piece = tokens[table.length : table.length + count] + work.draft
                    batch.add(piece, table.length, table.blocks, len(tokens), wanted=work.chooses + len(work.draft))
        try:
            self.steps_run += 1
            logits = self.forward(batch)
        except Exception as error:
            if len(plan) == 1:
                plan[0].run.error = error
            else:  # one at a time, so that only the run at fault fails
                for work in plan:
                    self._run([work])
            return
        start = 0
        for work in plan:
            end = start + len(work.counts) * work.chooses + len(work.draft)
            for run in [*work.followers, work.run] if work.chooses else ():
                try:
                    self._choose(work, run, logits[start:end])
                except Exception as error:
                    run.error = error
            start = end

    @staticmethod
    def _choose(work: Work, run: Run, logits: Any) -> None:
        """With a draft, the logits after one of its tokens count only if that token is the one chosen."""
        progress, rows = run.progress, len(work.counts)
        for index, guess in enumerate([*work.draft, None]):
            work.outcomes[run] = progress = run.choose(progress, logits[index : index + rows], guess)
            if guess is None or not progress.steps[-1].from_draft or progress.steps[-1].finish_reason:
                return

    def _commit(self, work: Work) -> None:
        if work.run.error and not work.outcomes:
            return
        sequences, counts = work.run.sequences, work.counts
        if work.draft:  # the keys of its rejected tokens are dropped
            sequences = work.outcomes[work.run].policy.sequences
            counts = [len(sequences[0]) - len(work.run.sequences[0])]
        self.allocator.commit(work.run, sequences, counts)
        for run, progress in work.outcomes.items():
            if run is not work.run:
                run.cached_tokens = len(run.prompt)
            self.allocator.branch(run, work.run, progress.policy.parents)
            run.progress = progress

    def after_fork(self) -> None:
        """The parent's other threads are gone, so their turn will never end, and nobody reads their runs."""
        self._turns = Turns()
        for run in self.runs:
            run.wanted = -math.inf
