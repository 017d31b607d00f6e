import pytest
import torch
from drawings import Parsed
from support import tiny_model

from gpt_decoder import Engine, study

TEXT = "Un été à la mer, puis un hiver."


def test_it_agrees_with_transformers(pair, tokenizer):
    ours, reference = pair
    text = TEXT[:9]  # short of the length at which LongRoPE changes its factors
    found = study.surprise(Engine(ours, tokenizer), text)
    ids = torch.tensor([tokenizer.encode(text)])
    output = reference(ids, labels=ids)
    assert found.perplexity == pytest.approx(output.loss.exp().item(), rel=1e-4)
    best = [max(step.candidates, key=lambda each: each.logprob).token_id for step in found.steps]
    assert best == output.logits[0, :-1].argmax(-1).tolist()


def test_a_text_longer_than_the_context_is_read_in_windows(tokenizer):
    model = tiny_model(max_position_embeddings=16)
    found = study.surprise(Engine(model, tokenizer), TEXT)
    ids = found.token_ids
    assert [step.token_id for step in found.steps] == ids[1:] and "overlap" in Parsed(found).text
    for start, position in ((0, 16), (9, 17), (9, 25), (18, 26)):
        logprobs = model(torch.tensor([ids[start:position]])).logits[0, -1].log_softmax(-1)
        assert found.logprobs[position - 1] == pytest.approx(logprobs[ids[position]].item(), abs=1e-4)


def test_a_model_with_no_mask_is_not_shown_the_answers(tokenizer):
    model = tiny_model(is_causal=False)
    found = study.surprise(Engine(model, tokenizer), "abcdef")
    logprobs = model(torch.tensor([found.token_ids[:3]])).logits[0, -1].log_softmax(-1)
    assert found.logprobs[2] == pytest.approx(logprobs[found.token_ids[3]].item(), abs=1e-4)


def test_one_token_has_no_surprise(engine):
    with pytest.raises(ValueError, match="two tokens"):
        study.surprise(engine, "a")
