"""Speculative decoding: guess a few tokens, and have one step check them all, since it reads the weights once.

The sampler still chooses every token, with the noise of its position, so a draft changes the speed and nothing else.
"""

import weakref
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..backends.batch import Batch
from ..backends.storage import Storage
from ..decoding.filters import softmax
from ..decoding.lookup import look_up
from ..loading.backend_choice import Backend
from .allocator import PROMPT_TOKENS_PER_STEP
from .run import Run

CHEAP_ROWS = 4  # the kernels take rows four at a time, and that step costs up to half as much again as one row's
MOST_ROWS = 8
WORTHWHILE = 0.5  # so a draft's first token must have this chance of being accepted, and the next two ride along
SURE = 0.75  # the chance at which a token past CHEAP_ROWS earns its row
FAINT = 0.15  # below this chance, the draft model is not asked for another token
FIRST_RATES = {6: 0.8, 3: 0.4, 2: 0.25, 1: 0.1, "model": 0.7}


@dataclass
class Acceptance:
    """How often each kind of guess has lately been right, whether or not it was sent to be checked."""

    rates: dict[Any, float] = field(default_factory=FIRST_RATES.copy)
    latest: tuple[Any, int, list[int]] = (None, 0, [])  # the last guess: its kind, its position and its tokens

    def learn(self, tokens: list[int]) -> None:
        (kind, position, guessed), self.latest = self.latest, (None, 0, [])
        for guess, token in zip(guessed, tokens[position:], strict=False):
            self.rates[kind] += 0.1 * ((guess == token) - self.rates[kind])
            if guess != token:
                break

    def length(self, kind: Any, others: int) -> int:
        """How long a draft is worth checking, beside this many other rows."""
        if self.rates[kind] < WORTHWHILE:
            return 0
        count = max(0, CHEAP_ROWS - others - 1)
        while others + count + 2 <= MOST_ROWS and self.rates[kind] ** (count + 1) >= SURE:
            count += 1
        return count


class LookupDrafter:
    def __init__(self) -> None:
        self.acceptances: weakref.WeakKeyDictionary[Run, Acceptance] = weakref.WeakKeyDictionary()

    def acceptance_of(self, run: Run) -> Acceptance:
        acceptance = self.acceptances.get(run) or self.acceptances.setdefault(run, Acceptance())
        acceptance.learn(run.sequences[0])
        return acceptance

    def propose(self, run: Run, most: int, others: int) -> list[int]:
        """Up to `most` tokens. `others` is the number of other rows in the batch."""
        if others + 2 > CHEAP_ROWS:
            return []
        acceptance, (guess, matched) = self.acceptance_of(run), look_up(run.sequences[0], min(most, MOST_ROWS))
        acceptance.latest = matched, len(run.sequences[0]), guess
        return guess[: acceptance.length(matched, others)] if guess else []


class ModelDrafter(LookupDrafter):
    """A smaller model writes the draft, in a cache of its own. It serves a run that is alone in the batch."""

    def __init__(self, backend: Backend, vocab_size: int) -> None:
        super().__init__()
        self.backend, self.vocab_size = backend, vocab_size
        self.storage = Storage(backend.config, backend.dtype, backend.device, budget=2**40)
        self.cached: list[int] = []

    def propose(self, run: Run, most: int, others: int) -> list[int]:
        tokens, config = run.sequences[0], self.backend.config
        readable = max(tokens) < config.vocab_size and len(tokens) + MOST_ROWS < config.max_position_embeddings
        if others or not readable:
            return super().propose(run, most, others)
        acceptance, draft, chance = self.acceptance_of(run), list[int](), 1.0
        # A draft model that is mostly wrong still gets a try now and then, since the text may become easier.
        count = acceptance.length("model", others) or int(len(tokens) % 8 == 0)
        while len(draft) < min(count, most) and chance > FAINT:
            logits = self._logits_after(tokens + draft)[: self.vocab_size]
            draft.append(run.progress.policy.guess(logits, tokens + draft))
            chance *= min(1.0, 2 * float(softmax(logits).max()))
        acceptance.latest = "model", len(tokens), draft
        return draft

    def _logits_after(self, tokens: list[int]) -> np.ndarray:
        pairs = enumerate(zip(self.cached, tokens[:-1], strict=False))
        shared = next((index for index, (old, new) in pairs if old != new), min(len(self.cached), len(tokens) - 1))
        for start in range(shared, len(tokens), PROMPT_TOKENS_PER_STEP):
            self.cached, batch, end = tokens[:start], Batch(), min(start + PROMPT_TOKENS_PER_STEP, len(tokens))
            batch.add(
                tokens[start:end], start, self.storage.layout.consecutive_table(end), len(tokens), end == len(tokens)
            )
            logits = self.backend.forward(batch, self.storage)
        self.cached = tokens
        return logits[0]
