import numpy as np
import pytest
from support import logits_of, random_ids

from gpt_decoder import Engine
from gpt_decoder.backends.batch import Batch
from gpt_decoder.kernels import stack, team
from gpt_decoder.kernels.step import CALLERS_LAST_TASKS


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_neither_threads_nor_batching_change_a_bit(model, tokenizer, threads):
    engine, prompts = Engine(model, tokenizer, weights="int8"), [random_ids(count, count) for count in (1, 2, 7, 33)]
    alone, batch = [logits_of(engine, prompt)[-1] for prompt in prompts], Batch()
    for index, prompt in enumerate(prompts):
        batch.add(prompt, 0, [[index + 8, index, index + 4]], len(prompt), wanted=1)
    engine.backend.decoder.threads = threads
    assert np.array_equal(engine.scheduler.forward(batch), alone)


@pytest.mark.parametrize(("order", "left"), [((0, 1), 0), ((1, 0), CALLERS_LAST_TASKS)])
def test_the_caller_ends_the_step_whether_its_helper_is_late_or_early(model, tokenizer, monkeypatch, order, left):
    engine, prompt, finished = Engine(model, tokenizer, weights="int8"), random_ids(3, 3), []
    engine.backend.decoder.threads = 2
    expected = logits_of(engine, prompt)

    def one_after_the_other(work, threads):
        counters = np.zeros(2 * team.FINISHED, np.int64)
        for thread in order:
            assert work(counters, thread)
            finished.append(counters[team.FINISHED])

    monkeypatch.setattr(stack, "run_together", one_after_the_other)
    assert np.array_equal(logits_of(engine, prompt), expected) and finished[1] - finished[0] == left


def test_the_thread_count_follows_the_quota(monkeypatch):
    monkeypatch.delenv("GPT_DECODER_THREADS", raising=False)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # loky treats this as it does a container's quota
    assert team.thread_count() == 1
    monkeypatch.setenv("GPT_DECODER_THREADS", "3")
    assert team.thread_count() == 3
