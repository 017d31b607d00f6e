"""New weights are copied over a model's folder while the model is in use, as `cp` does: into the same files."""

import os
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import random_ids, tiny_reference

from gpt_decoder import Engine, GPTDecoderForCausalLM
from gpt_decoder.model import transformers_private
from gpt_decoder.model.file_versions import WeightsChanged
from gpt_decoder.study.reference_model import reference_model

TOKENS = torch.tensor([random_ids(8)])


def overwrite(folder):
    """The size and the modification time stay the same, as they can with `cp -p`."""
    for file in folder.glob("*.safetensors"):
        before, draft = file.stat(), file.with_suffix(".new")
        save_file({name: weight + 1 for name, weight in load_file(file).items()}, draft, {"format": "pt"})
        shutil.copyfile(draft, file)
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert file.stat().st_size == before.st_size


def truncate(folder):
    for file in folder.glob("*.safetensors"):
        os.truncate(file, 0)


@pytest.fixture
def folder(tmp_path, tokenizer):
    tiny_reference("llama").save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("family", ["llama", "gpt2"])
@pytest.mark.parametrize("shard_size", ["100KB", "1GB"])
@torch.no_grad()
def test_a_loaded_model_keeps_its_weights(tmp_path, family, shard_size):
    tiny_reference(family).save_pretrained(tmp_path, max_shard_size=shard_size)
    model = GPTDecoderForCausalLM.from_pretrained(tmp_path)
    expected = model(TOKENS).logits
    for change in (overwrite, truncate):  # A memory-mapped model fails the first, before the second can kill pytest.
        change(tmp_path)
        assert torch.equal(model(TOKENS).logits, expected)


def test_weights_that_change_while_they_load_are_refused(folder, monkeypatch):
    def open_then_overwrite(file, open_weights=transformers_private.open_weights):
        opened = open_weights(file)
        overwrite(folder)
        return opened

    monkeypatch.setattr(transformers_private, "open_weights", open_then_overwrite)
    with pytest.raises(WeightsChanged):
        GPTDecoderForCausalLM.from_pretrained(folder)


@pytest.mark.parametrize("change", [overwrite, truncate, shutil.rmtree])
def test_a_study_that_reads_the_weights_again_notices(folder, monkeypatch, change):
    monkeypatch.chdir(folder.parent)
    engine = Engine.from_pretrained(folder.name, "int8")
    monkeypatch.chdir(folder.parent.parent)
    opened_before = reference_model(engine)
    opened_before(TOKENS)
    change(folder)
    with pytest.raises(WeightsChanged, match="Load the model again"):
        reference_model(engine)
    with pytest.raises(WeightsChanged):
        opened_before(TOKENS)
