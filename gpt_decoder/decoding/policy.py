"""A policy is a decoding strategy as the engine sees it: logits go in, and step records come out."""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, Protocol

import numpy as np

from .candidates import USUAL_CANDIDATES, CandidateCount, Summarise, summarise, with_allowed_tokens
from .chain import apply_chain, build_chain, removed_by
from .filters import Scores, log_sum_exp
from .records import Candidate, Step
from .sampler import Sampler
from .sampling import Sampling

TokenText = Callable[[int], str]  # It returns the text of one token, for the records.


class Policy(Protocol):
    """SamplingPolicy, BeamSearch and Scorer follow this protocol.

    A policy replaces its lists instead of changing them in place, so a shallow copy of it is a snapshot.
    """

    sequences: list[list[int]]  # For each beam: the prompt and the tokens so far.
    done: bool

    @property
    def parents(self) -> Sequence[int]:
        """For each sequence, the index of the earlier sequence that it extends. It inherits that one's cache."""

    @property
    def forced_tokens(self) -> Sequence[int]:
        """The next tokens, if they are known before the model runs (teacher forcing)."""

    def advance(self, logits: np.ndarray) -> list[Step]:
        """logits: [sequences, vocabulary]. Extend the sequences, and return the steps that have become final."""


class SamplingPolicy:
    """Greedy decoding or sampling of one sequence. It adds the record of each step to what a Sampler does."""

    parents, forced_tokens = (0,), ()

    def __init__(
        self,
        prompt: Sequence[int],
        sampling: Sampling,
        end_tokens: Collection[int],
        token_text: TokenText,
        grammar: Any = None,
        candidates: CandidateCount = USUAL_CANDIDATES,
        summarise: Summarise = summarise,
    ) -> None:
        self.sampler = Sampler(sampling, len(prompt), end_tokens, grammar)
        self.end_tokens, self.token_text = end_tokens, token_text
        self.candidates, self.summarise = candidates, summarise
        self.final_length = len(prompt) + sampling.max_new_tokens
        self.sequences, self.done = [list(prompt)], False

    def advance(self, logits: np.ndarray) -> list[Step]:
        history, stages = self.sequences[0], apply_chain(self.sampler.chain, logits, self.sequences)
        raw, filtered = logits[0], stages[-1].scores[0]
        token, kept = self.sampler.choose(filtered, history)
        raw_total, likeliest = self.summarise(raw, self.candidates.likeliest)
        kept_total, is_greedy = log_sum_exp(kept), self.sampler.sampling.temperature == 0

        def record(token_id: int) -> Candidate:
            score = filtered.item(token_id)
            remover = removed_by(stages, 0, token_id) if score == -math.inf else None
            if is_greedy and token_id != token:  # A temperature of 0 rules out every token but the best.
                remover = remover or "temperature"
            probability = 0.0 if remover else math.exp(score - kept_total)
            return Candidate(token_id, raw.item(token_id) - raw_total, probability, remover, self.token_text(token_id))

        recorded = dict.fromkeys([*with_allowed_tokens(likeliest, stages, 0, self.candidates.allowed), token])
        self.sequences = [[*history, token]]
        self.done = token in self.end_tokens or len(history) + 1 == self.final_length
        return [Step(token, raw.item(token) - raw_total, tuple(map(record, recorded)))]

    def guess(self, draft_logits: Scores, history: list[int]) -> int:
        """Choose from a draft model's logits. With the same noise, it most often gives the real model's token.

        Only the built-in filters run here, because the caller's processors may expect to see only the real text.
        """
        sampler = copy.copy(self.sampler)
        sampler.chain = list(build_chain(sampler.sampling, sampler.prompt_length, self.end_tokens, built_in_only=True))
        return sampler.sample(draft_logits, history)
