import copy

import pytest
import torch
from support import random_ids, reference_ids, tiny_model

from gpt_decoder import Engine, Sampling, generate_tokens

PROMPT, GREEDY = random_ids(9), Sampling(temperature=0, max_new_tokens=6)


def assert_every_loop_equals_the_uncached_model(model, tokenizer):
    expected = reference_ids(model, PROMPT, max_new_tokens=6, use_cache=False)
    assert reference_ids(model, PROMPT, max_new_tokens=6) == expected
    assert list(generate_tokens(model, PROMPT, GREEDY)) == expected
    assert Engine(model, tokenizer).generate(PROMPT, GREEDY).token_ids == expected


@pytest.mark.parametrize("index", [0, 2])
def test_any_block_can_be_removed(tokenizer, index):
    model = tiny_model(num_hidden_layers=3)
    del model.model.layers[index]
    assert_every_loop_equals_the_uncached_model(model, tokenizer)


def test_a_repeated_block_is_refused_until_it_has_its_own_place_in_the_cache(model, tokenizer):
    layers = model.model.layers
    layers.insert(1, copy.deepcopy(layers[0]))
    with pytest.raises(ValueError, match="layers.0 and layers.1 both have"):
        Engine(model, tokenizer).generate(PROMPT, GREEDY)
    for index, block in enumerate(layers):
        block.self_attn.layer_idx = index
    model.config.num_hidden_layers = 3
    assert_every_loop_equals_the_uncached_model(model, tokenizer)


def test_a_setting_that_comes_too_late_is_named(model):
    model.config.hidden_act = "relu"
    with pytest.warns(UserWarning, match="config.hidden_act changed"):
        model(torch.tensor([PROMPT]))


@pytest.mark.parametrize("mask", [torch.ones(9, 9).tril(), torch.ones(9, 9).tril().long(), -0.1 * torch.eye(9)])
def test_a_mask_that_could_be_misread_is_refused(model, mask):
    with pytest.raises(ValueError, match="must be boolean"):
        model(torch.tensor([PROMPT]), attention_mask=mask[None, None])
