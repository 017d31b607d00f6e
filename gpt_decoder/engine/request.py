"""One request as the scheduler sees it: its tokens so far, and how logits become its next steps."""

import time
from collections.abc import Collection
from typing import NamedTuple, TypeVar

import numpy as np

from ..decoding.filters import check_finite
from ..decoding.policy import Policy
from ..decoding.records import Step
from ..decoding.sampling import Sampling
from ..text.stream import TextStream

READ_AHEAD = 4  # A request pauses when it is this many tokens ahead of its reader.
Part = TypeVar("Part")


def _snapshot(part: Part) -> Part:
    """This is copy.copy without its general machinery, which is slow enough to be noticed at every token."""
    twin = object.__new__(type(part))
    twin.__dict__ = part.__dict__.copy()
    return twin


class RequestState(NamedTuple):
    """Everything that a request has decided. One assignment replaces it, so Ctrl-C cannot leave it half changed."""

    policy: Policy
    text: TextStream
    steps: tuple[Step, ...] = ()
    times: tuple[float, ...] = ()  # The time at which each set of logits was used.


class Request:
    """Only the thread that is running a step replaces `state`. Any thread may read it."""

    def __init__(
        self, sampling: Sampling, policy: Policy, end_tokens: Collection[int], text: TextStream, cache_scope: int = 0
    ) -> None:
        """Two requests share cached keys and values only if they have the same `cache_scope`."""
        self.sampling, self.end_tokens, self.cache_scope = sampling, end_tokens, cache_scope
        self.prompt, self.state = policy.sequences[0], RequestState(policy, text)
        self.wanted: float = 0  # The number of steps that its reader has asked for.
        self.may_draft = True  # A comparison of speeds turns drafts off.
        self.cached_tokens = 0
        self.cancelled = False
        self.error: Exception | None = None

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.state.steps

    @property
    def sequences(self) -> list[list[int]]:
        return self.state.policy.sequences

    @property
    def in_prefill(self) -> bool:
        return not self.state.times

    @property
    def finished(self) -> bool:
        steps = self.state.steps
        return bool(steps and steps[-1].finish_reason)

    @property
    def active(self) -> bool:
        return not (self.cancelled or self.error or self.finished)

    @property
    def paused(self) -> bool:
        # Beam search gives a step only when all beams agree on it, so one more step could cost any number of passes.
        return len(self.steps) >= self.wanted + (READ_AHEAD if self.sampling.num_beams == 1 else 0)

    def next_state(self, state: RequestState, logits: np.ndarray, guess: int | None = None) -> RequestState:
        """Return what `state` becomes with these logits, one row for each sequence. `guess` is a draft's token."""
        check_finite(logits)
        policy, text, steps = _snapshot(state.policy), _snapshot(state.text), state.steps
        chosen = policy.advance(logits)
        for step in chosen:
            is_end_token, is_last = step.token_id in self.end_tokens, policy.done and step is chosen[-1]
            new_text = "" if is_end_token else text.add(step.token_id)
            reason = "stop" if text.stopped else "eos" if is_end_token else "length" if is_last else None
            if reason:  # The text that was held back did not become a stop string after all.
                new_text += text.held
            steps += (Step(step.token_id, step.logprob, step.candidates, new_text, reason, step.token_id == guess),)
        return RequestState(policy, text, steps, (*state.times, time.perf_counter()))
