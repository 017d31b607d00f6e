import json
from pathlib import Path

import pytest
import torch
from support import FAMILIES, YARN, logits_of, random_ids, tiny_reference
from transformers import AutoModelForCausalLM

from gpt_decoder import Engine, GPTDecoderForCausalLM
from gpt_decoder.study.attention_map import attention

FORMATS = Path(__file__).parents[1] / "formats"


def saved(folder, family="llama", **changes):
    tiny_reference(family).save_pretrained(folder)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return folder


def test_a_converted_model_saves_in_our_format(pair, tmp_path):
    pair[0].save_pretrained(tmp_path)
    config, again = json.loads((tmp_path / "config.json").read_text()), AutoModelForCausalLM.from_pretrained(tmp_path)
    first_release_reads_it = pair[1].config.model_type in ("gpt2", "llama", "qwen2")  # our Qwen3 has YaRN
    assert (config["model_type"], config["format_version"]) == ("gpt_decoder", 1 if first_release_reads_it else 2)
    assert isinstance(again, GPTDecoderForCausalLM)
    torch.testing.assert_close(again.state_dict(), pair[0].state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("folder", sorted(FORMATS.glob("version-?")), ids=lambda folder: folder.name)
def test_every_released_format_still_opens(folder):
    """These folders were written by the release that they are named for, and are never regenerated."""
    expected = json.loads((folder / "expected.json").read_text())
    logits = GPTDecoderForCausalLM.from_pretrained(folder)(torch.tensor([expected["input_ids"]])).logits
    assert logits[0, -1].tolist() == pytest.approx(expected["last_logits"], abs=1e-4)


@pytest.mark.parametrize(
    ("family", "changes", "name"),
    [
        ("llama", {"model_type": "mixtral"}, "mixtral"),
        ("llama", {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}, "dynamic"),
        ("llama", {"rope_parameters": YARN | {"novelty": 2}}, "novelty"),
        ("llama", {"sliding_window": 4}, "sliding_window"),
        ("mistral", {"logit_novelty": 2}, "logit_novelty"),
        ("gemma3", {"final_logit_softcapping": 30.0}, "final_logit_softcapping"),
        ("gemma3", {"use_bidirectional_attention": True}, "use_bidirectional_attention"),
        ("granite-hybrid", {"num_local_experts": 4}, "num_local_experts"),
        ("granite-hybrid", {"layer_types": ["mamba", "attention"]}, "layer_types"),
        ("llama", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("llama", {"hidden_act": "mish"}, "mish"),
        ("llama", {"intermediate_size": 48}, "wrong shape.*mlp"),
        ("llama", {"num_hidden_layers": 1}, "no place for.*layers.1"),
        ("llama", {"model_type": "gpt_decoder", "format_version": 99}, "format_version 99"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
    ],
)
@pytest.mark.parametrize("loader", [GPTDecoderForCausalLM, Engine])
def test_what_we_do_not_implement_is_refused_by_name(tmp_path, loader, family, changes, name):
    with pytest.raises(ValueError, match=name):
        loader.from_pretrained(saved(tmp_path, family, **changes))


def test_a_stray_key_of_a_family_that_always_loaded_is_named(tmp_path):
    with pytest.warns(UserWarning, match="made_with"):
        GPTDecoderForCausalLM.from_pretrained(saved(tmp_path, made_with="love"))


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_reading_a_tensor_at_a_time_changes_nothing(tmp_path, tokenizer, family):
    tiny_reference(family).save_pretrained(tmp_path, max_shard_size="100KB")
    tokenizer.save_pretrained(tmp_path)
    model, engine, tokens = (
        GPTDecoderForCausalLM.from_pretrained(tmp_path),
        Engine.from_pretrained(tmp_path, "int8"),
        random_ids(20),
    )
    assert (logits_of(engine, tokens) == logits_of(Engine(model, tokenizer, weights="int8"), tokens)).all()
    maps = attention(engine, tokens)
    torch.testing.assert_close(
        maps.weights, torch.cat(model(torch.tensor([tokens]), output_attentions=True).attentions)
    )
    assert maps.causality


def test_a_model_that_cannot_fit_is_refused_with_both_figures(tmp_path):
    with pytest.raises(OSError, match=r"needs [\d.]+ GB of memory, and [\d.]+ GB is free"):
        Engine.from_pretrained(saved(tmp_path, intermediate_size=2**36), device="cpu")


def test_an_unknown_name_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match="nobody/nothing.*offline.*french-tiny"):
        Engine.from_pretrained("nobody/nothing")


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_folder_without_a_tokenizer(tmp_path, family):
    with pytest.raises(OSError, match="tokenizer files are missing"):
        Engine.from_pretrained(saved(tmp_path, family), weights="float32")
