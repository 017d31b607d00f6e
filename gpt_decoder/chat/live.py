"""Following runs for a page, which wants a few updates a second rather than one for each token."""

import time
from collections.abc import Iterator, Sequence

from ..engine.run import Run, running

UPDATE_SECONDS = 0.15  # nothing advances a lone run while its update is being sent, so updates must be rare


def place_in_line(runs: Sequence[Run]) -> int:
    """From 1, while all of them wait for room in the batch; and otherwise 0."""
    return min(run.scheduler.place_in_line(run) for run in runs)


def follow(runs: Sequence[Run], interval: float = UPDATE_SECONDS) -> Iterator[None]:
    """Run them together. Yields at the first token, then every `interval` seconds, and at the end."""

    def ended() -> bool:
        return not any(run.active for run in runs)

    def due() -> bool:
        return ended() or time.monotonic() > deadline or (not started and any(run.steps for run in runs))

    with running(runs):
        deadline, started = time.monotonic() + 4 * interval, False
        while True:
            runs[0].scheduler.run_until(due)
            for run in runs:
                if run.error:
                    raise run.error
            last, started = ended(), any(run.steps for run in runs)
            yield
            if last:
                return
            deadline = time.monotonic() + interval
