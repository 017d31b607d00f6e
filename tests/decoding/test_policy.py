import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gpt_decoder import Sampling
from gpt_decoder.decoding.policy import SamplingPolicy

HISTORY = [1, 2, 3, 1, 2, 4, 1, 2]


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
