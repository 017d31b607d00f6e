"""transformers' own tools treat our model as they treat their Llama."""

import pytest
import torch
from peft import LoraConfig, get_peft_model
from support import random_ids, reference_ids, tiny_model, tiny_reference
from transformers import AutoModel, StaticCache, Trainer, TrainingArguments

from gpt_decoder import Engine, GPTDecoderForCausalLM, GPTDecoderModel

TOKENS = torch.tensor([random_ids(24, seed) for seed in (1, 2)])
PACKED = torch.tensor([[*range(9), *range(5), *range(10)], [*range(20), *range(4)]])
PADDING = torch.tensor([[1] * 24, [1] * 17 + [0] * 7])


@pytest.fixture
def llamas(tmp_path):
    """Ours, and transformers' own."""
    theirs = tiny_reference("llama")
    theirs.save_pretrained(tmp_path / "llama")
    return GPTDecoderForCausalLM.from_pretrained(tmp_path / "llama"), theirs


def loss_and_gradients(model, inputs, folder, **arguments):
    """One step of the real Trainer, before its optimiser."""
    trainer = Trainer(model, TrainingArguments(folder, use_cpu=True, report_to="none", **arguments))
    loss = trainer.compute_loss(model.train(), dict(inputs))
    loss.backward()
    return loss.detach(), {name: weight.grad for name, weight in model.named_parameters() if weight.requires_grad}


@pytest.mark.parametrize("case", ["plain", "padded", "packed", "label-smoothed", "label-smoothed LoRA", "checkpointed"])
def test_loss_and_gradients_equal_llamas(llamas, tmp_path, case):
    inputs = {"input_ids": TOKENS, "labels": TOKENS} | {
        "padded": {"attention_mask": PADDING, "labels": TOKENS.masked_fill(PADDING == 0, -100)},
        "packed": {"position_ids": PACKED, "labels": TOKENS.masked_fill(PACKED == 0, -100)},
    }.get(case, {})
    results, passes = [], []
    llamas[0].model.layers[0].mlp.register_forward_pre_hook(lambda *_: passes.append(1))
    for model in llamas:
        if case == "checkpointed":
            model.gradient_checkpointing_enable()
        if "LoRA" in case:
            torch.manual_seed(0)
            model = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj"]))
        results.append(loss_and_gradients(model, inputs, tmp_path, label_smoothing_factor=0.1 * ("smoothed" in case)))
    torch.testing.assert_close(*results, atol=1e-4, rtol=0)
    assert len(passes) == (2 if case == "checkpointed" else 1)


@pytest.mark.parametrize("use_cache", [False, True])
@torch.no_grad()
def test_a_packed_document_has_the_logits_that_it_has_alone(pair, use_cache):
    together = pair[0](TOKENS[:1, :14], position_ids=PACKED[:1, :14], use_cache=use_cache).logits
    torch.testing.assert_close(together[:, 9:], pair[1](TOKENS[:1, 9:14]).logits, atol=1e-4, rtol=0)


@torch.no_grad()
def test_auto_model_gives_the_bare_stack(pair, tmp_path):
    pair[0].save_pretrained(tmp_path / "whole")
    AutoModel.from_pretrained(tmp_path / "whole").save_pretrained(tmp_path / "bare")
    bare = AutoModel.from_pretrained(tmp_path / "bare")
    assert type(bare) is GPTDecoderModel
    expected = pair[1].base_model(TOKENS).last_hidden_state
    torch.testing.assert_close(bare(TOKENS).last_hidden_state, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("family", ["llama", "gpt2"])
@pytest.mark.parametrize("on_disk", ["model.layers.1", "model.embed_tokens"])
def test_a_device_map_may_offload_to_disk(tmp_path, family, on_disk):
    (reference := tiny_reference(family)).save_pretrained(tmp_path / "model")
    parts = ["embed_tokens", "layers.0", "layers.1", "norm", *["embed_positions"] * (family == "gpt2")]
    places = {f"model.{part}": "cpu" for part in parts} | {on_disk: "disk"}
    places["lm_head"] = places["model.embed_tokens"]
    model = GPTDecoderForCausalLM.from_pretrained(tmp_path / "model", device_map=places, offload_folder=tmp_path)
    assert next(model.get_submodule(on_disk).parameters()).is_meta
    torch.testing.assert_close(model(TOKENS).logits, reference(TOKENS).logits, atol=1e-4, rtol=0)
    prompt = random_ids(6)
    assert reference_ids(model, prompt, max_new_tokens=6) == reference_ids(reference, prompt, max_new_tokens=6)


@pytest.mark.parametrize("pair", ["llama", "gpt2", "gemma3"], indirect=True)
@torch.no_grad()
def test_a_static_cache(pair):
    ours, cache = pair[0], StaticCache(pair[0].config, max_cache_len=32)
    pieces = [ours(TOKENS[:, :end][:, start:], torch.ones(2, end), cache=cache) for start, end in ((0, 20), (20, 24))]
    torch.testing.assert_close(
        torch.cat([each.logits for each in pieces], 1), pair[1](TOKENS).logits, atol=1e-4, rtol=0
    )
    left_padded = {"input_ids": TOKENS, "attention_mask": PADDING.flip(1), "max_new_tokens": 6, "pad_token_id": 0}
    assert ours.generate(**left_padded, cache_implementation="static").equal(pair[1].generate(**left_padded))


@pytest.mark.parametrize("use", ["training", "default", "static cache"])
def test_it_compiles_as_one_graph(llamas, use):
    """The eager backend traces the graph as any other does, and needs no C compiler."""
    torch.compiler.reset()
    ours, theirs = llamas
    compiled = torch.compile(ours.train(use == "training"), fullgraph=True, backend="eager")
    with torch.set_grad_enabled(use == "training"):
        if use == "static cache":
            cache = StaticCache(ours.config, max_cache_len=32)
            ours(TOKENS[:, :-1], cache=cache)
            logits = compiled(TOKENS[:, -1:], cache=cache).logits
        else:
            logits = compiled(TOKENS, attention_mask=torch.ones_like(TOKENS), labels=TOKENS).logits
    torch.testing.assert_close(logits[:, -1], theirs(TOKENS).logits[:, -1], atol=1e-4, rtol=0)


def test_switching_an_adapter_off_drops_the_engines_cache(tokenizer):
    adapted = get_peft_model(tiny_model(), LoraConfig(target_modules="all-linear", init_lora_weights=False)).eval()
    engine, prompt = Engine(adapted, tokenizer), "Il était une fois " * 5
    engine.score(prompt, [" oui"])
    with adapted.disable_adapter():
        assert engine.score(prompt, [" oui"]) == Engine(adapted, tokenizer).score(prompt, [" oui"])
