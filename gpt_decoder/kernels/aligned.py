"""Arrays that start on a line of the CPU's cache, so that no vector lies across two lines."""

import math
from typing import Any

import numpy as np

LINE = 64  # Memory delivers this many bytes at a time.


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.empty(size + LINE, np.uint8)
    start = -spare.ctypes.data % LINE
    return spare[start : start + size].view(dtype).reshape(shape)
