"""One run, from its prompt to its last token."""

import dataclasses
import time
from collections.abc import Collection
from typing import Any

import numpy as np

from ..decoding.beam import BeamSearch
from ..decoding.records import Completion, Step
from ..decoding.sampler import Sampler
from ..decoding.sampling import Sampling
from ..model.cache import KVCache
from .backends import Feed
from .text import TextStream


class Request:
    """Only the thread that is running a step changes a request. Others read `steps`, and may cancel."""

    cache: KVCache  # from the time it joins the batch until it leaves

    def __init__(
        self,
        prompt: list[int],
        sampling: Sampling,
        end_tokens: Collection[int],
        tokenizer: Any,
        chat: bool,
        cache_kind: str,
    ) -> None:
        self.prompt, self.sampling, self.end_tokens, self.tokenizer = prompt, sampling, end_tokens, tokenizer
        self.chat, self.cache_kind = chat, cache_kind
        self.capacity = len(prompt) + sampling.max_new_tokens - 1  # the last token is never fed back
        self.policy: Sampler | BeamSearch = (
            Sampler(prompt, sampling, end_tokens)
            if sampling.num_beams == 1
            else BeamSearch(prompt, sampling, end_tokens, self._has_stop_string)
        )
        self.text = self._new_text_stream()
        self.steps: list[Step] = []
        self.times: list[float] = []  # when each set of logits was used
        self.reused_tokens = 0
        self.finished = self.cancelled = False
        self.error: Exception | None = None

    @property
    def active(self) -> bool:
        return not (self.finished or self.cancelled or self.error)

    @property
    def unread(self) -> int:
        """How many tokens of each row the cache lacks: a prompt's worth at first, then one."""
        return len(self.policy.sequences[0]) - self.cache.length

    def next_feed(self, most: int) -> Feed:
        start = self.cache.length
        return self.cache, [sequence[start : start + most] for sequence in self.policy.sequences]

    def advance(self, logits: np.ndarray) -> None:
        """Use the logits of each row to choose what comes next."""
        if not np.isfinite(logits.max()):
            raise ValueError("The model gave scores that are not finite numbers: its weights are damaged.")
        chosen = self.policy.advance(logits)
        self.times.append(time.perf_counter())
        for step in chosen:
            self._record(step, last=self.policy.done and step is chosen[-1])
        if self.cache_kind == "off":
            self.cache.trim(0)
        if isinstance(self.policy, BeamSearch) and not self.finished:
            parents = [beam.row for beam in self.policy.beams]
            if len(parents) == self.cache.rows:
                # The beams that are now extended all shared the tokens that were settled before this step.
                self.cache.reorder(parents, start=len(self.prompt) + self.policy.settled - len(chosen))
            else:
                self.cache = self.cache.fork(parents)

    def _record(self, step: Step, last: bool) -> None:
        ended = step.token_id in self.end_tokens
        text = "" if ended else self.text.add(step.token_id)
        reason = "stop" if self.text.stopped else "eos" if ended else "length" if last else None
        if reason:
            text += self.text.held
        self.steps.append(dataclasses.replace(step, text=text, finish_reason=reason))
        self.finished = reason is not None

    def _new_text_stream(self) -> TextStream:
        return TextStream(self.tokenizer, [] if self.chat else self.prompt[-4:], self.sampling.stop)

    def _has_stop_string(self, token_ids: list[int]) -> bool:
        # A token is at least one byte, and a stop string among the earlier tokens would have ended the beam.
        recent = 4 * max(map(len, self.sampling.stop)) + 4
        stream = self._new_text_stream()
        for token in token_ids[-recent:]:
            stream.add(token)
        return stream.stopped

    def completion(self) -> Completion:
        steps = tuple(self.steps)
        return Completion(
            text="".join(step.text for step in steps),
            token_ids=[step.token_id for step in steps],
            logprobs=[step.logprob for step in steps],
            finish_reason=(steps[-1].finish_reason if steps else None) or "",
            steps=steps,
        )

    @property
    def tokens_per_second(self) -> float:
        """Of generation: the time to read the prompt is left out."""
        times = self.times[:]
        return (len(times) - 1) / (times[-1] - times[0]) if len(times) > 1 else 0.0
