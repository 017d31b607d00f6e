import math

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from gpt_decoder import Sampling
from gpt_decoder.decoding import filters, metrics
from gpt_decoder.decoding.chain import apply_chain, build_chain
from gpt_decoder.decoding.policy import SamplingPolicy

HISTORY = [1, 2, 3, 1, 2, 4, 1, 2]
PROCESSORS = {  # in transformers' order
    "repetition_penalty": transformers.RepetitionPenaltyLogitsProcessor,
    "no_repeat_ngram_size": transformers.NoRepeatNGramLogitsProcessor,
    "temperature": transformers.TemperatureLogitsWarper,
    "top_k": transformers.TopKLogitsWarper,
    "top_p": transformers.TopPLogitsWarper,
    "min_p": transformers.MinPLogitsWarper,
}


def ours(logits, **settings):
    return apply_chain(list(build_chain(Sampling(**settings), len(HISTORY), ())), logits[None], [HISTORY])[-1][1][0]


def theirs(logits, **settings):
    scores = torch.tensor(logits)[None]
    for name, processor in PROCESSORS.items():
        if name in settings:
            scores = processor(settings[name])(torch.tensor([HISTORY]), scores)
    return scores[0].numpy()


@pytest.mark.parametrize("size", [7, 300, 50_000])
@pytest.mark.parametrize(
    "settings",
    [
        {"top_k": 1},
        {"top_k": 40},
        {"top_k": 1000},
        {"top_p": 0.3},
        {"top_p": 0.9},
        {"min_p": 0.05},
        {"repetition_penalty": 1.5},
        {"no_repeat_ngram_size": 1},
        {"no_repeat_ngram_size": 3},
        {"repetition_penalty": 1.2, "temperature": 0.7, "top_k": 50, "top_p": 0.8, "min_p": 0.1},
    ],
    ids=str,
)
def test_filters_keep_what_transformers_keeps(size, settings):
    for seed in range(5):
        logits = np.random.default_rng(seed).normal(0, 3, size).astype(np.float32)
        our_scores, their_scores = ours(logits, **settings), theirs(logits, **settings)
        assert np.array_equal(np.isfinite(our_scores), np.isfinite(their_scores))
        np.testing.assert_allclose(filters.softmax(our_scores), filters.softmax(their_scores), atol=1e-5)


@pytest.mark.parametrize(("p", "kept"), [(0.75, 2), (0, 1), (1, 4), (0.5, 1), (0.51, 2), (0.76, 3)])
def test_top_p_at_its_edges(p, kept):
    assert np.isfinite(ours(np.log(np.float32([1 / 2, 1 / 4, 1 / 8, 1 / 8])), top_p=p)).sum() == kept


@pytest.mark.parametrize("settings", [{}, {"temperature": 0.6}, {"top_k": 3}, {"top_p": 0.8}], ids=str)
def test_sampled_frequencies_match(settings):
    logits, draws = np.float32([2, 0.5, 1.5, -1, 0, 1]), 3000
    sampler = SamplingPolicy(HISTORY, Sampling(seed=1, max_new_tokens=draws, **settings), (), str)
    counts = np.bincount([sampler.advance(logits[None])[0].token_id for _ in range(draws)], minlength=6)
    expected = draws * filters.softmax(theirs(logits, **settings))
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()


@given(
    st.lists(st.floats(-1e4, 1e4, width=32), min_size=5, max_size=30),
    st.builds(
        Sampling,
        temperature=st.floats(0, 1e300),
        top_k=st.integers(0, 10**20),
        top_p=st.floats(0, 1),
        min_p=st.floats(0, 1),
        repetition_penalty=st.floats(1e-6, 1e6),
        no_repeat_ngram_size=st.integers(0, 12),
        min_new_tokens=st.integers(0, 1),
        seed=st.integers(0, 10**30),
    ),
)
def test_no_settings_leave_nothing_to_draw(logits, sampling):
    (step,) = SamplingPolicy(HISTORY, sampling, {0}, str).advance(np.float32([logits]))
    chosen = next(each for each in step.candidates if each.token_id == step.token_id)
    assert chosen.probability > 0 and chosen.removed_by is None
    assert step.logprob == pytest.approx(float(torch.tensor(logits).log_softmax(0)[step.token_id]), abs=1e-2)
    assert all(each.probability == 0 for each in step.candidates if each.removed_by)


def test_a_record_says_which_filter_removed_a_candidate():
    logits = np.log(np.float32([[0.4, 0.3, 0.15, 0.1, 0.05]]))
    (step,) = SamplingPolicy([0], Sampling(top_k=4, top_p=0.7), (), str).advance(logits)
    assert [each.removed_by for each in step.candidates] == [None, None, "top_p", "top_p", "top_k"]
    assert [each.probability for each in step.candidates] == pytest.approx([4 / 7, 3 / 7, 0, 0, 0])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, bad) for name in ("temperature", "top_k", "top_p", "min_p", "seed") for bad in (-1, math.nan, "1")),
        ("temperature", math.inf),
        ("top_p", 1.1),
        ("top_k", 1.5),
        ("num_beams", 0),
        ("max_new_tokens", 0),
        ("min_new_tokens", 300),
        ("repetition_penalty", 0),
        ("stop", [""]),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        Sampling(**{name: value})


def test_metrics_on_cases_worked_by_hand():
    assert metrics.perplexity([math.log(1 / 2), math.log(1 / 8)]) == pytest.approx(4)
    assert metrics.distinct([1, 2, 1, 2, 3], 1) == 3 / 5
    assert metrics.distinct([1, 2, 1, 2, 3], 2) == 3 / 4
    assert metrics.repetition([1, 2, 1, 2, 1, 2, 1]) == 2 / 4
    assert metrics.repetition([1, 2]) == 0
    divergence = metrics.kl_divergence(np.log([[0.5, 0.5]]), np.log([[0.25, 0.75]]))
    assert divergence == pytest.approx(0.5 * math.log(2) + 0.5 * math.log(2 / 3))
