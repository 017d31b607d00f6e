"""Against transformers on downloaded weights."""

import pytest
import torch
from support import logits_of, reference_ids, require_download
from transformers import AutoModelForCausalLM, AutoTokenizer

from gpt_decoder import Engine, GPTDecoderForCausalLM, Sampling
from gpt_decoder.decoding.metrics import kl_divergence

PROMPTS = ["The capital of France is", "Il était une fois, dans un pays très lointain,"]
PASSAGE = (
    "The river rises in the hills to the north of the town and runs for some forty miles before it meets the sea. "
    "For most of the nineteenth century it carried coal and timber, and the mills along its banks employed about "
    "two thousand people. When the railway opened in 1868 the traffic fell away, and the locks were left to decay."
)


@pytest.fixture(
    scope="module",
    params=[
        "openai-community/gpt2",
        pytest.param("HuggingFaceTB/SmolLM2-135M-Instruct", marks=pytest.mark.slow),
        pytest.param("ibm-granite/granite-4.0-350m", marks=pytest.mark.slow),
        pytest.param("EleutherAI/pythia-160m", marks=pytest.mark.slow),
    ],
)
def real(request):
    require_download(request.param)
    ours, theirs = (
        loader.from_pretrained(request.param, dtype=torch.float32)
        for loader in (GPTDecoderForCausalLM, AutoModelForCausalLM)
    )
    return ours, theirs, AutoTokenizer.from_pretrained(request.param)


@torch.no_grad()
def test_log_probabilities_in_float32_and_int8(real):
    ours, theirs, tokenizer = real
    token_ids = tokenizer.encode(PASSAGE)
    logits, expected = (model(torch.tensor([token_ids])).logits[0] for model in (ours, theirs))
    assert (logits.log_softmax(-1) - expected.log_softmax(-1)).abs().max() < 0.002
    rounded = logits_of(Engine.from_pretrained(ours.name_or_path, "int8"), token_ids)
    # Pythia's logits share an offset of about 830, and their rounding errors are in proportion to that.
    assert kl_divergence(expected.numpy(), rounded) < (0.03 if "pythia" in ours.name_or_path else 0.003)


@pytest.mark.parametrize(
    "settings", [{}, {"num_beams": 3}, {"repetition_penalty": 1.3, "no_repeat_ngram_size": 2}], ids=str
)
def test_same_text_alone_batched_and_streamed(real, settings):
    ours, theirs, tokenizer = real
    engine, sampling = Engine(ours, tokenizer), Sampling(temperature=0, max_new_tokens=8, **settings)
    expected = [
        tokenizer.decode(reference_ids(theirs, tokenizer.encode(prompt), max_new_tokens=8, **settings), True)
        for prompt in PROMPTS
    ]
    assert [done.text for done in engine.generate_many(PROMPTS, sampling)] == expected
    assert engine.with_cache("float" if settings else "off").generate(PROMPTS[0], sampling).text == expected[0]
    assert "".join(step.text for step in engine.stream(PROMPTS[1], sampling)) == expected[1]
