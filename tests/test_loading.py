import json
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import tiny_reference
from transformers import AutoModelForCausalLM

from gpt_decoder import Engine, GPTDecoderForCausalLM

FORMATS = Path(__file__).parent / "formats"


def saved(folder, family="llama", **changes):
    tiny_reference(family).save_pretrained(folder)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return folder


def test_a_converted_model_saves_in_our_format(pair, tmp_path):
    pair[0].save_pretrained(tmp_path)
    config, again = json.loads((tmp_path / "config.json").read_text()), AutoModelForCausalLM.from_pretrained(tmp_path)
    assert (config["model_type"], config["format_version"]) == ("gpt_decoder", 1)
    assert isinstance(again, GPTDecoderForCausalLM)
    torch.testing.assert_close(again.state_dict(), pair[0].state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("folder", sorted(FORMATS.iterdir()), ids=lambda folder: folder.name)
def test_every_released_format_still_opens(folder):
    """These folders were written by the release that they are named for, and are never regenerated."""
    expected = json.loads((folder / "expected.json").read_text())
    logits = GPTDecoderForCausalLM.from_pretrained(folder)(torch.tensor([expected["input_ids"]])).logits
    assert logits[0, -1].tolist() == pytest.approx(expected["last_logits"], abs=1e-4)


@pytest.mark.parametrize(
    ("family", "changes", "name"),
    [
        ("llama", {"model_type": "mistral"}, "mistral"),
        ("llama", {"rope_parameters": {"rope_type": "yarn", "factor": 2.0, "rope_theta": 1e4}}, "yarn"),
        ("llama", {"quantization_config": {"bits": 4}}, "quantization_config"),
        ("llama", {"hidden_act": "mish"}, "mish"),
        ("llama", {"intermediate_size": 48}, "wrong shape.*mlp"),
        ("llama", {"num_hidden_layers": 1}, "no place for.*layers.1"),
        ("llama", {"model_type": "gpt_decoder", "format_version": 99}, "format_version 99"),
        ("qwen2", {"use_sliding_window": True, "layer_types": ["sliding_attention"] * 2}, "sliding_window"),
        ("gpt2", {"scale_attn_by_inverse_layer_idx": True}, "scale_attn_by_inverse_layer_idx"),
    ],
)
def test_what_we_do_not_implement_is_refused_by_name(tmp_path, family, changes, name):
    with pytest.raises(ValueError, match=name):
        GPTDecoderForCausalLM.from_pretrained(saved(tmp_path, family, **changes))


@pytest.mark.parametrize("family", ["gpt2", "llama"])
class TestDamagedCheckpoints:
    def test_missing_weight(self, tmp_path, family):
        file = saved(tmp_path, family) / "model.safetensors"
        save_file({name: weight.clone() for name, weight in load_file(file).items() if "1.mlp" not in name}, file)
        with pytest.raises(ValueError, match="lacks the weights model.layers.1.mlp"):
            GPTDecoderForCausalLM.from_pretrained(tmp_path)

    def test_truncated(self, tmp_path, family):
        file = saved(tmp_path, family) / "model.safetensors"
        file.write_bytes(file.read_bytes()[:-100])
        with pytest.raises(OSError, match="truncated"):
            Engine.from_pretrained(tmp_path)

    def test_a_pickle_is_never_loaded(self, tmp_path, family):
        (saved(tmp_path, family) / "model.safetensors").unlink()
        torch.save(tiny_reference(family).state_dict(), tmp_path / "pytorch_model.bin")
        with pytest.raises(OSError, match="safetensors"):
            GPTDecoderForCausalLM.from_pretrained(tmp_path, use_safetensors=False)


def test_an_unknown_name_says_what_to_do(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(OSError, match="nobody/nothing.*offline.*french-tiny"):
        Engine.from_pretrained("nobody/nothing")


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_folder_without_a_tokenizer(tmp_path, family):
    with pytest.raises(OSError, match="tokenizer files are missing"):
        Engine.from_pretrained(saved(tmp_path, family), weights="float32")
