"""What Engine.generate returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..decoding.records import Step
from ..display.notebook import for_notebook
from ..display.tokens import coloured_text


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0  # The prompt's tokens whose keys and values came from another run.
    completion_tokens: int = 0


@dataclass(frozen=True)
class Completion:
    text: str
    token_ids: list[int]  # Every generated token, including an end token or the tokens of a stop string.
    logprobs: list[float]
    finish_reason: str
    steps: tuple[Step, ...] = field(repr=False, compare=False)
    usage: Usage = field(default=Usage(), compare=False)

    @classmethod
    def of(cls, steps: Sequence[Step], usage: Usage) -> "Completion":
        return cls(
            text="".join(step.text for step in steps),
            token_ids=[step.token_id for step in steps],
            logprobs=[step.logprob for step in steps],
            finish_reason=(steps[-1].finish_reason if steps else None) or "",
            steps=tuple(steps),
            usage=usage,
        )

    def __repr__(self) -> str:
        return f"Completion({self.text!r}, {len(self.token_ids)} tokens, finish_reason={self.finish_reason!r})"

    def _repr_html_(self) -> str:
        return for_notebook(lambda: coloured_text(self.steps))
