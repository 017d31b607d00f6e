from concurrent.futures import ThreadPoolExecutor

from support import (
    random_ids,
    watch_batches,
)

from gpt_decoder import Sampling
from gpt_decoder.engine.request import READ_AHEAD

GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


def test_closing_a_stream_ends_its_run(engine):
    stream = engine.stream("Hi", Sampling(min_new_tokens=200))
    next(stream)
    stream.close()
    assert not engine.scheduler.runs and not engine.scheduler.allocator.pool.references
    engine.generate("Bye", GREEDY)
    assert engine.scheduler.steps_run == 1 + 16


def test_a_stream_that_is_not_read_pauses(engine):
    held = [engine.stream(random_ids(3, seed), Sampling(min_new_tokens=200, seed=seed)) for seed in range(70)]
    firsts = [next(stream) for stream in held]
    engine.generate("Hi", GREEDY)
    assert {len(run.steps) for run in engine.scheduler.runs} == {1 + READ_AHEAD}
    batches = watch_batches(engine)
    engine.generate("Bye", GREEDY)
    assert {len(batch.tables) for batch in batches} == {1}
    alone = engine.generate(random_ids(3, 0), Sampling(min_new_tokens=200, seed=0))
    assert [step.token_id for step in (firsts[0], *held[0])] == alone.token_ids


def test_a_run_that_is_cancelled_during_another_threads_step_frees_its_blocks(engine):
    stream = engine.stream(random_ids(40), Sampling(min_new_tokens=200))
    next(stream)

    def close_from_elsewhere(input_ids, scores):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(stream.close).result()
        return scores

    engine.generate("Hi", Sampling(max_new_tokens=1, logits_processors=[close_from_elsewhere]))
    assert not engine.scheduler.runs and not engine.scheduler.allocator.pool.references
