"""The records of a run. The page, the server and the command line read only these."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Candidate:
    """A token that could have come next."""

    token_id: int
    logprob: float  # This is the model's own log-probability, before any filter.
    probability: float | None  # Its chance of being drawn, after the filters. It is None when nothing is drawn.
    removed_by: str | None  # The name of the Sampling setting, or of the logits processor, that ruled it out.
    text: str = field(default="", compare=False)  # The text of this token alone.

    def __repr__(self) -> str:
        fate = f", removed_by={self.removed_by!r}" if self.removed_by else ""
        if self.probability and not fate:
            fate = f", probability={self.probability:.3g}"
        return f"Candidate({self.text!r}, token_id={self.token_id}, logprob={self.logprob:.2f}{fate})"


@dataclass(frozen=True)
class Step:
    """One generated token."""

    token_id: int
    logprob: float  # This is the model's own log-probability, before any filter.
    candidates: tuple[Candidate, ...]  # The likeliest tokens, best first, and the chosen one.
    text: str = ""  # It is empty while a character or a possible stop string is unfinished.
    finish_reason: str | None = None  # Only the last step has one: "eos", "stop" or "length".
    from_draft: bool = field(default=False, compare=False)  # True if speculative decoding had guessed this token.

    def __repr__(self) -> str:
        ending = f", finish_reason={self.finish_reason!r}" if self.finish_reason else ""
        return f"Step({self.text!r}, token_id={self.token_id}, logprob={self.logprob:.2f}{ending})"


@dataclass(frozen=True)
class BeamNode:
    """One continuation that beam search considered. A node is identified by its index in the tree's list."""

    parent: int  # The index of its parent, or -1 for the prompt.
    depth: int
    token_id: int
    score: float  # The sum of the log-probabilities from the prompt to here.
    fate: str  # "kept", "pruned" or "finished"


@dataclass(frozen=True)
class BeamRecord:
    """The state of a beam search, which may be unfinished."""

    nodes: list[BeamNode]
    best: int  # The node that ends the winner or, until `done`, the leading beam. It is -1 before the first step.
    done: bool
