"""Packed weights, kept on disk and mapped into memory: a second start is quick, and processes share the pages.

A file is a line of JSON, and then each array at a multiple of ALIGNMENT. One that is damaged, or that cannot be
written, costs only time.
"""

import contextlib
import json
import mmap
import os
import secrets
import shutil
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .compiling import cache_folder
from .packing import Weights
from .weights import PLANES, TILE, Matrices, round_up

ALIGNMENT = 16384  # This is also the room for the header.
DEFAULT_GIGABYTES = 10


def budget() -> float:
    setting = os.environ.get("GPT_DECODER_PACKED_GB") or str(DEFAULT_GIGABYTES)
    if not setting.replace(".", "", 1).isdecimal():
        raise ValueError(f"GPT_DECODER_PACKED_GB must be a number of gigabytes, not {setting!r}.")
    return float(setting) * 1e9


def file_for(model: Path, code: list[Path], bits: int) -> Path:
    """Return a file name that changes if the model's files change, or the code that packs them."""
    files = sorted(file for file in model.iterdir() if file.suffix in (".safetensors", ".json", ".jinja"))
    stamps = [
        (str(file.resolve()), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file in files
    ]
    digest = sha256(repr((stamps, bits, TILE, PLANES)).encode() + b"".join(file.read_bytes() for file in sorted(code)))
    return cache_folder() / f"{digest.hexdigest()[:16]}.weights"


def _checksum(arrays: list[np.ndarray]) -> str:
    """Hash the sum of each page. Summing is as fast as memory, while hashing every byte would be slow."""
    digest = sha256()
    for array in arrays:
        data, whole = array.reshape(-1).view(np.uint8), array.nbytes // 4096 * 4096
        digest.update(repr((array.shape, array.dtype.str)).encode() + data[whole:].tobytes())
        digest.update(data[:whole].view(np.uint64).reshape(-1, 512).sum(axis=1).tobytes())
    return digest.hexdigest()


def _mapped(file: Path) -> np.ndarray:
    with file.open("rb") as source:
        memory = mmap.mmap(source.fileno(), 0, access=mmap.ACCESS_COPY)
    with contextlib.suppress(AttributeError, OSError):  # Only Linux has this, and only if it was built with it.
        memory.madvise(mmap.MADV_HUGEPAGE)  # The CPU reads pages of 2 MB faster than pages of 4 kB.
    return np.frombuffer(memory, np.uint8)


def load(file: Path) -> Weights | None:
    try:
        data = _mapped(file)
        header, arrays, start = json.loads(data[:ALIGNMENT].tobytes().rstrip(b"\0")), [], ALIGNMENT
        for shape, dtype in header["arrays"]:
            if np.dtype(dtype).hasobject:
                return None
            arrays.append(np.ndarray(shape, dtype, data, start))
            start += round_up(arrays[-1].nbytes, ALIGNMENT)
        if header["checksum"] != _checksum(arrays):
            return None
    except (OSError, ValueError, TypeError, KeyError):
        return None
    with contextlib.suppress(OSError):
        file.touch()  # Eviction removes the least recently used file first.
    rest: Any = iter(arrays)
    kinds = Weights.__annotations__.values()
    return Weights._make(
        Matrices._make(islice(rest, len(Matrices._fields))) if kind is Matrices else next(rest) for kind in kinds
    )


def save(file: Path, weights: Weights) -> None:
    arrays = [array for field in weights for array in (field if isinstance(field, Matrices) else [field])]
    size, room = ALIGNMENT + sum(round_up(array.nbytes, ALIGNMENT) for array in arrays), budget()
    if size > room:
        return
    header = {"arrays": [(array.shape, array.dtype.str) for array in arrays], "checksum": _checksum(arrays)}
    draft = file.with_suffix(f".{secrets.token_hex(4)}.weights")  # If we are killed, eviction removes it later.
    with contextlib.suppress(OSError):
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            _evict(file.parent, room - size)
            if shutil.disk_usage(file.parent).free < 2 * size:
                return
            with draft.open("wb") as output:
                for part in (json.dumps(header).encode(), *(array.reshape(-1).data for array in arrays)):
                    output.write(part)
                    output.write(bytes(-output.tell() % ALIGNMENT))
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


def _evict(folder: Path, room: float) -> None:
    for file in sorted(folder.glob("*.weights"), key=lambda each: -each.stat().st_mtime):
        if (room := room - file.stat().st_size) < 0:
            file.unlink()
