"""Getting glibc to give freed memory back to the system. With another C library, these do nothing."""

import contextlib
import ctypes
import gc

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h


def return_freed_memory() -> None:
    """After one large job: loading float weights, compiling, or reading a workbook."""
    gc.collect()
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def keep_heap_compact() -> None:
    """For a server. Its threads allocate caches of every size, which would leave gigabytes of holes in their heaps.

    A block of 2 MiB or more gets pages of its own, which go back to the system when it is freed.
    """
    with contextlib.suppress(AttributeError, OSError, TypeError):
        for option, value in {M_MMAP_THRESHOLD: 2**21, M_TRIM_THRESHOLD: 2**24, M_ARENA_MAX: 2}.items():
            ctypes.CDLL(None).mallopt(option, value)
