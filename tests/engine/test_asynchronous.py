import asyncio
import threading
from dataclasses import replace

import pytest
from support import wait_until

from gpt_decoder import Sampling
from gpt_decoder.engine.run import Run


def test_a_task_is_woken_when_another_caller_ends_its_run_just_as_it_starts_to_wait(engine, monkeypatch):
    sampling, has = Sampling(temperature=0, max_new_tokens=3), Run.has
    expected = engine.generate("Hi", sampling)

    def finished_just_after_the_check(run, count):
        monkeypatch.setattr(Run, "has", has)
        answer = has(run, count)
        run.wait()
        return answer

    monkeypatch.setattr(Run, "has", finished_just_after_the_check)
    assert asyncio.run(asyncio.wait_for(engine.agenerate("Hi", sampling), 30)) == expected


SEEDED = Sampling(seed=4, min_new_tokens=12, max_new_tokens=12)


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
