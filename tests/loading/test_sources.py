import pytest
import torch
from support import (
    tiny_model,
)

from gpt_decoder import Engine, Sampling

GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


@pytest.mark.parametrize("weights", [None, "float32", "int8"])
def test_the_callers_model_is_left_as_it_was(tokenizer, weights):
    model = tiny_model(dropout=0.5).bfloat16().train()
    engine = Engine(model, tokenizer, weights=weights)
    assert engine.generate("Hi", GREEDY) == engine.generate("Hi", GREEDY)
    assert model.dtype == torch.bfloat16 and all(module.training for module in model.modules())
    assert engine.backend.weights == (weights or "bfloat16")
