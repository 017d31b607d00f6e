import pytest

from gpt_decoder import Sampling


@pytest.mark.parametrize("beams", [1, 2])
def test_the_tokens_that_a_constraint_allows_are_recorded_only_on_request(engine, beams):
    sampling = Sampling(temperature=0, choices=list("abcdef"), num_beams=beams)
    assert len(engine.generate("Hi", sampling).steps[0].candidates) <= 9
    (run,) = engine.new_runs([("Hi", sampling)], allowed=16)
    assert {each.text for each in next(run.stream()).candidates if each.removed_by != "choices"} == set("abcdef")
