import asyncio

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
