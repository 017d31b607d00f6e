"""The settings of one run."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

MAX_BEAMS = 64
CONSTRAINTS = ("json_schema", "regex", "choices")
MAX_CONSTRAINT_CHARACTERS = 100_000
# For each numeric setting: its kind, its lowest value and its highest.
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
    json_schema: Any = field(default=None, hash=False)  # A dict, or a Pydantic class, which is converted to a dict.
    regex: str | None = None
    choices: Sequence[str] | None = None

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
        self._check_constraint()

    @property
    def constraint(self) -> str | None:
        """The name of the constraint that is set, if there is one."""
        return next((name for name in CONSTRAINTS if getattr(self, name) is not None), None)

    def limited_to(self, room: int) -> "Sampling":
        """Return these settings for a text that has room for only this many more tokens."""
        if self.max_new_tokens <= room:
            return self
        return replace(self, max_new_tokens=room, min_new_tokens=min(self.min_new_tokens, room))

    def variants(self, n: int) -> list["Sampling"]:
        """Return these settings, and then n - 1 copies whose seeds are derived from this one."""
        if not isinstance(n, Integral) or isinstance(n, bool) or n < 1:
            raise ValueError(f"n must be a whole number of 1 or more, not {n!r}.")
        if n > 1 and self.num_beams > 1:
            raise ValueError("Beam search gives one text, so n must be 1.")
        seeds = np.random.SeedSequence(self.seed).generate_state(int(n) - 1, np.uint64).tolist()
        return [self, *(replace(self, seed=seed) for seed in seeds)]

    def _check_constraint(self) -> None:
        if sum(getattr(self, name) is not None for name in CONSTRAINTS) > 1:
            raise ValueError("Set only one of json_schema, regex and choices.")
        if (name := self.constraint) is None:
            return
        value = getattr(self, name)
        if name == "json_schema" and hasattr(value, "model_json_schema"):
            value = value.model_json_schema()
        kind, words = {
            "json_schema": (dict, "a dict or a Pydantic class"),
            "regex": (str, "a string"),
            "choices": (list | tuple, "a list of strings, none of them empty"),
        }[name]
        if not isinstance(value, kind) or (  # type: ignore[arg-type]
            name == "choices" and not (value and all(isinstance(choice, str) and choice for choice in value))
        ):
            raise ValueError(f"{name} must be {words}, not {value!r:.80}.")
        try:
            text = json.dumps(value, allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"{name} cannot be written as JSON: {error}") from error
        if len(text) > MAX_CONSTRAINT_CHARACTERS:
            raise ValueError(f"{name} has {len(text):,} characters, and the limit is {MAX_CONSTRAINT_CHARACTERS:,}.")
        object.__setattr__(self, name, tuple(value) if name == "choices" else json.loads(text))  # We keep our own copy.


def sampling_or_default(sampling: Sampling | None) -> Sampling:
    if not isinstance(sampling, Sampling | None):
        raise ValueError(f"sampling must be a Sampling, not {type(sampling).__name__}.")
    return sampling or Sampling()
