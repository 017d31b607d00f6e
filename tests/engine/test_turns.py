from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from support import (
    random_ids,
    wait_until,
    watch_batches,
)

from gpt_decoder import Sampling

GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


def test_threads_share_a_batch_and_get_their_own_text(either_engine, monkeypatch):
    scheduler, batches = either_engine.scheduler, watch_batches(either_engine)
    forward = scheduler.forward

    def once_everybody_has_asked(batch):
        wait_until(lambda: batches or scheduler.active == len(jobs))
        return forward(batch)

    monkeypatch.setattr(scheduler, "forward", once_everybody_has_asked)
    jobs = [
        (random_ids(3 + seed, seed), replace(GREEDY, temperature=1, seed=seed, num_beams=1 + seed % 3))
        for seed in range(12)
    ]
    with ThreadPoolExecutor(12) as pool:
        together = list(pool.map(lambda job: either_engine.generate(*job).token_ids, jobs))
    assert max(len(batch.tables) for batch in batches) == sum(sampling.num_beams for _, sampling in jobs)
    assert len(batches) <= GREEDY.max_new_tokens + 2
    assert together == [either_engine.generate(*job).token_ids for job in jobs]


def test_a_processor_that_calls_its_own_engine_is_told(engine):
    with pytest.raises(RuntimeError, match="another engine"):
        engine.generate("Hi", Sampling(logits_processors=[lambda *_: engine.generate("Ho")]))
