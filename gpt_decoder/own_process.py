"""Running a generator in a new Python process, on the CPU."""

from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from loky.backend import get_context

T = TypeVar("T")


def _send_each(job: Callable[[], Iterator[Any]], sender: Connection) -> None:
    for item in job():
        sender.send(item)


def in_own_process(job: Callable[[], Iterator[T]]) -> Iterator[T]:
    """Yield what `job()` yields. The function and its items must be picklable."""
    context = get_context("loky")  # The standard "spawn" would run the main script again, and so start a second app.
    receiver, sender = context.Pipe(duplex=False)
    one_cpu_thread = {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
    process = context.Process(target=_send_each, args=(job, sender), daemon=True, env=one_cpu_thread)
    with sender:
        process.start()
    with receiver:
        try:
            while True:
                yield receiver.recv()
        except EOFError:
            process.join()
    if process.exitcode:
        raise RuntimeError(f"The process that ran {job.__name__} failed, with the exit code {process.exitcode}.")
