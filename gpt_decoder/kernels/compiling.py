"""What the kernels are compiled for, and keeping the compiled code on disk."""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.codegen import get_host_cpu_features

from .numba_private import NO_REFERENCE_COUNTS, add_machine_code, machine_code_of

# LLVM does not list Arm's dot product among a CPU's features, so we ask NumPy, and tell Numba.
_SIMD = np.show_config(mode="dicts")["SIMD Extensions"]
if "ASIMDDP" in [*_SIMD.get("baseline", ()), *_SIMD.get("found", ())] and numba.config.CPU_FEATURES is None:
    numba.config.CPU_FEATURES = f"{get_host_cpu_features()},+dotprod".lstrip(",")

FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES


def _may_use_amx() -> bool:
    """Linux lends AMX's registers only to a process that asks: arch_prctl(ARCH_REQ_XCOMP_PERM, XTILEDATA)."""
    return sys.platform == "linux" and ctypes.CDLL(None).syscall(158, 0x1023, 18) == 0


def _cpu_family() -> str:
    """Tell AMD's CPUs apart by their instructions, since a virtual machine may hide the model's name."""
    if "+sse4a" not in FEATURES:
        return "not AMD"
    return "Zen 5" if "+avxvnni" in FEATURES else "Zen 4" if "+avx512f" in FEATURES else "Zen 1 to 3"


def instruction_paths() -> dict[str, dict[str, str]]:
    """Return this CPU's instructions for dot products of bytes, best first, with the environment that selects each."""
    paths, features = {}, FEATURES.split(",")
    for name in ("amx-int8", "avx512vnni", "avxvnni", "avx512bw", "avx2", "dotprod"):
        if f"+{name}" in features and (name != "amx-int8" or _may_use_amx()):
            paths[name] = {"NUMBA_CPU_FEATURES": ",".join(features)}
            features[features.index(f"+{name}")] = f"-{name}"  # Hiding it from Numba selects the next one.
    return paths | {"portable": {"NUMBA_CPU_NAME": "generic"}}


DOT_PRODUCT = next(iter(instruction_paths()))
HAS_AMX = DOT_PRODUCT == "amx-int8"
HAS_WIDE_REGISTERS = DOT_PRODUCT in ("amx-int8", "avx512vnni", "avx512bw")  # With few rows, AMX's CPUs use VNNI.
ADDS_PAIRS_IN_16_BITS = DOT_PRODUCT in ("avx512bw", "avx2")  # This is how x86 multiplies bytes when it has no VNNI.
CPU_FAMILY = _cpu_family()

# The kernels allocate nothing, so they need no reference counts, which threads would fight over.
OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **NO_REFERENCE_COUNTS}
kernel: Any = numba.njit(fastmath={"reassoc", "contract"}, **OPTIONS)
inlined: Any = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)


_compiled: dict[Callable[..., Any], Any] = {}
_locks: dict[int, threading.Lock] = {}  # Each process has its own, since a forked child may inherit a held lock.


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "gpt-decoder")


def cache_file(function: Callable[..., Any], signature: tuple[Any, ...]) -> Path:
    """Return a file name that depends on the CPU, the versions and the source, so that stale code is never run."""
    versions = (numba.__version__, llvmlite.__version__, sys.version)
    target = (FEATURES, DOT_PRODUCT, numba.config.CPU_NAME, versions, function.__qualname__, signature)
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return cache_folder() / f"{sha256(repr(target).encode() + sources).hexdigest()[:16]}.kernel"


def compile_cached(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    """Compile `function` for these argument types. A cache that is damaged or unusable costs only time.

    Numba's own cache would run damaged machine code, miss a change in another file, and take 30 MB more to load.
    """
    compiled, file = numba.njit(**OPTIONS)(function), cache_file(function, signature)
    with contextlib.suppress(Exception):  # The file may be missing, or Numba's private parts may have changed.
        checksum, _, code = file.read_bytes().partition(b"\n")
        if checksum == sha256(code).hexdigest().encode():
            add_machine_code(compiled, code)
    if not compiled.overloads:
        if not _compiled:
            print("Compiling the kernels for this CPU. This happens once, and takes under a minute.", file=sys.stderr)
        compiled.compile(signature)
        with contextlib.suppress(Exception):
            code = machine_code_of(compiled, signature)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(sha256(code).hexdigest().encode() + b"\n" + code)
    return compiled


class Compiled:
    """A function in machine code. It is compiled once, and then serves every model of this process.

    Call it only with arguments of the same types as `examples`, or it may crash or give a wrong result. Numba could
    check the types, but a step has sixty arrays, and that would be slow.
    """

    def __init__(self, function: Callable[..., Any], examples: tuple[Any, ...]) -> None:
        self.function, self.examples = function, examples
        signature = tuple(map(numba.typeof, examples))
        with _locks.setdefault(os.getpid(), threading.Lock()):
            if function not in _compiled:
                _compiled[function] = compile_cached(function, signature)
        self._machine_code = _compiled[function].get_overload(signature)

    def __call__(self, *arguments: Any) -> Any:
        return self._machine_code(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        """Machine code cannot be pickled, so the process that unpickles this loads its own."""
        return Compiled, (self.function, self.examples)
