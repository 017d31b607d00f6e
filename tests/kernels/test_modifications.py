import shutil
import warnings

import pytest
import torch
from support import ROOT, run_python
from torch import nn

from gpt_decoder import Engine, Sampling, generate_tokens
from gpt_decoder.model import attention, layers

GREEDY = Sampling(temperature=0, max_new_tokens=8)
CHANGES = {
    "layers.1.mlp has a hook": lambda block, patch: block.mlp.register_forward_hook(lambda *call: -call[2]),
    "layers.1.self_attn.o_proj has a hook": lambda block, patch: block.self_attn.o_proj.register_forward_pre_hook(
        lambda module, inputs: -inputs[0]
    ),
    "layers.1.mlp.activation is a Tanh": lambda block, patch: setattr(block.mlp, "activation", nn.Tanh()),
    "layers.1.mlp has its own forward": lambda block, patch: setattr(block.mlp, "forward", torch.neg),
    "layers.1 has residual_multiplier=0": lambda block, patch: setattr(block, "residual_multiplier", 0),
    "FeedForward.forward has been patched": lambda block, patch: patch(layers.FeedForward, "forward", lambda _, x: x),
    "attention.rotate has been patched": lambda block, patch: patch(attention, "rotate", lambda heads, _: heads),
}


@pytest.mark.parametrize("words", CHANGES)
def test_a_changed_model_runs_on_pytorch_with_a_warning_that_names_the_change(model, tokenizer, monkeypatch, words):
    made_before, before = Engine(model, tokenizer, weights="int8"), list(generate_tokens(model, [5, 6, 7], GREEDY))
    with warnings.catch_warnings(action="error"):
        assert made_before.path == "int8 kernels" and made_before.generate([5], GREEDY)
    CHANGES[words](model.model.layers[1], monkeypatch.setattr)
    with pytest.warns(UserWarning, match=f"Running on PyTorch.*{words}"):
        engine = Engine(model, tokenizer, weights="int8")
    assert engine.generate([5, 6, 7], GREEDY).token_ids == list(generate_tokens(model, [5, 6, 7], GREEDY)) != before
    with pytest.warns(UserWarning, match=f"runs a copy.*{words}"):
        made_before.generate([5], GREEDY)


@pytest.mark.slow
def test_an_edit_of_the_models_source_takes_effect_but_a_comment_does_not_matter(tmp_path):
    for folder in ("gpt_decoder", "checkpoints"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, old, new in (("attention", "\n\n", "\n# A note.\n"), ("masks", "<= query_index", "== query_index")):
        file = tmp_path / "gpt_decoder" / "model" / f"{name}.py"
        file.write_text(file.read_text(encoding="utf-8").replace(old, new, 1), encoding="utf-8")
    program = "from gpt_decoder import Engine; print(Engine.from_pretrained('french-tiny', device='cpu').path)"
    path = run_python("-c", program, cwd=tmp_path, PYTHONPATH=str(tmp_path))
    assert path.startswith("PyTorch") and "model/masks.py has been edited" in path
