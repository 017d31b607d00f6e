import pytest
import torch
from support import VOCABULARY, random_ids, reference_ids, tiny_model
from transformers import pipeline

from gpt_decoder import GPTDecoderForSeq2SeqLM, KVCache, check_causality

TOKENS = torch.tensor([random_ids(40)])


@torch.no_grad()
def test_logits_and_loss_match_transformers(pair):
    ours, theirs = (model(TOKENS, labels=TOKENS) for model in pair)
    torch.testing.assert_close(ours.logits, theirs.logits, atol=1e-4, rtol=0)
    torch.testing.assert_close(ours.loss, theirs.loss)


@pytest.mark.parametrize(
    "settings",
    [{}, {"num_beams": 3}, {"use_cache": False}, {"prompt_lookup_num_tokens": 3}, {"repetition_penalty": 1.3}],
    ids=str,
)
def test_generate_matches_transformers(pair, settings):
    if "prompt_lookup_num_tokens" in settings and pair[0].config.long_text_from:
        pytest.skip("transformers' own Phi-3 raises when a draft crosses into LongRoPE's long factors")
    ours, theirs = (reference_ids(model, random_ids(5) * 2, max_new_tokens=12, **settings) for model in pair)
    assert ours == theirs


def test_generate_uses_our_cache_sized_for_the_request(model):
    output = model.generate(TOKENS, max_new_tokens=6, min_new_tokens=6, return_dict_in_generate=True)
    assert isinstance(output.cache, KVCache)
    assert output.cache.length == 45 <= output.cache.capacity <= 46


def test_an_assistant_model_changes_nothing(model):
    prompt, assistant = random_ids(6), tiny_model(num_hidden_layers=1)
    assisted = reference_ids(model, prompt, max_new_tokens=12, assistant_model=assistant)
    assert assisted == reference_ids(model, prompt, max_new_tokens=12)


def test_pipeline(model, tokenizer):
    output = pipeline("text-generation", model=model, tokenizer=tokenizer)("Hi", do_sample=False, max_new_tokens=8)
    expected = tokenizer.decode(
        reference_ids(model, tokenizer.encode("Hi"), max_new_tokens=8), skip_special_tokens=True
    )
    assert output[0]["generated_text"] == "Hi" + expected


def test_generate_stops_at_the_end_of_the_context():
    model = tiny_model(max_position_embeddings=20, position_type="learned", eos_token_id=None)
    with pytest.warns(UserWarning, match="context of 20"):
        assert len(reference_ids(model, random_ids(15), max_new_tokens=256)) == 6
        with pytest.raises(ValueError, match="context of 20"):
            reference_ids(model, random_ids(21), max_new_tokens=1)


def test_loss_is_the_next_token_cross_entropy(model):
    output = model(TOKENS, labels=TOKENS)
    by_hand = -output.logits[0, :-1].log_softmax(-1)[range(39), TOKENS[0, 1:]].mean()
    torch.testing.assert_close(output.loss, by_hand)


@pytest.mark.parametrize("key_value_heads", [4, 2, 1])
@torch.no_grad()
def test_written_out_attention_equals_fused(key_value_heads):
    model = tiny_model(num_key_value_heads=key_value_heads)
    written_out = model(TOKENS, output_attentions=True)
    torch.testing.assert_close(written_out.logits, model(TOKENS).logits, atol=1e-4, rtol=0)
    torch.testing.assert_close(written_out.attentions[1].sum(-1), torch.ones(1, 4, 40))


def test_causality_check_catches_a_missing_mask(model):
    assert check_causality(model) and check_causality(model).leak is None
    report = check_causality(tiny_model(is_causal=False))
    assert not report and report.future_attention > 0.01 and report.logit_change > 0.01
    query, key = report.leak
    assert query < key and f"Position {query} reads position {key}" in repr(report)


@pytest.mark.parametrize("shape", [(40, 40), (1, 39), (1, 40, 40), (1, 1, 40, 39)], ids=str)
def test_a_mask_of_another_shape_is_told_which_are_accepted(model, shape):
    with pytest.raises(ValueError, match=r"must be \[batch, tokens\], here \[1, 40\].*\[batch, 1, queries, keys\]"):
        model(TOKENS, attention_mask=torch.ones(shape).tril())
    own = torch.ones(40, 40).tril().bool()[None, None]
    torch.testing.assert_close(model(TOKENS, attention_mask=own).logits, model(TOKENS).logits)


@pytest.mark.parametrize("position_type", ["learned", "rotary"])
@pytest.mark.parametrize("use_cache", [True, False])
@torch.no_grad()
def test_left_padding_shifts_no_position(position_type, use_cache):
    model = tiny_model(position_type=position_type, eos_token_id=None)
    prompts = [random_ids(count, seed=count) for count in (1, 5, 12)]
    batch = torch.tensor([[0] * (12 - len(prompt)) + prompt for prompt in prompts])
    logits = model(batch, attention_mask=batch != 0, use_cache=use_cache).logits
    texts = model.generate(batch, attention_mask=batch != 0, max_new_tokens=8, use_cache=use_cache, pad_token_id=0)
    for row, prompt in enumerate(prompts):
        alone = model(torch.tensor([prompt])).logits[0]
        torch.testing.assert_close(logits[row, -len(prompt) :], alone, atol=1e-4, rtol=0)
        assert texts[row, 12:].tolist() == reference_ids(model, prompt, max_new_tokens=8)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("written_out", [True, False])
def test_heavy_padding_gives_finite_logits(model, dtype, written_out):
    batch = torch.tensor([[0] * 30 + [5], random_ids(31)])
    assert model.to(dtype)(batch, attention_mask=batch != 0, output_attentions=written_out).logits.isfinite().all()


@pytest.mark.parametrize(
    ("token_ids", "cause"), [([], "empty"), ([VOCABULARY], "outside"), ([-1], "outside"), ([1] * 257, "context")]
)
def test_bad_input_names_its_cause(model, token_ids, cause):
    with pytest.raises(ValueError, match=cause):
        model(torch.tensor([token_ids], dtype=torch.long))


@pytest.mark.parametrize("num_beams", [1, 3])
def test_seq2seq_cached_equals_uncached(model, num_beams):
    config = type(model.config)(**model.config.to_dict() | {"num_encoder_layers": 2, "decoder_start_token_id": 1})
    seq2seq, calls = GPTDecoderForSeq2SeqLM(config).eval(), []
    seq2seq.decoder.layers[0].cross_attn.k_proj.register_forward_hook(lambda *_: calls.append(1))
    settings = {"max_new_tokens": 8, "min_new_tokens": 8, "num_beams": num_beams}
    cached = seq2seq.generate(TOKENS, **settings)
    assert len(calls) == 1
    assert cached.tolist() == seq2seq.generate(TOKENS, use_cache=False, **settings).tolist()
