"""The engine's loop: plan a batch, run the model on it, choose each request's next token, and commit."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from ..backends.batch import Batch
from ..loading.forking import watch_forks
from .allocator import Allocator
from .drafts import Drafter
from .planner import Planner, Work
from .request import Request
from .turns import Turns


class Scheduler:
    def __init__(
        self, forward: Callable[[Batch], np.ndarray], allocator: Allocator, drafter: Drafter | None = None
    ) -> None:
        """`forward` is the backend's. It returns a row of logits for each wanted token."""
        self.forward, self.allocator, self.drafter = forward, allocator, drafter
        # The queue, in order of arrival. Any thread adds to it, but only the thread that has the turn removes.
        self.runs: dict[Request, None] = {}
        self.steps_run = 0
        self._allocator_is_changing = self._has_cancelled = False
        self._turns = Turns()
        watch_forks(self, Scheduler._after_fork)

    def submit(self, request: Request) -> None:
        self.runs[request] = None

    def cancel(self, request: Request) -> None:
        """This never waits. If another thread has the turn, that thread frees the request's blocks."""
        request.cancelled = self._has_cancelled = True
        self._free_cancelled()

    def run_until(self, ready: Callable[[], object]) -> None:
        """Run steps until `ready()` is true. While another thread is running a step, wait for it instead."""
        try:
            self._turns.run_until(ready, self.step)
        finally:
            self._free_cancelled()

    @property
    def active(self) -> int:
        """The number of requests that still want tokens."""
        return sum(request.active for request in list(self.runs))

    def place_in_line(self, request: Request) -> int:
        """Return the request's rank, from 1, among those that wait for room in the batch. If it has room, return 0."""
        waiting = [each for each in list(self.runs) if each.active and not each.paused]
        line = [each for each in waiting if each not in self.allocator.tables]
        return line.index(request) + 1 if request in line else 0

    def step(self) -> None:
        """A step is atomic: wherever Ctrl-C interrupts it, each request has either all of its new tokens or none.

        The forward pass and the choices change nothing that is kept. If the allocator is interrupted, the next step
        drops the whole cache, which can be computed again from each request's tokens.
        """
        self._retire(list(self.allocator.tables))
        self._allocator_is_changing = True
        planner = Planner(list(self.runs), self.allocator, self.drafter)
        plan = planner.plan()
        self._allocator_is_changing = False

        self._execute(plan)

        self._allocator_is_changing = True
        for work in plan:
            self._commit(work)
        self._allocator_is_changing = False
        self._retire([*self.allocator.tables, *planner.ended])

    def _retire(self, requests: Iterable[Request]) -> None:
        """Remove the requests that have ended from the queue, and free their blocks."""
        if self._allocator_is_changing:  # An earlier change was interrupted.
            self.allocator.reset()
        self._allocator_is_changing = True
        for request in requests:
            if not request.active:
                self.allocator.release(request)
                self.runs.pop(request, None)
        self._allocator_is_changing = False

    def _free_cancelled(self) -> None:
        def retire_all() -> None:
            self._has_cancelled = False
            self._retire(list(self.runs))

        while self._has_cancelled and self._turns.run_if_free(retire_all):
            pass  # Another thread may have cancelled a request while we had the turn.

    def _execute(self, plan: list[Work]) -> None:
        if not plan:
            return
        try:
            self.steps_run += 1
            logits = self.forward(self._batch_of(plan))
        except Exception as error:
            if len(plan) == 1:
                plan[0].request.error = error
            else:  # Try each request alone, so that only the one at fault fails.
                for work in plan:
                    self._execute([work])
            return
        start = 0
        for work in (work for work in plan if work.chooses):
            end = start + len(work.counts) + len(work.lookahead)
            for request in [*work.followers, work.request]:
                try:
                    self._choose(work, request, logits[start:end])
                except Exception as error:
                    request.error = error
            start = end

    def _batch_of(self, plan: list[Work]) -> Batch:
        batch = Batch()
        for work in plan:
            tables, wanted = self.allocator.tables[work.request], int(work.chooses) + len(work.lookahead)
            for table, tokens, count in zip(tables, work.request.sequences, work.counts, strict=True):
                if count:
                    chunk = tokens[table.length : table.length + count] + work.lookahead
                    batch.add(chunk, table.length, table.blocks, len(tokens), wanted)
        return batch

    @staticmethod
    def _choose(work: Work, request: Request, logits: np.ndarray) -> None:
        """The logits that follow a lookahead token are valid only if the policy has chosen that very token."""
        state, rows = request.state, len(work.counts)
        for index, expected in enumerate([*work.lookahead, None]):
            state = request.next_state(state, logits[index : index + rows], expected if work.is_draft else None)
            work.outcomes[request] = state
            if expected is None or state.steps[-1].token_id != expected or state.steps[-1].finish_reason:
                return

    def _commit(self, work: Work) -> None:
        leader, sequences, counts = work.request, work.request.sequences, work.counts
        if leader.error and not work.outcomes:
            return
        if work.lookahead:  # Only the accepted tokens keep their keys and values.
            sequences = work.outcomes[leader].policy.sequences
            counts = [len(sequences[0]) - len(leader.sequences[0])]
        self.allocator.commit(leader, sequences, counts)
        for request, state in work.outcomes.items():
            if request is not leader:
                request.cached_tokens = len(request.prompt)
            self.allocator.branch(request, leader, state.policy.parents)
            request.state = state

    def _after_fork(self) -> None:
        """A forked child lacks the parent's other threads. Their turn would never end, and nobody reads their runs."""
        self._turns = Turns()
        for request in self.runs:
            request.wanted = -math.inf
