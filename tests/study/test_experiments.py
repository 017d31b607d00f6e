"""The public experiments, and how results read in a notebook."""

import json
import pickle

import pytest
import torch
from drawings import Parsed
from support import byte_tokenizer, random_ids, reference_ids, tiny_model
from torch.utils.flop_counter import FlopCounterMode

from gpt_decoder import Engine, GPTDecoderForCausalLM, Sampling, study
from gpt_decoder.study.operations import count_operations


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_without_the_mask_a_model_seems_to_learn_and_has_not(seed):
    result = study.forget_the_mask(seed)
    masked, unmasked = result.masked, result.unmasked
    assert unmasked.training_loss < masked.training_loss / 10
    assert unmasked.past_only_loss > masked.past_only_loss == pytest.approx(result.best_honest_loss, abs=0.05)
    query, key = unmasked.attention.causality.leak
    assert key == query + 1 and masked.attention.causality


@pytest.mark.parametrize("settings", [{"temperature": 0}, {"num_beams": 2}], ids=str)
def test_the_engine_reads_an_unmasked_models_whole_text_for_each_token(tokenizer, settings):
    model, prompts = tiny_model(is_causal=False, eos_token_id=None), [random_ids(150), random_ids(7)]
    with pytest.warns(UserWarning, match="is_causal"):
        engine = Engine(model, tokenizer, weights="auto", draft="lookup")
    written = [done.token_ids for done in engine.generate_many(prompts, Sampling(max_new_tokens=5, **settings))]
    beams = settings.get("num_beams", 1)
    assert written == [reference_ids(model, prompt, max_new_tokens=5, num_beams=beams) for prompt in prompts]
    assert "no cache" in engine.path
    past_only = model(torch.tensor([prompts[1]])).logits[0, -1].log_softmax(0)[5].item()
    assert engine.score(prompts[1], [[5, 6, 7]])[0].logprobs[0] == pytest.approx(past_only, abs=1e-4)


def test_is_causal_is_saved_in_format_2_and_was_never_honoured_in_format_1(tmp_path):
    tiny_model(is_causal=False).save_pretrained(tmp_path)
    saved = json.loads((tmp_path / "config.json").read_bytes())
    assert saved["format_version"] == 2 and not GPTDecoderForCausalLM.from_pretrained(tmp_path).config.is_causal
    (tmp_path / "config.json").write_text(json.dumps(saved | {"format_version": 1}))
    assert GPTDecoderForCausalLM.from_pretrained(tmp_path).config.is_causal


@pytest.mark.parametrize("cached", [True, False])
@torch.no_grad()
def test_the_counts_are_pytorchs_own(model, cached):
    tokens, cache = torch.tensor([random_ids(12)]), None
    with FlopCounterMode(display=False) as counter:
        for end in range(1, 13):
            read = tokens[:, end - 1 if cached else 0 : end]
            cache = model(read, cache=cache, use_cache=cached, logits_to_keep=1, output_attentions=True).cache
    flops, counted = counter.get_flop_counts()["Global"], count_operations(model.config, 12, cached)
    assert (2 * counted.attention, 2 * counted.total) == (flops[torch.ops.aten.bmm], sum(flops.values()))


def test_the_exponents_are_the_chapters_for_attention_alone():
    config = GPTDecoderForCausalLM.from_pretrained("french-tiny").config
    exponents = [count_operations(config, length, cached) for length in (128, 10**6) for cached in (False, True)]
    assert [round(each.attention_exponent) for each in exponents] == [3, 2, 3, 2]
    assert [round(each.total_exponent) for each in exponents] == [2, 1, 3, 2]


def test_a_token_stays_text_in_every_drawing():
    tokenizer, model = byte_tokenizer(), tiny_model(eos_token_id=None)
    tokenizer.add_tokens(["<b>"])
    engine, bold = Engine(model, tokenizer), tokenizer.convert_tokens_to_ids("<b>")
    model.lm_head.register_forward_hook(lambda _, __, logits: logits.index_fill(-1, torch.tensor([bold]), 50))
    results = [
        engine.generate("a", Sampling(max_new_tokens=3)),
        study.compare(engine, "a", max_new_tokens=3),
        study.beam_tree(engine, "a", max_new_tokens=3),
        *(look(engine, "a<b>") for look in (study.attention, study.tokens, study.surprise, study.layers)),
    ]
    for drawing in map(Parsed, results):
        assert "<b>" in drawing.text and "b" not in drawing.tags and "style" in drawing.tags


def test_results_are_short_and_have_plain_fields(translator):
    engine = Engine.from_pretrained("french-tiny", "float32")
    done = engine.generate("Il était une fois", Sampling(temperature=0, max_new_tokens=20))
    assert len(repr(done)) < 200 and len(repr(done.steps)) < 1200
    assert "".join(step.candidates[0].text for step in done.steps) == done.text
    assert pickle.loads(pickle.dumps(done)).steps[0].candidates[1].text == done.steps[0].candidates[1].text != ""
    comparison = study.compare(engine, "Il était une fois", max_new_tokens=20)
    assert comparison.columns["greedy"].text == done.text
    assert study.beam_tree(engine, "Il était une fois", 4, 20).text == comparison.columns["beam"].text
    others = [
        study.cache_cost(engine, "Il", 4),
        study.cross_attention(translator, "3 mai 2021"),
        study.attention(engine, "Il dort"),
    ]
    assert all(len(repr(result)) < 1500 for result in (comparison, *others))


def test_captions_follow_the_chosen_language(engine):
    cost = study.cache_cost(engine, "Il", 4)
    try:
        for language, words in (("fr", "Attention seule"), ("en", "Attention alone")):
            study.set_language(language)
            assert words in Parsed(cost).text
    finally:
        study.set_language(None)


@pytest.mark.parametrize(
    ("experiment", "options", "cause"),
    [
        (study.attention, {"layer": 3}, "layer must be .* 1 to 2"),
        (study.beam_tree, {"num_beams": 1}, "at least 2"),
        (study.cache_cost, {"max_new_tokens": 1}, "at least 2"),
        (study.compare, {"top_p": 2}, "top_p"),
    ],
)
def test_a_bad_argument_is_named(engine, experiment, options, cause):
    with pytest.raises(ValueError, match=cause):
        experiment(engine, "Once", **options)


def test_a_notebook_says_why_a_rival_was_removed(engine):
    drawn = study.compare(engine, "abc", max_new_tokens=3).columns["greedy"]._repr_html_()
    assert "✕ removed by greedy choice" in drawn or "✕ écarté par le choix glouton" in drawn


def test_a_model_is_not_taken_for_an_engine(model, engine):
    for experiment in (study.compare, study.beam_tree, study.attention, study.cache_cost, study.cross_attention):
        with pytest.raises(ValueError, match="not GPTDecoderForCausalLM"):
            experiment(model, "abc")
    with pytest.raises(ValueError, match="no setting min_p"):
        study.compare(engine, "abc", min_p=0.1)
