"""Sharing out whole jobs among threads, each of which has PyTorch to itself."""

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
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C need not wait for the jobs
        torch.set_num_threads(threads)  # the last value set is also the default of threads yet to start


@contextmanager
def on_one_thread() -> Iterator[None]:
    """For many small operations, at each of which a team of threads would stall if the machine were busy."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
