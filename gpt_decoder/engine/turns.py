"""Callers drive the loop: a thread that wants a token runs the next step for everybody, and threads take turns."""

import threading
from collections.abc import Callable


class Turns:
    """Each turn has a lock of its own. The thread that has the turn holds it, and the other threads wait on it.

    Locks are taken only by `with`, so Ctrl-C cannot leave one held.
    """

    def __init__(self) -> None:
        self._guard = threading.RLock()  # The garbage collector may close a stream, and so come back here, at any time.
        self._current = threading.Lock()
        self._working_thread: int | None = None

    def run_if_free(self, job: Callable[[], object]) -> bool:
        """Run the job and return True, unless another turn is in progress."""
        mine = threading.Lock()
        with mine:
            with self._guard:
                if self._current.locked():
                    return False
                self._current = mine
            try:
                self._working_thread = threading.get_ident()
                job()
            finally:
                self._working_thread = None
        return True

    def run_until(self, ready: Callable[[], object], step: Callable[[], object]) -> None:
        if self._working_thread == threading.get_ident():
            raise RuntimeError("A logits processor cannot call the engine that is running it. Give it another engine.")
        while not ready():
            if not self.run_if_free(lambda: ready() or step()):
                with self._current:
                    pass  # Taking the lock waits for the end of the other thread's turn.
