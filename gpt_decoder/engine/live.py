"""Following runs for a page, which wants a few updates a second rather than one for each token."""

import time
from collections.abc import Iterator, Sequence

from .engine import Engine
from .request import Request

UPDATE_SECONDS = 0.15  # nothing advances a lone run while its update is being sent, so updates must be rare


def place_in_line(engine: Engine, requests: Sequence[Request]) -> int:
    """From 1, while all of them wait for room in the batch; and otherwise 0."""
    line = [each for each in engine._scheduler.waiting.copy() if each.active]
    return min(line.index(request) + 1 if request in line else 0 for request in requests)


def follow(engine: Engine, requests: Sequence[Request], interval: float = UPDATE_SECONDS) -> Iterator[None]:
    """Run the requests together. Yields at the first token, then every `interval` seconds, and at the end."""

    def ended() -> bool:
        return not any(request.active for request in requests)

    with engine._running(requests):
        deadline, started = time.monotonic() + 4 * interval, False
        while True:
            engine._scheduler.run_until(
                lambda: ended() or time.monotonic() > deadline or (not started and any(each.steps for each in requests))  # noqa: B023
            )
            for request in requests:
                if request.error:
                    raise request.error
            last, started = ended(), any(request.steps for request in requests)
            yield
            if last:
                return
            deadline = time.monotonic() + interval
