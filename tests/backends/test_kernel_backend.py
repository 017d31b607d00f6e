import numpy as np
import pytest
from support import logits_of, random_ids

from gpt_decoder import Engine
from gpt_decoder.backends.batch import Batch
from gpt_decoder.decoding.candidates import summarise


@pytest.mark.parametrize(
    ("tokens", "start", "blocks"),
    [([1] * 17, 0, [0]), ([1], 256, [0] * 17), ([259], 0, [0]), ([-1], 0, [0]), ([], 0, [0]), ([1], 16, [-1, 0])],
)
def test_indices_are_checked_before_a_kernel_runs(model, tokenizer, tokens, start, blocks):
    batch = Batch()
    batch.add(tokens, start, [blocks], start + len(tokens), wanted=0)
    with pytest.raises(ValueError):
        Engine(model, tokenizer, weights="int8").scheduler.forward(batch)


@pytest.mark.parametrize("size", [1, 5, 64, 259, 5000])
@pytest.mark.parametrize("count", [0, 1, 8, 100])
def test_the_compiled_summary_is_the_plain_one(model, tokenizer, size, count):
    backend, random = Engine(model, tokenizer, weights="int8").backend, np.random.default_rng(size)
    spread, tied, rising = random.normal(0, 30, size), random.integers(0, 9, size), np.arange(size) / 100
    for logits in np.float32([spread, tied, rising]):
        (total, best), (expected_total, expected_best) = backend.summarise(logits, count), summarise(logits, count)
        assert best == expected_best
        assert total == pytest.approx(expected_total, abs=1e-5)


def test_the_summary_counts_a_long_tail_of_tiny_probabilities(model, tokenizer):
    logits = np.float32([0] + [-17] * 100_000)
    total, _ = Engine(model, tokenizer, weights="int8").backend.summarise(logits, 1)
    assert total == pytest.approx(np.log1p(100_000 * np.exp(-17)), abs=3e-6)


def test_a_part_of_a_prompt_with_no_wanted_logits_fills_the_same_cache(model, tokenizer):
    engine, text, batch = Engine(model, tokenizer, weights="int8"), random_ids(20), Batch()
    batch.add(text[:19], 0, [[0, 1]], 20, wanted=0)
    assert len(engine.scheduler.forward(batch)) == 0
    batch = Batch()
    batch.add(text[19:], 19, [[0, 1]], 20, wanted=1)
    assert np.array_equal(engine.scheduler.forward(batch), logits_of(engine, text)[-1:])
