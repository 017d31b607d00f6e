"""A run is a request together with its reader's controls: start it, wait for its steps, cancel it."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from ..decoding.beam import BeamSearch
from ..decoding.policy import Policy
from ..decoding.records import BeamRecord, Step
from ..decoding.sampling import Sampling
from ..text.completion import Completion, Usage
from ..text.stream import TextStream, token_labels
from .request import Request
from .scheduler import Scheduler


class Run(Request):
    def __init__(
        self,
        scheduler: Scheduler,
        sampling: Sampling,
        policy: Policy,
        end_tokens: Collection[int],
        text: TextStream,
        cache_scope: int = 0,
    ) -> None:
        super().__init__(sampling, policy, end_tokens, text, cache_scope)
        self.scheduler, self.tokenizer, self._text_at_start = scheduler, text.tokenizer, text

    def start(self, wanted: float = math.inf) -> None:
        """Join the queue. The run then advances whenever any caller waits on this engine."""
        self.wanted = wanted
        self.scheduler.submit(self)

    def cancel(self) -> None:
        if self.active:
            self.scheduler.cancel(self)

    def has(self, count: float) -> bool:
        """Return True if a wait for `count` steps is over, because the run has them or has ended."""
        return len(self.steps) >= count or not self.active

    def wait(self, count: float = math.inf) -> bool:
        """Drive the loop until the run has `count` steps. Returns False if it ended with fewer."""
        self.wanted = max(self.wanted, count)
        self.scheduler.run_until(lambda: self.has(count))
        return self.reached(count)

    def reached(self, count: float) -> bool:
        """After a wait, return True if the run has `count` steps. If an error stopped it before that, raise it."""
        if self.error and len(self.steps) < count:
            raise self.error
        return len(self.steps) >= count

    def stream(self) -> Iterator[Step]:
        with running([self], wanted=0):
            count = 0
            while self.wait(count := count + 1):
                yield self.steps[count - 1]

    @property
    def usage(self) -> Usage:
        return Usage(len(self.prompt), min(self.cached_tokens, len(self.prompt)), len(self.steps))

    @property
    def times(self) -> tuple[float, ...]:
        return self.state.times

    @property
    def tokens_per_second(self) -> float:
        """The speed of decoding. The time of the prefill is not counted."""
        times = self.times
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0

    def completion(self) -> Completion:
        """Return the completion so far; the run may be unfinished."""
        return Completion.of(self.steps, self.usage)

    def labels(self, token_ids: Sequence[int]) -> list[str]:
        """Return what to show for each of these tokens, which follow the run's prompt."""
        return token_labels(self._text_at_start, token_ids)

    def beam_record(self) -> BeamRecord:
        search = self.state.policy
        assert isinstance(search, BeamSearch), "Only a run with num_beams above 1 has a tree."
        return search.record()


@contextmanager
def running(runs: Sequence[Run], wanted: float = math.inf) -> Iterator[None]:
    """Start the runs, and cancel those that are unfinished when the block ends."""
    try:
        for run in runs:
            run.start(wanted)
        yield
    finally:
        for run in runs:
            run.cancel()
