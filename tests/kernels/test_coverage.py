import pytest
from support import tiny_model

from gpt_decoder import Engine, GPTDecoderConfig, Sampling


def test_a_setting_that_the_kernels_have_not_declared_sends_the_model_to_pytorch(model, tokenizer):
    class NewerConfig(GPTDecoderConfig):
        logit_cap: float = 30.0

    newer = type(model)(NewerConfig(**model.config.to_dict()))
    with pytest.warns(UserWarning, match="logit_cap"):
        assert Engine(newer, tokenizer, weights="int8").path.startswith("PyTorch")


@pytest.mark.parametrize(("shape", "reason"), [({"head_dim": 10}, "head_dim 10"), ({"hidden_act": "relu"}, "relu")])
def test_a_model_that_is_not_covered_runs_on_pytorch(tokenizer, shape, reason):
    with pytest.warns(UserWarning, match=reason):
        engine = Engine(tiny_model(**shape), tokenizer, weights="int8")
    assert engine.path.startswith("PyTorch") and reason in engine.path
    assert len(engine.generate("Hi", Sampling(min_new_tokens=3, max_new_tokens=3)).token_ids) == 3
