import gc
import weakref

import pytest
import torch
from support import tiny_model

from gpt_decoder import Engine


@pytest.mark.parametrize("name", ["self_attn.q_proj.weight", "self_attn.q_proj.bias", "input_layernorm.weight"])
@torch.no_grad()
def test_damaged_weights_are_refused(tokenizer, name):
    model = tiny_model(qkv_bias=True)
    model.model.layers[0].get_parameter(name).view(-1)[3] = float("nan")
    with pytest.raises(ValueError, match="damaged"):
        Engine(model, tokenizer, weights="int8")


def test_the_float_weights_are_let_go(tokenizer):
    model = tiny_model()
    engine, weight = Engine(model, tokenizer, weights="int8"), weakref.ref(model.lm_head.weight)
    del model
    gc.collect()
    assert weight() is None and engine.path == "int8 kernels"
