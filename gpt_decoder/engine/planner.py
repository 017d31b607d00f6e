"""Deciding what goes into the next batch. Planner.plan lists the features, and each of them is one method."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..backends.batch import BLOCK_TOKENS, blocks_for
from .allocator import PREFILL_TOKENS_PER_STEP, Allocator, OverBudget
from .drafts import Drafter
from .request import Request, RequestState

MAX_SEQUENCES = 64  # A batch holds at most this many sequences. Each beam counts as one.


@dataclass
class Work:
    """One request's part of a step."""

    request: Request
    counts: list[int]  # For each of its sequences, the number of tokens that go into the batch.
    chooses: bool  # True if the sequences reach their ends, so that the next token can be chosen.
    lookahead: list[int] = field(default_factory=list)  # Tokens that may come next. The same pass gives their logits.
    is_draft: bool = False  # True if the lookahead is only a guess.
    followers: list[Request] = field(default_factory=list)  # Requests with the same prompt, which share its logits.
    outcomes: dict[Request, RequestState] = field(default_factory=dict)


class Planner:
    """It plans one step, and is then thrown away."""

    def __init__(self, queue: Sequence[Request], allocator: Allocator, drafter: Drafter | None) -> None:
        self.queue, self.allocator, self.drafter = queue, allocator, drafter
        self.prefill_budget = PREFILL_TOKENS_PER_STEP
        self.blocks_in_prefill: set[bytes] = set()
        self.ended: list[Request] = []  # The ended requests that admission found in the queue.

    def plan(self) -> list[Work]:
        requests = list(self.admit())
        for request in requests:
            self.allocator.reuse_cached_prefix(request)
        works = self.share_equal_prompts(requests)
        for work in works.values():
            self.look_ahead(work, works.values())
        return self.reserve_blocks(requests, works)

    def admit(self) -> Iterator[Request]:
        """Admission: first come, first served. Beam searches get at most half the batch, so others can pass them."""
        sequences = beam_sequences = 0
        beams_are_waiting = memory_is_full = False
        for request in self.queue:
            width = request.sampling.num_beams
            if not request.active:
                self.ended.append(request)
            if not request.active or request.paused:
                continue
            if width > 1:
                beams_are_full = beam_sequences > 0 and beam_sequences + width > MAX_SEQUENCES // 2
                beams_are_waiting = beams_are_waiting or beams_are_full
                if beams_are_waiting:
                    continue
            if sequences + width > MAX_SEQUENCES:
                return
            if request not in self.allocator.tables:
                memory_is_full = memory_is_full or not self.allocator.admit(request)
                if memory_is_full:
                    continue
            sequences += width
            beam_sequences += width if width > 1 else 0
            yield request

    def share_equal_prompts(self, requests: list[Request]) -> dict[Request, Work]:
        """Give each request its work, shortest first. Of those with the same prompt, only one leader prefills it."""
        works: dict[Request, Work] = {}
        leaders: dict[tuple[int, ...], Work] = {}
        for request in sorted(requests, key=self.allocator.uncached):
            prompt = (request.cache_scope, *request.prompt) if request.in_prefill else ()
            if prompt in leaders:
                leaders[prompt].followers.append(request)
            elif work := self.decode(request) or self.prefill_chunk(request):
                works[request] = work
                if prompt and work.chooses:
                    leaders[prompt] = work
        return works

    def decode(self, request: Request) -> Work | None:
        """Decoding: one new token for each sequence. A model with no causal mask needs its whole text each time."""
        uncached = self.allocator.uncached(request)
        if uncached == 1 or not self.allocator.layout.is_causal:
            return Work(request, [uncached] * len(request.sequences), chooses=True)
        return None

    def prefill_chunk(self, request: Request) -> Work | None:
        """Chunked prefill: a step takes only part of a long prompt, so that other requests keep getting tokens."""
        counts, has_beams = [], len(request.sequences) > 1
        for table, tokens in zip(self.allocator.tables[request], request.sequences, strict=True):
            count = len(tokens) - table.length
            fills_a_block = self.allocator.keeps_cache and count > BLOCK_TOKENS and table.length % BLOCK_TOKENS == 0
            if self.prefill_budget <= 0 or (fills_a_block and not self.claim(table.hash_after(table.hashes, tokens))):
                count = 0
            elif has_beams:  # Beams choose together, so each keeps its last token until all of them have caught up.
                count -= 1
            counts.append(min(count, blocks_for(max(0, self.prefill_budget)) * BLOCK_TOKENS))
            self.prefill_budget -= counts[-1]
        reaches_end = not has_beams and counts[0] == self.allocator.uncached(request)
        return Work(request, counts, chooses=reaches_end) if any(counts) else None

    def claim(self, block_hash: bytes) -> bool:
        """Return False if another sequence computes this block in this step. The caller waits, and then shares it."""
        is_new = block_hash not in self.blocks_in_prefill
        self.blocks_in_prefill.add(block_hash)
        return is_new

    def look_ahead(self, work: Work, batch: Iterable[Work]) -> None:
        """Add tokens after the next one: those that the policy forces, or else a draft (speculative decoding)."""
        request, forced = work.request, work.request.state.policy.forced_tokens
        drafter = self.drafter if request.may_draft and not forced else None
        if not (forced or drafter) or work.counts != [1] or request.in_prefill or request.sampling.num_beams > 1:
            return
        remaining = request.sampling.max_new_tokens - len(request.steps)
        most = self.allocator.limit_lookahead(request, remaining - 1)
        if most < 1:
            return
        batch_tokens = sum(sum(each.counts) for each in batch)
        if drafter:
            tokens, work.is_draft = drafter.propose(request, most, batch_tokens - 1), True
        else:
            tokens = list(forced[: max(0, min(most, PREFILL_TOKENS_PER_STEP - batch_tokens))])
        if tokens and self.allocator.has_room(request, 1 + len(tokens)):
            work.lookahead, work.counts = tokens, [1 + len(tokens)]

    def reserve_blocks(self, requests: list[Request], works: dict[Request, Work]) -> list[Work]:
        """Preemption: the oldest requests get their blocks first, and may take them from the youngest."""
        allocator = self.allocator
        plan = [
            works[each] for each in requests if each in works and allocator.extend(each, works[each].counts, self.queue)
        ]
        if requests and not plan and not allocator.release_all_but(requests[0]):
            requests[0].error = OverBudget("This request has outgrown the cache's memory budget. Raise cache_budget.")
        return plan
