"""Callers drive the loop: whoever wants a token runs the next step for everybody, one caller at a time."""

import threading
from collections.abc import Callable
from typing import Any


class Turns:
    """Each step has a lock of its own, which its thread holds and the others wait on.

    Locks are taken only by `with`, and anybody clears a turn that has ended, so Ctrl-C can leave nothing held.
    """

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._current: Any = None
        self._stepping_thread: int | None = None

    def run_until(self, ready: Callable[[], object], step: Callable[[], None]) -> None:
        if self._stepping_thread == threading.get_ident():
            raise RuntimeError("A logits processor cannot call the engine that is running it. Give it another engine.")
        while not ready():
            mine = threading.Lock()
            with mine:
                with self._guard:
                    current = self._current = self._current or mine
                if current is mine and not ready():
                    try:
                        self._stepping_thread = threading.get_ident()
                        step()
                    finally:
                        self._stepping_thread = None
            with current, self._guard:
                if self._current is current:
                    self._current = None
