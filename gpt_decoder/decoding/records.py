"""What a run leaves behind. The page, the command line and the metrics read only these."""

from dataclasses import dataclass, field

from ..display.notebook import for_notebook
from ..display.tokens import coloured_text


@dataclass(frozen=True)
class Candidate:
    """A token that could have come next."""

    token_id: int
    logprob: float  # the model's own, before any filter
    probability: float | None  # of being drawn, after the filters; None in beam search, which draws nothing
    removed_by: str | None  # the name of the Sampling setting, or of the logits processor, that ruled it out
    text: str = field(default="", compare=False)  # the token on its own

    def named(self, text: str) -> "Candidate":
        return Candidate(self.token_id, self.logprob, self.probability, self.removed_by, text)

    def __repr__(self) -> str:
        fate = f", removed_by={self.removed_by!r}" if self.removed_by else ""
        if self.probability and not fate:
            fate = f", probability={self.probability:.3g}"
        return f"Candidate({self.text!r}, token_id={self.token_id}, logprob={self.logprob:.2f}{fate})"


@dataclass(frozen=True)
class Step:
    """One generated token."""

    token_id: int
    logprob: float  # the model's own, before any filter
    candidates: tuple[Candidate, ...]  # the likeliest tokens, best first, and the chosen one
    text: str = ""  # empty while a character or a possible stop string is unfinished
    finish_reason: str | None = None  # on the last step: "eos", "stop" or "length"
    from_draft: bool = field(default=False, compare=False)  # a draft had guessed it, so it took no step of its own

    def __repr__(self) -> str:
        ending = f", finish_reason={self.finish_reason!r}" if self.finish_reason else ""
        return f"Step({self.text!r}, token_id={self.token_id}, logprob={self.logprob:.2f}{ending})"


@dataclass(frozen=True)
class Usage:
    prompt_tokens: int = 0
    cached_tokens: int = 0  # those of the prompt that another run had read
    completion_tokens: int = 0


@dataclass(frozen=True)
class Completion:
    text: str
    token_ids: list[int]  # every generated token, an end token or a stop string's tokens included
    logprobs: list[float]
    finish_reason: str
    steps: tuple[Step, ...] = field(repr=False, compare=False)
    usage: Usage = field(default=Usage(), compare=False)

    def __repr__(self) -> str:
        return f"Completion({self.text!r}, {len(self.token_ids)} tokens, finish_reason={self.finish_reason!r})"

    def _repr_html_(self) -> str:
        return for_notebook(lambda: coloured_text(self.steps))


@dataclass(frozen=True)
class BeamNode:
    """One continuation that beam search weighed. A node's number is its place in the tree's list."""

    parent: int  # -1 for the prompt
    depth: int
    token_id: int
    score: float  # the sum of the log-probabilities from the prompt to here
    fate: str  # "kept", "pruned" or "finished"
