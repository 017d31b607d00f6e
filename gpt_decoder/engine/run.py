"""The handle of one run: start it, read its steps, cancel it."""

import copy
import math
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..decoding.records import Completion, Step, Usage
from ..decoding.sampling import Sampling
from ..text.stream import TextStream, token_text

if TYPE_CHECKING:
    from .scheduler import Scheduler

READ_AHEAD = 4  # a run pauses this many tokens ahead of its reader


class Progress(NamedTuple):
    """All that a run has decided. It is replaced in one assignment, so an interrupted step leaves no half of one."""

    policy: Any  # a Sampler, a BeamSearch or a Scorer
    text: TextStream
    steps: tuple[Step, ...] = ()
    times: tuple[float, ...] = ()  # when each set of logits was used


class Run:
    """Only the thread that is running a step changes `progress`. Any thread may read it, wait or cancel."""

    def __init__(
        self, scheduler: "Scheduler", sampling: Sampling, policy: Any, end_tokens: Collection[int], text: TextStream
    ) -> None:
        self.scheduler, self.sampling, self.end_tokens = scheduler, sampling, end_tokens
        self.prompt: list[int] = policy.sequences[0]
        self.progress, self.empty_text = Progress(policy, text), text
        self.wanted: float = 0  # steps that its reader has asked for
        self.may_draft = True  # not if its speed is to be shown beside another run's
        self.cached_tokens = 0
        self.cancelled = False
        self.error: Exception | None = None

    # For its reader.

    def start(self, wanted: float = math.inf) -> None:
        """Join the queue. The run then advances whenever anybody waits on this engine."""
        self.wanted = wanted
        self.scheduler.submit(self)

    def wait(self, count: float = math.inf) -> None:
        """Until it has `count` steps, or has ended."""
        self.wanted = max(self.wanted, count)
        self.scheduler.run_until(lambda: self.has(count))
        if self.error and len(self.steps) < count:
            raise self.error

    def has(self, count: float) -> bool:
        """Whether a wait for `count` steps is over."""
        return len(self.steps) >= count or not self.active

    def cancel(self) -> None:
        self.cancelled = not self.finished

    def stream(self) -> Iterator[Step]:
        with running([self], wanted=0):
            for index in range(self.sampling.max_new_tokens):
                self.wait(index + 1)
                if index == len(self.steps):
                    return
                yield self.steps[index]

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.progress.steps

    @property
    def finished(self) -> bool:
        return bool(self.steps and self.steps[-1].finish_reason)

    @property
    def active(self) -> bool:
        return not (self.cancelled or self.error or self.finished)

    @property
    def usage(self) -> Usage:
        return Usage(len(self.prompt), min(self.cached_tokens, len(self.prompt)), len(self.steps))

    @property
    def tokens_per_second(self) -> float:
        """Of generation: the time to read the prompt is left out."""
        times = self.progress.times
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0

    def completion(self) -> Completion:
        """So far."""
        steps = self.steps
        return Completion(
            text="".join(step.text for step in steps),
            token_ids=[step.token_id for step in steps],
            logprobs=[step.logprob for step in steps],
            finish_reason=(steps[-1].finish_reason if steps else None) or "",
            steps=steps,
            usage=self.usage,
        )

    # For the scheduler.

    @property
    def sequences(self) -> list[list[int]]:
        """The prompt and the tokens so far, for each beam."""
        return self.progress.policy.sequences

    @property
    def on_prompt(self) -> bool:
        return not self.progress.times

    @property
    def paused(self) -> bool:
        # Beams give a step only when they all agree on it, which may take any number of tokens.
        return len(self.steps) >= self.wanted + (READ_AHEAD if self.sampling.num_beams == 1 else 0)

    def choose(self, progress: Progress, logits: np.ndarray, guess: int | None = None) -> Progress:
        """What `progress` becomes with these logits, one row for each sequence. Nothing is changed."""
        if not np.isfinite(logits.max()):
            raise ValueError("The model gave scores that are not finite numbers: its weights are damaged.")
        policy, text, steps = copy.copy(progress.policy), copy.copy(progress.text), progress.steps
        chosen = policy.advance(logits)
        for step in chosen:
            ended = step.token_id in self.end_tokens
            piece = "" if ended else text.add(step.token_id)
            last = policy.done and step is chosen[-1]
            reason = "stop" if text.stopped else "eos" if ended else "length" if last else None
            piece += text.held if reason else ""
            candidates = tuple(each.named(token_text(text.tokenizer, each.token_id)) for each in step.candidates)
            steps += (Step(step.token_id, step.logprob, candidates, piece, reason, step.token_id == guess),)
        return Progress(policy, text, steps, (*progress.times, time.perf_counter()))


@contextmanager
def running(runs: Sequence[Run], wanted: float = math.inf) -> Iterator[None]:
    """The runs take part in the batch inside this block, and not a step longer."""
    try:
        for run in runs:
            run.start(wanted)
        yield
    finally:
        for run in runs:
            run.cancel()
