"""lm-evaluation-harness scores a model through our server as it does by itself."""

import sys

import pytest
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM
from lm_eval.models.openai_completions import LocalCompletionsAPI
from support import listening

PAIRS = [("Il ouvrit la porte et", " sortit."), ("Il ouvrit la porte et", " la mer"), ("Le soleil se", " levait")]


def test_log_likelihoods_equal_the_hf_backends(command, tmp_path):
    command("export", "french-tiny", folder := str(tmp_path / "native"), "--format", "transformers")
    requests = [Instance("loglikelihood", {}, pair, index) for index, pair in enumerate(PAIRS)]
    expected = HFLM(folder, device="cpu").loglikelihood(requests)
    with listening(
        sys.executable, "-m", "gpt_decoder", "serve", "--model", "french-tiny", "--weights", "float32"
    ) as url:
        served = LocalCompletionsAPI(
            base_url=f"{url}/v1/completions", model="french-tiny", tokenizer=folder, tokenizer_backend="huggingface"
        )
        scored = served.loglikelihood(requests)
    assert [each[0] for each in scored] == pytest.approx([each[0] for each in expected], abs=1e-3)
    assert [each[1] for each in scored] == [each[1] for each in expected]
