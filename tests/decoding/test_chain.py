import pytest
import torch
import transformers
from support import (
    random_ids,
    reference_ids,
)

from gpt_decoder import Sampling

PROMPTS = [random_ids(count, seed=count) for count in (1, 5, 12)]
GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


def only_even(input_ids, scores):
    scores[:, 1::2] = -torch.inf
    return scores


@pytest.mark.parametrize("beams", [1, 3])
def test_logits_processors_run_as_in_transformers(engine, model, beams):
    def processors():
        after_each = transformers.PrefixConstrainedLogitsProcessor(lambda _, ids: list(range(ids[-1] % 50, 200)), beams)
        return [after_each, only_even, transformers.SequenceBiasLogitsProcessor([[[100], 2.0]])]

    settings = {"num_beams": beams, "repetition_penalty": 1.2, "max_new_tokens": 10}
    done = engine.generate(PROMPTS[1], Sampling(temperature=0, logits_processors=processors(), **settings))
    assert done.token_ids == reference_ids(model, PROMPTS[1], logits_processor=processors(), **settings)
    removers = {each.removed_by for step in done.steps for each in step.candidates}
    assert {"only_even", "PrefixConstrainedLogitsProcessor"} <= removers


@pytest.mark.parametrize(
    ("processor", "cause"),
    [(lambda _, scores: None, "shape"), (lambda _, scores: scores - torch.inf, "no token"), (lambda *_: 1 / 0, "zero")],
)
def test_a_bad_processor_fails_its_own_run_only(engine, processor, cause):
    expected, stream = engine.generate("Hi", GREEDY).token_ids, engine.stream("Hi", GREEDY)
    first = next(stream)
    with pytest.raises((ValueError, ZeroDivisionError), match=cause):
        engine.generate("Hi", Sampling(logits_processors=[processor]))
    assert [step.token_id for step in (first, *stream)] == expected
