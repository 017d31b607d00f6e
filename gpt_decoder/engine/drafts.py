"""Speculative decoding: guess a few tokens, and check them all in one forward pass, which reads the weights once.

The sampler still chooses every token, with the noise of its position, so a draft changes the speed and nothing else.
"""

import weakref
from typing import Protocol

from ..backends.backend import Backend
from ..backends.single_text import SingleText
from ..decoding.acceptance import CHEAP_ROWS, MOST_ROWS, Acceptance
from ..decoding.filters import softmax
from ..decoding.lookup import look_up
from ..decoding.policy import SamplingPolicy
from .request import Request

LONGEST_DRAFT = 5  # A draft model writes at most this many tokens. Checking more would make a step much slower.
LOWEST_CHANCE = 0.45  # It stops sooner if its draft becomes less likely than this to be accepted.
LOWEST_RATE = 0.3  # It rests if fewer than this share of its recent tokens were accepted.


class Drafter(Protocol):
    def propose(self, request: Request, most: int, other_rows: int) -> list[int]:
        """Guess up to `most` of the request's next tokens. The batch already has `other_rows` other tokens."""


def _acceptance_of(request: Request, known: weakref.WeakKeyDictionary[Request, Acceptance]) -> Acceptance:
    acceptance = known.get(request) or known.setdefault(request, Acceptance())
    acceptance.learn(request.sequences[0])
    return acceptance


class LookupDrafter:
    """Copies its guess from earlier in the text."""

    def __init__(self) -> None:
        self.acceptances = weakref.WeakKeyDictionary[Request, Acceptance]()

    def propose(self, request: Request, most: int, other_rows: int) -> list[int]:
        if other_rows + 2 > CHEAP_ROWS:
            return []
        tokens, acceptance = request.sequences[0], _acceptance_of(request, self.acceptances)
        guess, matched = look_up(tokens, min(most, MOST_ROWS))
        acceptance.pending = matched, len(tokens), guess
        return guess[: acceptance.draft_length(matched, other_rows)] if guess else []


class ModelDrafter:
    """A smaller model writes the guess, for a request that is alone in the batch. Other requests go to `fallback`."""

    def __init__(self, backend: Backend, vocab_size: int, fallback: Drafter) -> None:
        self.model, self.vocab_size, self.fallback = SingleText(backend), vocab_size, fallback
        self.acceptances = weakref.WeakKeyDictionary[Request, Acceptance]()

    def propose(self, request: Request, most: int, other_rows: int) -> list[int]:
        tokens, policy = request.sequences[0], request.state.policy
        if other_rows or not self.model.accepts(tokens, LONGEST_DRAFT):
            return self.fallback.propose(request, most, other_rows)
        assert isinstance(policy, SamplingPolicy), "The planner drafts for no other policy."
        acceptance, draft, chance = _acceptance_of(request, self.acceptances), list[int](), 1.0
        # A draft model that is mostly wrong still tries at every eighth token, since the text may become easier.
        count = LONGEST_DRAFT if acceptance.rates["model"] >= LOWEST_RATE else int(len(tokens) % 8 == 0)
        while len(draft) < min(count, most) and chance > LOWEST_CHANCE:
            logits = self.model.logits_after(tokens + draft)[: self.vocab_size]
            draft.append(policy.guess(logits, tokens + draft))
            chance *= float(softmax(logits).max())  # A draft model is right about as often as it expects to be.
        acceptance.pending = "model", len(tokens), draft
        return draft
