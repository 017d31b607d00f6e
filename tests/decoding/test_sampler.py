import numpy as np
import pytest
import torch
import transformers

from gpt_decoder import Sampling
from gpt_decoder.decoding import filters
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


def theirs(logits, **settings):
    scores = torch.tensor(logits)[None]
    for name, processor in PROCESSORS.items():
        if name in settings:
            scores = processor(settings[name])(torch.tensor([HISTORY]), scores)
    return scores[0].numpy()


@pytest.mark.parametrize("settings", [{}, {"temperature": 0.6}, {"top_k": 3}, {"top_p": 0.8}], ids=str)
def test_sampled_frequencies_match(settings):
    logits, draws = np.float32([2, 0.5, 1.5, -1, 0, 1]), 3000
    sampler = SamplingPolicy(HISTORY, Sampling(seed=1, max_new_tokens=draws, **settings), (), str)
    counts = np.bincount([sampler.advance(logits[None])[0].token_id for _ in range(draws)], minlength=6)
    expected = draws * filters.softmax(theirs(logits, **settings))
    assert (np.abs(counts - expected) <= 4 * np.sqrt(expected)).all()
