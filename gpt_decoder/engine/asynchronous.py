"""Reading runs from asyncio. One thread drives the loop for all of them, and ends when none wants a token."""

import asyncio
import contextlib
import math
import threading
from collections.abc import AsyncGenerator, Callable

from ..decoding.records import Step
from ..loading.forking import call_after_fork
from .run import Run, running
from .scheduler import Scheduler


class AsyncDriver:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.after_fork()
        call_after_fork(self)

    def after_fork(self) -> None:
        self._lock, self._driving = threading.Lock(), False
        self._runs: set[Run] = set()
        self._waiters: dict[Run, tuple[float, Callable[[], object]]] = {}  # the steps wanted, and how to wake the task

    async def wait(self, run: Run, count: float = math.inf) -> None:
        """Run.wait, for a task."""
        run.wanted = max(run.wanted, count)
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        with self._lock:
            self._runs.add(run)
            if must_wait := not run.has(count):
                self._waiters[run] = count, lambda: loop.call_soon_threadsafe(woken.set)
            if not self._driving and run.active:
                self._driving = True
                threading.Thread(target=self._drive, name="engine-driver", daemon=True).start()
        await (woken.wait() if must_wait else asyncio.sleep(0))
        if run.error and len(run.steps) < count:
            raise run.error

    async def stream(self, run: Run) -> AsyncGenerator[Step, None]:
        with running([run], wanted=0):
            for index in range(run.sampling.max_new_tokens):
                await self.wait(run, index + 1)
                if index == len(run.steps):
                    return
                yield run.steps[index]

    def _drive(self) -> None:
        def has_news() -> bool:
            with self._lock:
                return self._is_idle() or any(run.has(count) for run, (count, _) in self._waiters.items())

        while True:
            try:
                self.scheduler.run_until(has_news)
            except BaseException as error:  # nobody else would tell the tasks
                for run in list(self._runs):
                    run.error = RuntimeError(f"The engine failed: {error!r}")
            with self._lock:
                for run in [run for run, (count, _) in self._waiters.items() if run.has(count)]:
                    with contextlib.suppress(RuntimeError):  # its event loop has closed
                        self._waiters.pop(run)[1]()
                self._runs = {run for run in self._runs if run.active}
                if self._is_idle() and not self._waiters:
                    self._driving = False
                    return

    def _is_idle(self) -> bool:
        return all(run.paused or not run.active for run in self._runs)
