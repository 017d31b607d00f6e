"""How much memory is free, and getting glibc to give back what we have freed."""

import contextlib
import ctypes
import gc
from pathlib import Path

import psutil

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # These numbers come from glibc's malloc.h.
WORKING_SHARE = 1.1  # Loading and running need a little more memory than the weights.
# A container's limit, its usage, and the line of memory.stat for file pages that it could drop: cgroup v2, then v1.
CGROUPS = {
    "/sys/fs/cgroup": ("memory.max", "memory.current", "file"),
    "/sys/fs/cgroup/memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_cache"),
}


class NotEnoughMemory(OSError):
    def __init__(self, name: str, needed: int, free: int) -> None:
        super().__init__(
            f"The model '{name}' needs {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free. "
            "Close other programs, or choose a smaller model or smaller weights."
        )
        self.needed, self.free = needed, free


def free_memory() -> int:
    """Return the free bytes, within the container's limit if there is one."""
    free = psutil.virtual_memory().available
    for folder, (limit, usage, droppable) in CGROUPS.items():
        with contextlib.suppress(OSError, ValueError, KeyError):  # The file may be missing, or the limit may be "max".
            statistics = dict(line.split() for line in Path(folder, "memory.stat").read_bytes().splitlines())
            used = int(Path(folder, usage).read_bytes()) - int(statistics[droppable.encode()])
            free = min(free, int(Path(folder, limit).read_bytes()) - used)
    return free


def has_room(weight_bytes: int) -> bool:
    return WORKING_SHARE * weight_bytes <= free_memory()


def check_room(name: str, weight_bytes: int) -> None:
    if not has_room(weight_bytes):
        raise NotEnoughMemory(name, int(WORKING_SHARE * weight_bytes), free_memory())


def return_freed_memory() -> None:
    """Give freed memory back to the system, after a large job such as loading float weights or compiling."""
    gc.collect()
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def keep_heap_compact() -> None:
    """Tune malloc for a server, whose threads allocate caches of every size and would fragment gigabytes of heap.

    A block of 2 MiB or more gets pages of its own, which go back to the system when it is freed.
    """
    with contextlib.suppress(AttributeError, OSError, TypeError):
        for option, value in {M_MMAP_THRESHOLD: 2**21, M_TRIM_THRESHOLD: 2**24, M_ARENA_MAX: 2}.items():
            ctypes.CDLL(None).mallopt(option, value)
