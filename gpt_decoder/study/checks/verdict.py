"""What a check found, and how it is shown to the student."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

from ...display.language import Words, joined, say
from ...display.markup import Markup, tag
from ...display.notebook import Drawn, in_chosen_language

MOST_NUMBERS = 48  # a larger tensor is shown by its shape alone


@dataclass(frozen=True, repr=False, eq=False)
class Verdict(Drawn):
    """It is true if the answer is right."""

    exercise: str  # a key of [exercise] in strings/checks.toml
    status: str  # "right", "missing", "raised" or "wrong"
    mistakes: tuple[str, ...] = ()  # keys of [mistake] in the same file
    explanation: tuple[Words, ...] = ()
    inputs: Mapping[str, Any] = field(default_factory=dict)  # the smallest that show the failure
    expected: Any = None
    came: Any = None

    def __bool__(self) -> bool:
        return self.status == "right"

    def _headline(self) -> Words:
        mark = {"right": "✅", "missing": "✏️"}.get(self.status, "❌")
        return joined(" ", mark, say(f"check.{self.status}", exercise=say(f"exercise.{self.exercise}")))

    def _evidence(self) -> list[tuple[Words, str]]:
        values = {"input": self.inputs or None, "expected": self.expected, "came": self.came}
        return [(say(f"check.{name}"), written(value)) for name, value in values.items() if value is not None]

    def __repr__(self) -> str:
        evidence = (joined("\n", title, text) for title, text in self._evidence())
        return in_chosen_language(joined("\n", self._headline(), *self.explanation, *evidence))

    def draw(self) -> Markup:
        evidence = [tag("section", tag("h2", title), tag("pre", text)) for title, text in self._evidence()]
        return tag(
            "div",
            tag("p", tag("strong", self._headline())),
            *(tag("p", sentence) for sentence in self.explanation),
            tag("div", *evidence, class_="evidence") if evidence else "",
            class_=f"checked {self.status}",
        )


def written(value: Any) -> str:
    """Python's own notation, so that a student can paste it into a cell."""
    if isinstance(value, Mapping):
        return "\n".join(f"{name} = {written(item)}" for name, item in value.items())
    if torch.is_tensor(value):
        if value.numel() > MOST_NUMBERS:
            return f"torch.tensor(…)  # {list(value.shape)}"
        return written(value.tolist()) if value.ndim == 0 else f"torch.tensor({written(value.tolist())})"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(written, value[:MOST_NUMBERS]))}{', …' * (len(value) > MOST_NUMBERS)}]"
    return repr(float(f"{value:.4g}")) if isinstance(value, float) else repr(value)[:200]
