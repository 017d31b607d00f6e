"""Reading runs from asyncio. One thread drives the loop for all the tasks, and ends when none wants a token."""

import asyncio
import contextlib
import math
import threading
from collections.abc import AsyncGenerator, Callable

from ..decoding.records import Step
from ..loading.forking import watch_forks
from .run import Run, running
from .scheduler import Scheduler


class AsyncDriver:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self._reset()
        watch_forks(self, AsyncDriver._reset)

    def _reset(self) -> None:
        self._lock, self._driving = threading.Lock(), False
        self._runs: set[Run] = set()
        # For each task that waits: the number of steps that it wants, and a function that wakes it.
        self._waiters: dict[Run, tuple[float, Callable[[], object]]] = {}

    async def wait(self, run: Run, count: float = math.inf) -> bool:
        """Like Run.wait, except that the driver's thread runs the steps, so the event loop is never blocked."""
        run.wanted = max(run.wanted, count)
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        with self._lock:
            self._runs.add(run)
            if must_wait := not run.has(count):
                self._waiters[run] = count, lambda: loop.call_soon_threadsafe(woken.set)
            # Another caller may end the run at any moment. A task that waits still needs the driver, to be woken.
            if not self._driving and (must_wait or run.active):
                self._driving = True
                threading.Thread(target=self._drive, name="engine-driver", daemon=True).start()
        await (woken.wait() if must_wait else asyncio.sleep(0))
        return run.reached(count)

    async def stream(self, run: Run) -> AsyncGenerator[Step, None]:
        with running([run], wanted=0):
            count = 0
            while await self.wait(run, count := count + 1):
                yield run.steps[count - 1]

    def _drive(self) -> None:
        def has_news() -> bool:
            with self._lock:
                return self._is_idle() or any(run.has(count) for run, (count, _) in self._waiters.items())

        while True:
            try:
                self.scheduler.run_until(has_news)
            except BaseException as error:  # No caller would see an error of this thread, so the runs must carry it.
                for run in list(self._runs):
                    run.error = RuntimeError(f"The engine failed: {error!r}")
            with self._lock:
                for run in [run for run, (count, _) in self._waiters.items() if run.has(count)]:
                    _, wake = self._waiters.pop(run)
                    with contextlib.suppress(RuntimeError):  # The task's event loop may have closed.
                        wake()
                self._runs = {run for run in self._runs if run.active}
                if self._is_idle() and not self._waiters:
                    self._driving = False
                    return

    def _is_idle(self) -> bool:
        return all(run.paused or not run.active for run in self._runs)
