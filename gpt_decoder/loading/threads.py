"""Running whole jobs in parallel, each with one PyTorch thread."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Each job runs on one thread, so its result is the same to the bit however many cores there are."""
    threads = torch.get_num_threads()
    if threads == 1:
        return list(map(work, jobs))
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    try:
        return list(pool.map(work, jobs))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # After Ctrl-C, we do not wait for the jobs.
        torch.set_num_threads(threads)  # New threads inherit the last value that was set, so we restore it.


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Use this for many small operations. On a busy machine, several threads would wait for each other at each one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
