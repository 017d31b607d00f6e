import numpy as np
import pytest
import torch
import transformers

from gpt_decoder import Sampling
from gpt_decoder.decoding import filters
from gpt_decoder.decoding.chain import apply_chain, build_chain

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


@pytest.mark.parametrize("count", [0, 1, 3, 8, 40, 300])
@pytest.mark.parametrize("finite", [0, 1, 2, 7, 2000])
def test_best_tokens_are_those_of_a_stable_sort(count, finite):
    random = np.random.default_rng(finite)
    for size in (5, 2000):
        scores = random.integers(0, 300, size).astype(np.float32)  # many tie
        scores[random.permutation(size)[finite:]] = -np.inf
        assert filters.best_tokens(scores, count).tolist() == np.argsort(-scores, kind="stable")[:count].tolist()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_one_bad_logit_is_noticed_anywhere(bad):
    for place in (0, 700, 1999):
        logits = np.ones((2, 1000), np.float32)
        logits.flat[place] = bad
        with pytest.raises(ValueError, match="not finite"):
            filters.check_finite(logits)
