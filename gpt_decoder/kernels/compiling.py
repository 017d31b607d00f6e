"""What the kernels are compiled for, and keeping the compiled code on disk."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import llvmlite
import numba
from numba.core import serialize
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler import CompileResult

FEATURES = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
# The best instructions that this CPU has for dot products of bytes.
DOT_PRODUCT = next(
    (name for name in ("avx512vnni", "avxvnni", "avx2") if f"+{name}" in FEATURES.split(",")), "portable"
)

# The kernels allocate nothing, so they need no reference counts (_nrt), which threads would fight over.
OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
kernel: Any = numba.njit(fastmath={"reassoc", "contract"}, **OPTIONS)
inlined: Any = numba.njit(forceinline=True, no_cpython_wrapper=True, **OPTIONS)


def cache_file(function: Callable[..., Any], signature: tuple[Any, ...]) -> Path:
    """A name for this CPU, these versions and this source code, so nothing stale or foreign is run."""
    versions = (numba.__version__, llvmlite.__version__, sys.version)
    target = (FEATURES, numba.config.CPU_NAME, versions, function.__qualname__, signature)
    sources = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(root, "gpt-decoder", sha256(repr(target).encode() + sources).hexdigest()[:16] + ".kernel")


def compile_cached(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Compile `function` for arguments like these. A cache that is damaged or unusable costs only time.

    Numba's own cache would run damaged machine code, miss a change in another file, and take 30 MB more to load.
    """
    signature, compiled = tuple(map(numba.typeof, arguments)), numba.njit(**OPTIONS)(function)
    file = cache_file(function, signature)
    with contextlib.suppress(OSError):
        checksum, _, code = file.read_bytes().partition(b"\n")
        if checksum == sha256(code).hexdigest().encode():
            compiled.add_overload(CompileResult._rebuild(compiled.targetctx, *pickle.loads(code)))
    if not compiled.overloads:
        print("Compiling the kernels for this CPU. This happens once, and takes under a minute.", file=sys.stderr)
        compiled.compile(signature)
        code = serialize.dumps(compiled.overloads[signature]._reduce())
        with contextlib.suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(sha256(code).hexdigest().encode() + b"\n" + code)
    compiled.disable_compile()
    return compiled
