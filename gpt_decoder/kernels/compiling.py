"""What the kernels are compiled for, and keeping the compiled code on disk."""

import contextlib
import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.codegen import get_host_cpu_features

FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
# The best instructions that this CPU has for dot products of bytes.
DOT_PRODUCT = next(
    (name for name in ("avx512vnni", "avxvnni", "avx2") if f"+{name}" in FEATURES.split(",")), "portable"
)

# The kernels allocate nothing, so they need no reference counts (_nrt), which threads would fight over.
OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel: Any = numba.njit(fastmath={"reassoc", "contract"}, **OPTIONS)
inlined: Any = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)


def cache_folder() -> Path:
    """A folder for this CPU, these versions and this source code, so nothing stale or foreign is run."""
    target = (FEATURES, numba.config.CPU_NAME, numba.__version__, sys.version, __file__)
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    root = numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(root, "gpt-decoder", hashlib.sha256(repr(target).encode() + sources).hexdigest()[:16])


def _checksum(folder: Path) -> bytes:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.glob("*/*.nb?")))).digest()


def compile_cached(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Compile `function` for arguments like these. A cache that is damaged or unusable costs only time."""
    signature = tuple(numba.typeof(argument) for argument in arguments)
    folder, compiled = cache_folder(), numba.njit(**OPTIONS)(function)
    seal = folder / "checksum"
    users_setting = numba.config.CACHE_DIR
    with contextlib.suppress(OSError, RuntimeError):
        # Numba would run damaged machine code without noticing.
        intact = seal.exists() and seal.read_bytes() == _checksum(folder)
        if not intact:
            print("Compiling the kernels for this CPU. This happens once, and takes under a minute.", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
        numba.config.CACHE_DIR = str(folder)
        try:
            cached = numba.njit(cache=True, **OPTIONS)(function)
        finally:
            numba.config.CACHE_DIR = users_setting
        if Path(cached.stats.cache_path).is_relative_to(folder):  # if it cannot write there, Numba goes elsewhere
            # compile() would load it too, but only after setting up the whole compiler, which takes 30 MB.
            if stored := cached._cache._load_overload(signature, cached.targetctx):
                cached.add_overload(stored)
            cached.compile(signature)
            compiled = cached
            if cached.stats.cache_misses:
                seal.write_bytes(_checksum(folder))
    compiled.compile(signature)
    compiled.disable_compile()
    return compiled
