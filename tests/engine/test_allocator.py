import pytest
from support import (
    random_ids,
)

from gpt_decoder import Engine, Sampling

GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


@pytest.mark.parametrize("weights", ["float32", "int8"])
@pytest.mark.parametrize("cache", ["float", "int8"])
def test_a_reused_prefix_never_changes_the_answer(chat_folder, weights, cache):
    def chat(*texts):
        return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]

    warm = Engine.from_pretrained(chat_folder, weights, cache)
    warm.generate(chat("Hello there"), GREEDY)
    stopped = warm.stream(chat("Hello there", "Yes?", "A story"), GREEDY)
    next(stopped)
    stopped.close()
    for prompt in (
        chat("Hello there", "Yes?", "A story", "Once", "Go on"),  # continued after a stop
        chat("Hello there", "Yes?", "A story", "Once", "Go on"),  # retried
        chat("Hello there", "Yes?", "A poem"),  # edited
        chat("Hello there"),  # undone
    ):
        done = warm.generate(prompt, GREEDY)
        cold = warm.with_cache(cache).generate(prompt, GREEDY)
        assert done.usage.cached_tokens >= 16
        assert done.token_ids == cold.token_ids
        assert done.logprobs == pytest.approx(cold.logprobs, abs=1e-4 if cache == "float" else 0.02)


def test_caches_stay_within_the_budget(model, tokenizer):
    engine = Engine(model, tokenizer, cache_budget=100_000)  # a token takes 512 bytes
    with pytest.raises(ValueError, match="memory budget"):
        engine.generate("Hi", Sampling(max_new_tokens=200))
    results = engine.generate_many([random_ids(20, seed) for seed in range(12)], GREEDY)
    assert [len(done.token_ids) for done in results] == [16] * 12
    assert engine.scheduler.steps_run >= 2 * 16  # they cannot all fit at once
    assert 0 < sum(tensor.nbytes for tensor in engine.storage.tensors) <= 100_000


def test_capacity_is_the_longest_text_that_is_accepted(model, tokenizer):
    engine = Engine(model, tokenizer, cache_budget=100_000)
    for beams in (1, 3):
        room = engine.capacity(20, beams) - 20
        engine.new_run(random_ids(20), Sampling(max_new_tokens=room, num_beams=beams))
        with pytest.raises(ValueError, match="memory budget"):
            engine.new_run(random_ids(20), Sampling(max_new_tokens=room + 1, num_beams=beams))
    assert Engine(model, tokenizer).capacity() == model.config.max_position_embeddings
