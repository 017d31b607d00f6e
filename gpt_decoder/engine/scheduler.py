"""The one generation loop. It has no thread of its own: whoever wants a token advances the whole batch."""

import threading
from collections.abc import Callable

import numpy as np

from ..model.cache import KVCache
from .backends import Backend, Feed
from .prefixes import PrefixStore
from .request import Request

MAX_ROWS = 64  # sequences in the running batch
PROMPT_TOKENS_PER_STEP = 128  # a longer prompt is read in pieces, between which the others get their tokens
NEXT_TURN_TOKENS = 256  # room left in a chat's kept cache for the next message


class OverBudget(ValueError):
    pass


class Scheduler:
    def __init__(self, backend: Backend, new_cache: Callable[..., KVCache], cache_budget: int, cache_kind: str) -> None:
        """A quarter of `cache_budget` keeps ended runs' caches for reuse; the rest is for running ones."""
        self.backend, self.new_cache = backend, new_cache
        self.prefixes = PrefixStore(cache_budget // 4)
        self.budget = cache_budget - self.prefixes.budget
        self.token_bytes = {kind: new_cache(1, kind).nbytes for kind in ("float", "int8", "off")}
        self.reusable_kind = None if cache_kind == "off" else cache_kind  # what the prefix store holds
        self.waiting: list[Request] = []  # any thread appends; only the one running a step removes
        self.running: list[Request] = []
        self.steps_run = 0
        self._turn = threading.Condition()
        self._stepping = False

    def check_fits(self, request: Request) -> None:
        """Refuse a request that even an empty batch has no room for. Others wait their turn."""
        if (needed := self._bytes_for(request)) > self.budget:
            raise OverBudget(
                f"This request needs {needed / 1e6:,.0f} MB of cache, past the memory budget of "
                f"{self.budget / 1e6:,.0f} MB. "
                "Shorten the prompt, lower max_new_tokens or num_beams, or raise cache_budget."
            )

    @property
    def active(self) -> int:
        """How many requests still want tokens."""
        return sum(request.active for request in [*self.running, *self.waiting])

    def run_until(self, ready: Callable[[], object]) -> None:
        """Run steps until `ready()`, or wait for as long as another thread is running them."""
        while True:
            with self._turn:
                self._turn.wait_for(lambda: ready() or not self._stepping)
                if ready():
                    return
                self._stepping = True
            try:
                self._step()
            finally:
                with self._turn:
                    self._stepping = False
                    self._turn.notify_all()

    def _step(self) -> None:
        self._retire()
        self._admit()
        self._run(self._plan())
        self._retire()

    def _bytes_for(self, request: Request) -> int:
        beams = request.sampling.num_beams
        rows = beams + (beams > 1)  # the prompt's row lives on while it is forked
        capacity = request.cache.capacity if hasattr(request, "cache") else request.capacity
        return rows * capacity * self.token_bytes[request.cache_kind]

    def _fit(self, requests: list[Request], share: float) -> bool:
        """Whether these need no more than this share of the rows and of the memory. One alone always runs."""
        rows, size = sum(each.sampling.num_beams for each in requests), sum(map(self._bytes_for, requests))
        return len(requests) == 1 or (rows <= share * MAX_ROWS and size <= share * self.budget)

    def _admit(self) -> None:
        """First come, first served; but beam searches get half the batch, and others pass those that wait for it."""
        beams_wait = False
        for request in self.waiting.copy():
            if request.active:
                batch = [*self.running, request]
                if request.sampling.num_beams > 1:
                    searches = [each for each in batch if each.sampling.num_beams > 1]
                    if beams_wait := beams_wait or not self._fit(searches, 0.5):
                        continue
                if not self._fit(batch, 1):
                    return
                try:
                    request.cache = self._first_cache(request, room=self.budget - sum(map(self._bytes_for, batch)))
                    request.reused_tokens = request.cache.length
                    self.running.append(request)
                except Exception as error:
                    request.error = error
            self.waiting.remove(request)

    def _first_cache(self, request: Request, room: int) -> KVCache:
        if request.cache_kind == self.reusable_kind:
            may_be_roomy = request.chat and room >= 2 * self._bytes_for(request)
            if (reused := self.prefixes.take(request.prompt, request.capacity, may_be_roomy)) is not None:
                return reused
        return self.new_cache(request.capacity, request.cache_kind)

    def _plan(self) -> list[tuple[Request, Feed]]:
        """One token for every row that is generating, and a piece of the prompts, shortest first."""
        plan: list[tuple[Request, Feed]] = []
        allowance = PROMPT_TOKENS_PER_STEP
        for request in self.running:
            if request.unread < 1:  # a step was interrupted between the model and the choice
                request.cache.trim(len(request.policy.sequences[0]) - 1)
        # With the cache off there is always something to read again, so such a run yields to real prompts.
        for request in sorted(self.running, key=lambda each: (each.cache_kind == "off", each.unread)):
            if any(self._same_prompt(request, other) for other, _ in plan):
                continue
            count = min(request.unread, max(1, allowance // request.cache.rows))
            allowance -= count * request.cache.rows if request.unread > 1 else 0
            plan.append((request, request.next_feed(count)))
        return plan

    @staticmethod
    def _same_prompt(one: Request, other: Request) -> bool:
        """Whether both are still reading a prompt that need be read only once."""
        return not one.times and not other.times and one.cache_kind == other.cache_kind and one.prompt == other.prompt

    def _run(self, plan: list[tuple[Request, Feed]]) -> None:
        if not plan:
            return
        lengths = [request.cache.length for request, _ in plan]
        try:
            self.steps_run += 1
            logits = self.backend.forward([feed for _, feed in plan])
        except Exception as error:
            for (request, feed), length in zip(plan, lengths, strict=True):
                request.cache.trim(length)
                if len(plan) == 1:
                    request.error = error
                else:  # one at a time, so that only the request at fault fails
                    self._run([(request, feed)])
            return
        start = 0
        for request, (_, rows) in plan:
            if request.unread == 0:
                self._advance(request, logits[start : start + len(rows)])
            start += len(rows)

    def _advance(self, request: Request, logits: np.ndarray) -> None:
        twins = [each for each in self.running if each is not request and self._same_prompt(request, each)]
        for each in [*twins, request]:
            try:
                if each is not request:
                    each.cache = request.cache.fork(capacity=each.capacity)
                each.advance(logits)
            except Exception as error:
                each.error = error

    def _retire(self) -> None:
        for request in [each for each in self.running if not each.active]:
            self.running.remove(request)
            cache = request.cache
            del request.cache
            if not request.error and request.cache_kind == self.reusable_kind and request.sampling.num_beams == 1:
                self._keep(request, cache)

    def _keep(self, request: Request, cache: KVCache) -> None:
        next_turn = cache.length + NEXT_TURN_TOKENS + request.sampling.max_new_tokens
        roomier = next_turn * 3 // 2
        affordable = roomier * self.token_bytes[request.cache_kind] <= self.prefixes.budget
        if request.chat and cache.capacity < next_turn and affordable:
            cache = cache.fork(capacity=roomier)  # now, rather than while the visitor waits for a first token
        self.prefixes.keep(request.policy.sequences[0], len(request.prompt), cache)
