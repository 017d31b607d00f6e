import pytest

from gpt_decoder import Engine
from gpt_decoder.backends.batch import Batch


@pytest.mark.parametrize(
    ("tokens", "start", "blocks"),
    [([1] * 17, 0, [0]), ([1], 256, [0] * 17), ([259], 0, [0]), ([-1], 0, [0]), ([], 0, [0]), ([1], 16, [-1, 0])],
)
def test_indices_are_checked_before_a_kernel_runs(model, tokenizer, tokens, start, blocks):
    batch = Batch()
    batch.add(tokens, start, [blocks], start + len(tokens), wanted=0)
    with pytest.raises(ValueError):
        Engine(model, tokenizer, weights="int8").scheduler.forward(batch)
