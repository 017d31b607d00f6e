"""Sharing out whole jobs among threads, each of which has PyTorch to itself."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """Each job runs on one thread, so its result is the same to the bit however many cores there are."""
    threads = torch.get_num_threads()
    if threads == 1:
        return list(map(work, jobs))
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            return list(pool.map(work, jobs))
    finally:
        torch.set_num_threads(threads)  # the last value set is also the default of threads yet to start
