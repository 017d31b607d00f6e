import pytest
import torch
from support import byte_fallback_tokenizer, random_ids, watch_batches

from gpt_decoder import Engine, Sampling

SEEDED = Sampling(seed=4, min_new_tokens=12, max_new_tokens=12)


@torch.no_grad()
def test_score_reads_the_prompt_once_and_equals_transformers(pair, tokenizer):
    engine, prompt = Engine(pair[0], tokenizer), random_ids(40)
    batches, continuations = watch_batches(engine), [" yes", [7], [0, *random_ids(180)]]
    results = engine.score(prompt, continuations)
    assert [done.token_ids for done in results] == [tokenizer.encode(" yes"), *continuations[1:]]
    assert sum(len(batch.token_ids) for batch in batches) == 40 + 3 + 0 + 180
    assert len(batches) <= 4
    for done in results:
        logprobs = pair[1](torch.tensor([prompt + done.token_ids])).logits[0, 39:-1].log_softmax(-1)
        assert done.logprobs == pytest.approx(logprobs[range(len(logprobs)), done.token_ids].tolist(), abs=2e-4)


def test_a_generated_text_scores_as_it_was_made(model, tokenizer):
    engine = Engine(model, tokenizer, weights="int8")
    done = engine.generate("Hi", SEEDED)
    assert engine.score("Hi", [done.token_ids])[0].logprobs == done.logprobs


def test_a_continuation_gets_no_space_of_its_own(model):
    results = Engine(model, byte_fallback_tokenizer()).score([3], ["\n", "😀"])
    assert [done.text for done in results] == ["\n", "😀"]


@pytest.mark.parametrize(
    ("continuations", "cause"), [("yes", "list"), ([""], "empty"), ([3], "empty"), (["a" * 256], "long")]
)
def test_bad_continuations(engine, continuations, cause):
    with pytest.raises(ValueError, match=cause):
        engine.score("Hi", continuations)
