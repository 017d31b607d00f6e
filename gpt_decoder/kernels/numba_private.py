"""Every private part of Numba that we use. tests/test_private_parts.py fails when one of them changes."""

import pickle
from typing import Any

from numba.core import serialize
from numba.core.compiler import CompileResult

NO_REFERENCE_COUNTS = {"_nrt": False}


def machine_code_of(compiled: Any, signature: tuple[Any, ...]) -> bytes:
    return serialize.dumps(compiled.overloads[signature]._reduce())


def add_machine_code(compiled: Any, code: bytes) -> None:
    compiled.add_overload(CompileResult._rebuild(compiled.targetctx, *pickle.loads(code)))
