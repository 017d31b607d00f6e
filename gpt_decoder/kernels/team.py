"""Sharing one step among threads.

A step is a sequence of phases, each of a few tasks. Any thread takes the next task, and a phase waits
for its tasks, never for a thread. So the caller alone finishes the step if its helpers get no core, where
OpenMP's barriers would stall on every one of some 300 phases.
"""

import os
import time
from collections.abc import Callable
from functools import cache, partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np
from loky import cpu_count
from numba import types
from numba.extending import intrinsic

from .compiling import inlined

CLAIMED, FINISHED = 0, 16  # The indices of the two counters, which are on different lines of the CPU's cache.
MAX_SPINS = 400_000  # A waiting thread reads the counter this many times (under 1 ms) before it gives up its core.
MOST_THREADS = 8  # Memory bandwidth limits a step, and a few cores are enough to use all of it.


def thread_count() -> int:
    """Return GPT_DECODER_THREADS, or else the number of physical cores that a container's quota lets us use."""
    setting = os.environ.get("GPT_DECODER_THREADS")
    if not setting:
        return min(cpu_count(only_physical_cores=True), cpu_count(), MOST_THREADS)
    if not setting.isdecimal() or not 1 <= int(setting) <= 256:
        raise ValueError(f"GPT_DECODER_THREADS must be a whole number from 1 to 256, not {setting!r}.")
    return int(setting)


def _counter(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def _read(typing: Any, counters: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counters, types.intp), generate


@intrinsic
def _replace(typing: Any, counters: Any, place: Any, old: Any, new: Any) -> Any:
    """Atomically: if the counter is still `old`, make it `new` and return True."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _counter(context, builder, signature, arguments)
        return builder.extract_value(builder.cmpxchg(address, arguments[2], arguments[3], "acq_rel", "acquire"), 1)

    return types.boolean(counters, types.intp, types.int64, types.int64), generate


@inlined
def _count_up(counters: Any, place: int, limit: int) -> int:
    while True:
        count = _read(counters, place)
        if count >= limit:
            return -1
        if _replace(counters, place, count, count + 1):
            return count


@inlined
def claim_task(counters: Any, end: int) -> int:
    """Take a task below `end` for this thread alone. Returns its number, or -1 if none is left."""
    return _count_up(counters, CLAIMED, end)


@inlined
def finish_task(counters: Any, end: int) -> None:
    _count_up(counters, FINISHED, end)


@inlined
def wait_for_tasks(counters: Any, end: int) -> bool:
    """Return True if all tasks below `end` finished within MAX_SPINS."""
    spins = 0
    while _read(counters, FINISHED) < end and spins < MAX_SPINS:
        spins += 1
    return spins < MAX_SPINS


def _help(jobs: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        jobs.get()()


@cache
def _helper(thread: int, process: int) -> SimpleQueue[Callable[[], None]]:
    """Start a helper thread, once for each process, and return its queue of jobs. It sleeps between steps."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
    Thread(target=_help, args=(jobs,), name=f"kernel-{thread}", daemon=True).start()
    return jobs


def run_together(work: Callable[[Any, int], bool], threads: int) -> None:
    """Call work(counters, thread number) on each thread until it says that the step is done."""
    counters = np.zeros(2 * FINISHED, np.int64)

    def take_part(thread: int) -> None:
        while not work(counters, thread):
            time.sleep(0)  # The thread that has the unfinished task may need this core.

    try:
        for thread in range(1, threads):
            _helper(thread, os.getpid()).put(partial(take_part, thread))
        take_part(0)
    except BaseException:  # After Ctrl-C, we finish the step. Otherwise a helper could write to a freed cache.
        take_part(0)
        raise
