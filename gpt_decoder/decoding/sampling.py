"""The settings of one run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

MAX_BEAMS = 64
# name: (kind, lowest, highest)
RANGES: dict[str, tuple[type, float, float]] = {
    "temperature": (Real, 0, math.inf),
    "top_k": (Integral, 0, math.inf),
    "top_p": (Real, 0, 1),
    "min_p": (Real, 0, 1),
    "repetition_penalty": (Real, 1e-6, 1e6),
    "no_repeat_ngram_size": (Integral, 0, math.inf),
    "num_beams": (Integral, 1, MAX_BEAMS),
    "length_penalty": (Real, -20, 20),
    "min_new_tokens": (Integral, 0, math.inf),
    "max_new_tokens": (Integral, 1, math.inf),
    "seed": (Integral, 0, math.inf),
}


@dataclass(frozen=True)
class Sampling:
    """Every filter is off by default. temperature=0 is greedy.

    num_beams above 1 is beam search. It draws nothing, and so ignores temperature, top_k, top_p, min_p and seed.
    """

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    min_p: float = 0.0
    repetition_penalty: float = 1.0
    no_repeat_ngram_size: int = 0
    num_beams: int = 1
    length_penalty: float = 1.0
    early_stopping: bool = False
    min_new_tokens: int = 0
    max_new_tokens: int = 256
    stop: Sequence[str] = ()
    seed: int | None = None
    logits_processors: Sequence[Callable[[Any, Any], Any]] = ()

    def __post_init__(self) -> None:
        for name, (kind, lowest, highest) in RANGES.items():
            value = getattr(self, name)
            if name == "seed" and value is None:
                continue
            number = value if isinstance(value, kind) and not isinstance(value, bool) else math.nan
            if not lowest <= number <= highest or number == math.inf:  # type: ignore[operator]
                what = "a whole number" if kind is Integral else "a finite number"
                span = f"of {lowest:g} or more" if highest == math.inf else f"from {lowest:g} to {highest:g}"
                raise ValueError(f"{name} must be {what} {span}, not {value!r}.")
            object.__setattr__(self, name, int(value) if kind is Integral else float(value))
        if self.min_new_tokens > self.max_new_tokens:
            raise ValueError(f"min_new_tokens ({self.min_new_tokens}) is above max_new_tokens ({self.max_new_tokens}).")
        if not isinstance(self.early_stopping, bool):
            raise ValueError(f"early_stopping must be True or False, not {self.early_stopping!r}.")
        stop = (self.stop,) if isinstance(self.stop, str) else self.stop
        if not isinstance(stop, Sequence) or not all(isinstance(text, str) and text for text in stop):
            raise ValueError(f"stop must be a list of strings, none of them empty, not {self.stop!r}.")
        object.__setattr__(self, "stop", tuple(stop))
        processors = () if self.logits_processors is None else self.logits_processors
        if not isinstance(processors, Sequence) or not all(map(callable, processors)):
            raise ValueError(
                f"logits_processors must be a list of functions of (input_ids, scores), not {processors!r}."
            )
        object.__setattr__(self, "logits_processors", tuple(processors))
