"""What the handlers of every tab share: the models, the queues, and what to say while a visitor waits for either."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..display.language import Words, percent, say
from ..documents.collection import Documents
from .gates import Gates
from .models import Models


@dataclass
class Page:
    models: Models
    gates: Gates
    course: Documents | None = None  # the documents that the owner gave to every visitor

    def loading(self, model: str) -> Iterator[Words]:
        """Until a model is ready. It comes before any other queue, so that it holds up nobody else."""
        if not isinstance(model, str) or model not in self.models.engines:
            with self.gates.loading.ticket():
                for stage, share in self.models.loading(model):
                    yield say(f"model.{stage}", model=Path(model).name, share=percent(share))


def waiting(places: Iterator[int]) -> Iterator[Words]:
    """Until a visitor's turn has come."""
    return (say("app.queue_place", place=place) for place in places)
