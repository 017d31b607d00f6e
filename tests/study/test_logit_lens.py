import pytest
import torch
from drawings import Parsed
from support import require_download
from transformers import AutoModelForCausalLM

from gpt_decoder import Engine, study
from gpt_decoder.chat.catalog import GPT2, GRANITE


@torch.no_grad()
def assert_agrees(found, reference, token_ids):
    """The same lens, on transformers' own model."""
    output, stack = reference(torch.tensor([token_ids]), output_hidden_states=True), reference.base_model
    norm = next(getattr(stack, name) for name in ("norm", "ln_f", "final_layer_norm") if hasattr(stack, name))
    scaling = getattr(reference.config, "logits_scaling", 1)
    logits = [reference.get_output_embeddings()(norm(hidden)) / scaling for hidden in output.hidden_states[:-1]]
    probabilities, ids = torch.cat([*logits, output.logits]).softmax(-1).max(-1)
    assert found.predicted_ids == ids.tolist()
    torch.testing.assert_close(torch.tensor(found.probabilities), probabilities, atol=1e-3, rtol=0)


def test_it_agrees_with_transformers_on_every_family(pair, tokenizer, monkeypatch):
    monkeypatch.setattr("gpt_decoder.study.logit_lens.LOGITS_AT_ONCE", 2000)
    ours, reference = pair
    text = "Un été à la mer."
    assert_agrees(study.layers(Engine(ours, tokenizer), text), reference, tokenizer.encode(text))


@pytest.mark.slow
@pytest.mark.parametrize("name", [GPT2, GRANITE])
def test_it_agrees_with_transformers_on_a_real_model_on_the_kernels(name):
    require_download(name)
    engine, text = Engine.from_pretrained(name), "La capitale de la France est"
    found = study.layers(engine, text)
    assert_agrees(found, AutoModelForCausalLM.from_pretrained(name, dtype="float32"), engine.tokenizer.encode(text))


def test_a_hook_shows_from_its_layer_on(engine, model):
    before = study.layers(engine, "abcdefgh")
    model.model.layers[1].mlp.register_forward_hook(lambda module, inputs, output: 0 * output)
    after = study.layers(engine, "abcdefgh")
    assert after.predicted_ids[:2] == before.predicted_ids[:2] and after.predicted_ids[2] != before.predicted_ids[2]


def test_a_long_text_is_cut_and_says_so(engine):
    found = study.layers(engine, "a" * 500)
    assert len(found.tokens) == len(found.predictions[-1]) == 32 and "first 32 of 500" in Parsed(found).text
