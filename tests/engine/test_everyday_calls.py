"""score, sample, a Sampling for each prompt, and asyncio."""

import asyncio
import threading
from dataclasses import astuple, replace

import pytest
import torch
from support import byte_fallback_tokenizer, random_ids, wait_until, watch_batches

from gpt_decoder import Engine, Sampling

SEEDED = Sampling(seed=4, min_new_tokens=12, max_new_tokens=12)


@torch.no_grad()
def test_score_reads_the_prompt_once_and_equals_transformers(pair, tokenizer):
    engine, prompt = Engine(pair[0], tokenizer), random_ids(40)
    batches, continuations = watch_batches(engine), [" yes", [7], [0, *random_ids(180)]]
    results = engine.score(prompt, continuations)
    assert [done.token_ids for done in results] == [tokenizer.encode(" yes"), *continuations[1:]]
    assert sum(len(batch.token_ids) for batch in batches) == 40 + 3 + 0 + 180
    assert len(batches) <= 4
    for done in results:
        logprobs = pair[1](torch.tensor([prompt + done.token_ids])).logits[0, 39:-1].log_softmax(-1)
        assert done.logprobs == pytest.approx(logprobs[range(len(logprobs)), done.token_ids].tolist(), abs=2e-4)


def test_a_generated_text_scores_as_it_was_made(model, tokenizer):
    engine = Engine(model, tokenizer, weights="int8")
    done = engine.generate("Hi", SEEDED)
    assert engine.score("Hi", [done.token_ids])[0].logprobs == done.logprobs


def test_a_continuation_gets_no_space_of_its_own(model):
    results = Engine(model, byte_fallback_tokenizer()).score([3], ["\n", "😀"])
    assert [done.text for done in results] == ["\n", "😀"]


@pytest.mark.parametrize(
    ("continuations", "cause"), [("yes", "list"), ([""], "empty"), ([3], "empty"), (["a" * 256], "long")]
)
def test_bad_continuations(engine, continuations, cause):
    with pytest.raises(ValueError, match=cause):
        engine.score("Hi", continuations)


def test_sample_gives_different_texts_from_one_seed_and_one_reading(either_engine):
    batches = watch_batches(either_engine)
    results = either_engine.sample(random_ids(21), 4, SEEDED)
    assert sum(position < 21 for batch in batches for position in batch.positions) == 21
    assert [astuple(done.usage) for done in results] == [(21, 0, 12)] + [(21, 21, 12)] * 3
    texts = [done.token_ids for done in results]
    assert len(set(map(tuple, texts))) == 4
    assert texts == [done.token_ids for done in either_engine.sample(random_ids(21), 4, SEEDED)]


def test_a_sampling_for_each_prompt(engine, capsys):
    samplings = [SEEDED, Sampling(0, max_new_tokens=3)]
    results = engine.generate_many(["Hi", "Ho"], samplings, progress=True)
    assert [done.text for done in results] == [
        engine.generate(*job).text for job in zip(["Hi", "Ho"], samplings, strict=True)
    ]
    assert "2/2" in capsys.readouterr().err
    with pytest.raises(ValueError, match="3 prompts and 2 samplings"):
        engine.generate_many(["a", "b", "c"], samplings)


def test_tasks_share_a_batch_off_the_event_loop(engine):
    threads, forward = set(), engine.scheduler.forward
    samplings = [replace(SEEDED, seed=seed) for seed in range(40)]
    expected = [done.text for done in engine.generate_many(["Hi"] * 40, samplings)]
    engine.scheduler.forward = lambda batch: threads.add(threading.current_thread()) or forward(batch)

    async def streamed(sampling):
        return "".join([step.text async for step in engine.astream("Hi", sampling)])

    async def whole(sampling):
        return (await engine.agenerate("Hi", sampling)).text

    async def main():
        return await asyncio.gather(*((streamed, whole)[each.seed % 2](each) for each in samplings))

    assert asyncio.run(main()) == expected
    assert threads and threading.current_thread() not in threads


@pytest.mark.parametrize("streams", [False, True])
def test_cancelling_the_task_ends_the_run(engine, streams):
    inside, cancelled = threading.Event(), threading.Event()
    sampling = Sampling(
        min_new_tokens=200, logits_processors=[lambda _, scores: inside.set() or cancelled.wait() and scores]
    )

    async def main():
        task = asyncio.ensure_future(
            anext(engine.astream("Hi", sampling)) if streams else engine.agenerate("Hi", sampling)
        )
        await asyncio.to_thread(inside.wait)
        task.cancel()
        await asyncio.wait([task])
        assert engine.scheduler.active == 0

    try:
        asyncio.run(main())
    finally:
        cancelled.set()
    wait_until(lambda: not engine.scheduler.runs)
    assert engine.scheduler.steps_run == 1


def test_an_error_reaches_the_task(engine):
    with pytest.raises(ZeroDivisionError):
        asyncio.run(engine.agenerate("Hi", Sampling(logits_processors=[lambda *_: 1 / 0])))
