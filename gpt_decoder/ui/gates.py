"""A queue for each kind of work, so that a long job of one kind never holds up another kind."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from .errors import Refusal


class Gate:
    def __init__(self, running: int, waiting: int) -> None:
        self.running, self.capacity = running, running + waiting
        self.line: list[object] = []  # first come, first served; the first `running` of them are in
        self.moved = threading.Condition()

    @contextmanager
    def ticket(self) -> Iterator[Iterator[int]]:
        """Join the line, or be refused at once. Iterate to wait: it gives the place in the line, until it is in."""
        ticket = object()
        with self.moved:
            if len(self.line) >= self.capacity:
                raise Refusal("error.busy")
            self.line.append(ticket)
        try:
            yield self._places(ticket)
        finally:
            with self.moved:
                self.line.remove(ticket)
                self.moved.notify_all()

    def _places(self, ticket: object) -> Iterator[int]:
        while (place := self._place(ticket)) > 0:
            yield place  # at least once a second, since only a yield lets Gradio cancel us
            with self.moved:
                self.moved.wait_for(lambda: self._place(ticket) != place, timeout=1)  # noqa: B023

    def _place(self, ticket: object) -> int:
        with self.moved:
            return self.line.index(ticket) + 1 - self.running


class Gates:
    def __init__(self) -> None:
        self.chat = Gate(running=32, waiting=32)
        self.compare = Gate(running=3, waiting=30)  # each brings up to twelve rows to the batch
        self.study = Gate(running=1, waiting=30)  # attention maps, and measurements of the cache and of drafts
        self.experiment = Gate(running=64, waiting=0)  # visitors who watch the one mask experiment
        self.date = Gate(running=2, waiting=62)
        self.header = Gate(running=1, waiting=30)  # a look at the columns of a file
        self.markdown = Gate(running=2, waiting=30)  # conversations being opened again
        self.loading = Gate(running=64, waiting=0)  # visitors whose model is on its way
        self.document = Gate(running=1, waiting=40)  # attached files, being read and indexed
        self.file = Gate(running=1, waiting=8)

    @property
    def capacity(self) -> int:
        return sum(gate.capacity for gate in vars(self).values())
