"""The scheduler and the pool, on a backend that only remembers which token is in which slot."""

import sys
import zlib
from functools import cache
from itertools import count

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import byte_tokenizer

from gpt_decoder import Sampling
from gpt_decoder.backends.batch import BLOCK_TOKENS, Layout
from gpt_decoder.decoding.beam import BeamSearch
from gpt_decoder.decoding.policy import SamplingPolicy
from gpt_decoder.engine.allocator import Allocator
from gpt_decoder.engine.run import Run, running
from gpt_decoder.engine.scheduler import Scheduler
from gpt_decoder.text.stream import TextStream

TEXT = TextStream(byte_tokenizer(), [], ())


class FakeBackend:
    """A key is a checksum of everything that its token attends to, so any wrong block changes the logits."""

    def __init__(self, windows, size, long_text_from=None, keeps_cache=True):
        self.layout = Layout(windows, tuple((group, 0) for group in range(len(windows))), long_text_from)
        self.slots = np.zeros((size, BLOCK_TOKENS), np.int64)
        self.scheduler = Scheduler(self.forward, Allocator(self.layout, size, self.copy_block, keeps_cache))

    def copy_block(self, source, target):
        self.slots[target] = self.slots[source]

    def forward(self, batch):
        keys = []
        for key, position, sequence in zip(batch.token_ids, batch.positions, batch.sequences, strict=True):
            key += 1000 * self.layout.is_long(batch.text_lengths[sequence])
            for window, blocks in zip(self.layout.windows, batch.tables[sequence], strict=True):
                first = max(0, position + 1 - window) if window else 0
                assert min(blocks[first // BLOCK_TOKENS :]) >= 0
                key = zlib.crc32(self.slots[blocks].ravel()[first:position].tobytes(), key)
                self.slots[blocks[position // BLOCK_TOKENS], position % BLOCK_TOKENS] = key
            keys.append(key)
        return np.float32([np.random.default_rng(keys[token]).normal(0, 2, 40) for token in batch.wanted])

    def new_run(self, prompt, **settings):
        sampling = Sampling(**settings)
        policy = (SamplingPolicy if sampling.num_beams == 1 else BeamSearch)(prompt, sampling, {0}, str, None)
        return Run(self.scheduler, sampling, policy, {0}, TEXT)

    def alone(self, prompt, **settings):
        run = FakeBackend(self.layout.windows, 500, self.layout.long_text_from).new_run(prompt, **settings)
        return list(run.stream())

    def assert_nothing_is_held(self):
        self.scheduler.step()
        pool = self.scheduler.allocator.pool
        assert not self.scheduler.runs and not pool.references
        assert sorted([*pool.free, *pool.reusable]) == list(range(len(pool.free) + len(pool.reusable)))
        assert set(pool.by_hash.values()) == set(pool.hash_of) == set(pool.reusable)


class Oracle:
    """A drafter that is right for a few tokens, and then wrong."""

    def __init__(self, backend, runs):
        self.text_of = cache(lambda run: [step.token_id for step in backend.alone(**runs[run][0])])

    def propose(self, run, most, others):
        return (self.text_of(run)[len(run.steps) :][: len(run.steps) % 5] + [39, 39])[:most]


JOBS = st.fixed_dictionaries(
    {
        "prompt": st.builds(
            lambda shared, own: [1 + index % 7 for index in range(shared)] + own,
            st.sampled_from([0, 15, 31, 32, 50, 150]),
            st.lists(st.integers(1, 2), min_size=1, max_size=3),
        ),
        "num_beams": st.sampled_from([1, 1, 2, 4]),
        "max_new_tokens": st.integers(1, 36),
        "seed": st.integers(0, 9),
    }
)
# Steps before it arrives; how much is read at first; the step at which it is cancelled.
FATES = st.tuples(st.integers(0, 6), st.sampled_from([1, 100]), st.none() | st.integers(0, 40))


@settings(max_examples=80)
@given(
    visits=st.lists(st.tuples(JOBS, FATES), min_size=3, max_size=9),
    windows=st.sampled_from([(0,), (0,), (5,), (0, 20, 20)]),
    long_text_from=st.sampled_from([None, 40]),
    spare=st.integers(0, 6),
    drafts=st.booleans(),
    keeps_cache=st.sampled_from([True] * 5 + [False]),
)
def test_every_text_equals_its_run_alone_in_a_pool_too_small_for_all(
    visits, windows, long_text_from, spare, drafts, keeps_cache
):
    most_blocks = FakeBackend(windows, 1, keeps_cache=keeps_cache).scheduler.allocator.most_blocks
    size = max(
        most_blocks(len(job["prompt"]), len(job["prompt"]) + job["max_new_tokens"] - 1, job["num_beams"])
        for job, _ in visits
    )
    backend, runs = FakeBackend(windows, size + spare, long_text_from, keeps_cache), {}
    backend.scheduler.drafter = Oracle(backend, runs) if drafts else None
    for job, (delay, wanted, cancelled_at) in visits:
        for _ in range(delay):
            backend.scheduler.step()
        runs[run := backend.new_run(**job)] = job, cancelled_at
        run.start(wanted)
    for step in range(40):
        for run, (_, cancelled_at) in runs.items():
            if cancelled_at == step:
                run.cancel()
        backend.scheduler.step()
    for run, (job, _) in reversed(runs.items()):
        run.wait()
        alone = backend.alone(**job)
        assert list(run.steps) == (alone[: len(run.steps)] if run.cancelled else alone)
    backend.assert_nothing_is_held()


def test_blocks_are_taken_as_tokens_are_made():
    backend = FakeBackend((0,), 300)
    runs = [backend.new_run([1, number], min_new_tokens=99, max_new_tokens=4000) for number in range(1, 31)]
    with running(runs):
        runs[0].wait(20)
        assert {len(run.steps) for run in runs} == {20}
        assert len(backend.scheduler.allocator.pool.references) == 30 * 2


def test_a_window_gives_back_what_it_cannot_see():
    backend = FakeBackend((0, 20), 300)
    run = backend.new_run([1] * 160, min_new_tokens=99)
    with running([run]):
        run.wait(1)
        assert len(backend.scheduler.allocator.pool.references) == 10 + 2


@pytest.mark.parametrize("beams", [1, 2])
def test_ctrl_c_anywhere_in_one_call_leaves_another_whole(beams):
    """Python delivers a signal as a function starts or a C call returns. Every third such place is tried."""
    held = {"prompt": [1, 2] * 7, "seed": 1, "min_new_tokens": 6, "max_new_tokens": 6, "num_beams": beams}
    expected = FakeBackend((0,), 9).alone(**held)
    for place in count(0, 3):
        backend, places = FakeBackend((0,), 9), count()
        run, other = backend.new_run(**held), backend.new_run([1, 2] * 8, max_new_tokens=2, seed=0)
        run.start()
        backend.scheduler.step()

        def interrupt(frame, event, _):
            ours = "gpt_decoder" in frame.f_code.co_filename and frame.f_code.co_name != "<genexpr>"
            if ours and event in ("call", "c_return") and next(places) == place:  # noqa: B023
                raise KeyboardInterrupt

        try:
            sys.setprofile(interrupt)
            other.start()
            other.wait()
            break
        except KeyboardInterrupt:
            other.cancel()
        finally:
            sys.setprofile(None)
        run.wait()
        assert list(run.steps) == expected, place
        backend.assert_nothing_is_held()
    assert place > 300
