from dataclasses import replace

from support import (
    random_ids,
    tiny_model,
    watch_batches,
)

from gpt_decoder import Engine, Sampling
from gpt_decoder.engine.allocator import PREFILL_TOKENS_PER_STEP
from gpt_decoder.engine.run import running

GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


def test_a_long_prompt_does_not_freeze_a_running_stream(tokenizer):
    engine = Engine(tiny_model(max_position_embeddings=1024), tokenizer)
    short = engine.new_run("Hi", GREEDY)
    with running([short]):
        engine.generate(random_ids(5 * PREFILL_TOKENS_PER_STEP), Sampling(max_new_tokens=1))
    assert len(short.steps) >= 5


def test_wide_beams_do_not_hold_up_a_single_row(engine):
    beams = [engine.new_run("Hi", replace(GREEDY, num_beams=16)) for _ in range(5)]
    with running(beams):
        engine.generate("Bye", Sampling(max_new_tokens=2))
        assert [len(request.times) for request in beams] == [2, 2, 0, 0, 0]
        beams[-1].wait()
    assert all(request.finished for request in beams)


def test_a_shared_start_is_read_once(either_engine):
    start, batches = random_ids(160), watch_batches(either_engine)
    prompts = [start + random_ids(8, seed) for seed in range(1, 11)]
    results = either_engine.generate_many(prompts, Sampling(temperature=0, max_new_tokens=1))
    assert sum(len(batch.token_ids) for batch in batches) == 160 + 10 * 8
    assert sorted(done.usage.cached_tokens for done in results) == [0] + [160] * 9
