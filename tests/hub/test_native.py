"""Exporting to transformers' own architectures."""

import json

import pytest
import torch
from support import WITHOUT_OUR_PACKAGE, random_ids, run_python, tiny_model
from transformers import AutoModelForCausalLM

from gpt_decoder import Engine

TOKENS = torch.tensor([random_ids(40)])
TEXT = "Le chat dort près du feu, et le chien rêve."


@torch.no_grad()
def test_each_family_comes_back_as_itself(command, pair, tokenizer, tmp_path):
    for each in (pair[0], tokenizer):
        each.save_pretrained(tmp_path / "ours")
    command("export", tmp_path / "ours", tmp_path / "native", "--format", "transformers")
    native = AutoModelForCausalLM.from_pretrained(tmp_path / "native")
    assert native.config.model_type == pair[1].config.model_type.removesuffix("moehybrid")
    torch.testing.assert_close(native(TOKENS).logits, pair[1](TOKENS).logits, atol=1e-4, rtol=0)
    assert not list((tmp_path / "native").glob("*.py")) and not hasattr(native.config, "auto_map")


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"norm_type": "layer"}, "norm_type='layer'"),
        ({"is_causal": False}, "is_causal=False"),
        ({"output_norms": True}, "output_norms"),
    ],
)
def test_a_setting_with_no_equivalent_is_named(command, tokenizer, tmp_path, settings, named):
    for each in (tiny_model(**settings), tokenizer):
        each.save_pretrained(tmp_path / "ours")
    assert named in command("export", tmp_path / "ours", tmp_path / "native", "--format", "transformers", fails=True)
    assert not (tmp_path / "native").exists()


@pytest.mark.slow
def test_plain_transformers_gives_the_same_log_probabilities(command, tmp_path):
    (tmp_path / "corpus.txt").write_text(f"{TEXT}\n" * 30, encoding="utf-8")
    command("train", tmp_path / "corpus.txt", "-o", tmp_path / "nano", "--steps", 2)
    sources = {"french-tiny": tmp_path / "first", tmp_path / "nano": tmp_path / "second"}
    for source, folder in sources.items():
        command("export", source, folder, "--format", "transformers")
        card = (folder / "README.md").read_text(encoding="utf-8")
        assert (
            "trust_remote_code" not in card and card.count("It needs transformers 5.0") == card.count("It needs") == 1
        )
    assert "Schöch" in (tmp_path / "first" / "README.md").read_text(encoding="utf-8")
    printed = run_python("-c", WITHOUT_OUR_PACKAGE, TEXT, *sources.values(), cwd=tmp_path)
    for source, (kind, token_ids, logprobs) in zip(sources, map(json.loads, printed.splitlines()), strict=True):
        engine = Engine.from_pretrained(source, "float32")
        assert (kind, token_ids) == ("LlamaForCausalLM", engine.tokenizer.encode(TEXT))
        assert logprobs == pytest.approx(engine.score(token_ids[:1], [token_ids[1:]])[0].logprobs, abs=0.002)
