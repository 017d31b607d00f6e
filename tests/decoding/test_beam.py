from dataclasses import replace

import pytest
from support import (
    random_ids,
    reference_ids,
    tiny_model,
)

from gpt_decoder import Engine, Sampling
from gpt_decoder.decoding.beam import BeamSearch

PROMPTS = [random_ids(count, seed=count) for count in (1, 5, 12)]
GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


@pytest.mark.parametrize("length_penalty", [0.0, 1.0, 2.0])
@pytest.mark.parametrize("early_stopping", [False, True])
def test_beams_that_end_early_match_transformers(tokenizer, length_penalty, early_stopping):
    model = tiny_model(vocab_size=12, eos_token_id=[0, 3], tie_word_embeddings=False)
    settings = {"num_beams": 3, "length_penalty": length_penalty, "early_stopping": early_stopping}
    prompts = [[first, 5] for first in range(4, 12)]
    results = Engine(model, tokenizer).generate_many(prompts, Sampling(max_new_tokens=10, **settings))
    assert [done.token_ids for done in results] == [
        reference_ids(model, prompt, max_new_tokens=10, **settings) for prompt in prompts
    ]
    assert "eos" in {done.finish_reason for done in results}


def test_beam_search_reorders_the_cache(model, tokenizer, monkeypatch):
    def run(cache):
        results = Engine(model, tokenizer, cache=cache).generate_many(PROMPTS[1:], replace(GREEDY, num_beams=3))
        return [value for done in results for value in done.token_ids + done.logprobs]

    uncached = pytest.approx(run("off"), abs=1e-4)
    assert run("float") == uncached
    monkeypatch.setattr(BeamSearch, "parents", property(lambda search: [0] * len(search.beams)))
    assert run("float") != uncached
