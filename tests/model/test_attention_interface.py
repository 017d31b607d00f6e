import pytest
import torch
from support import random_ids, tiny_model, tiny_reference
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask
from transformers.models.llama.modeling_llama import eager_attention_forward

from gpt_decoder import Engine, GPTDecoderForCausalLM, Sampling, generate_tokens

GREEDY = Sampling(temperature=0, max_new_tokens=6)
TOKENS = torch.tensor([random_ids(20)])
CALLS = []


def recording(module, query, key, value, attention_mask, **kwargs):
    CALLS.append((module, query, key, value, attention_mask, kwargs))
    return sdpa_attention_forward(module, query, key, value, attention_mask, **kwargs)


AttentionInterface.register("test_recording", recording)
AttentionInterface.register("test_boolean", recording)
AttentionMaskInterface.register("test_boolean", sdpa_mask)
AttentionInterface.register("test_llama", eager_attention_forward)
AttentionInterface.register("test_zeros", lambda module, query, *_, **__: (0 * query.transpose(1, 2), None))
AttentionInterface.register("test_not_transposed", lambda module, query, *_, **__: (query, None))


def test_it_gets_the_arguments_that_llama_passes(tmp_path):
    (theirs := tiny_reference("llama")).save_pretrained(tmp_path)
    theirs.set_attn_implementation("test_boolean")
    ours, calls = GPTDecoderForCausalLM.from_pretrained(tmp_path, attn_implementation="test_boolean"), []
    for model in (ours, theirs):
        model(TOKENS, attention_mask=torch.arange(20)[None] > 0, position_ids=torch.arange(20)[None], my_option=3)
        module, *tensors, kwargs = CALLS[-1]
        attributes = [getattr(module, name) for name in ("layer_idx", "num_key_value_groups", "scaling", "is_causal")]
        options = [kwargs[name] for name in ("dropout", "scaling", "my_option", "position_ids")]
        calls.append([[tensor[:, :, 1:] for tensor in tensors], attributes, options])  # Row 0 is padding.
    torch.testing.assert_close(*calls, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["test_recording", "test_boolean", "test_llama", "eager", "sdpa"])
def test_a_right_attention_changes_nothing_in_a_padded_batch_with_a_window(tokenizer, name):
    model, prompts = tiny_model(attention_windows=[0, 5]), [random_ids(3), random_ids(140, seed=1)]
    expected = [list(generate_tokens(model, prompt, GREEDY)) for prompt in prompts]
    model.set_attn_implementation(name)
    assert [done.token_ids for done in Engine(model, tokenizer).generate_many(prompts, GREEDY)] == expected


def test_an_attention_of_zeros_takes_effect_everywhere(model, tokenizer):
    before = list(generate_tokens(model, [5, 6, 7], GREEDY))
    model.set_attn_implementation("test_zeros")
    after = list(generate_tokens(model, [5, 6, 7], GREEDY))
    assert before != after == list(generate_tokens(model, [7], GREEDY))  # The past no longer matters.
    assert Engine(model, tokenizer).generate([5, 6, 7], GREEDY).token_ids == after
    with pytest.warns(UserWarning, match="test_zeros"):
        assert Engine(model, tokenizer, weights="int8").generate([5, 6, 7], GREEDY).token_ids == after


def test_a_wrong_shape_is_explained(model):
    model.set_attn_implementation("test_not_transposed")
    with pytest.raises(ValueError, match=r"must return \[batch, tokens, heads, head_dim\]"):
        model(TOKENS)


@pytest.mark.parametrize("name", ["nobody", "flash_attention_2", "flex_attention", "paged|eager"])
def test_a_name_that_cannot_work_is_refused(name):
    with pytest.raises(ValueError, match=name.replace("|", r"\|")):
        GPTDecoderForCausalLM.from_pretrained("french-tiny", attn_implementation=name)
