import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, random_ids, reference_ids, tiny_model

from gpt_decoder import Engine, Sampling, generate_tokens

GREEDY = Sampling(temperature=0, max_new_tokens=12)
SAMPLINGS = st.builds(
    Sampling,
    temperature=st.sampled_from([0, 0.7, 1, 1.5]),
    top_k=st.sampled_from([0, 5]),
    top_p=st.sampled_from([1, 0.8]),
    min_p=st.sampled_from([0, 0.1]),
    repetition_penalty=st.sampled_from([1, 1.3]),
    no_repeat_ngram_size=st.sampled_from([0, 2]),
    min_new_tokens=st.integers(0, 4),
    max_new_tokens=st.integers(4, 12),
    seed=st.integers(0, 2**40),
    logits_processors=st.sampled_from([(), (lambda input_ids, scores: scores.roll(int(input_ids[0, -1]), dims=1),)]),
)
PROMPTS = st.builds(random_ids, st.sampled_from([1, 9, 16, 40, 150, 250]), st.integers(0, 2))


@settings(max_examples=4)
@given(st.lists(st.tuples(PROMPTS, SAMPLINGS), min_size=2, max_size=3), st.sampled_from(["off", "lookup"]))
def test_the_engine_writes_the_tokens_of_the_plain_loop(pair, tokenizer, jobs, draft):
    prompts, samplings = zip(*jobs, strict=True)
    completions = Engine(pair[0], tokenizer, draft=draft).generate_many(prompts, samplings)
    assert [done.token_ids for done in completions] == [list(generate_tokens(pair[0], *job)) for job in jobs]


def test_greedy_decoding_matches_transformers(pair):
    prompt = random_ids(9)
    assert list(generate_tokens(pair[0], prompt, GREEDY)) == reference_ids(pair[1], prompt, max_new_tokens=12)


def test_it_yields_the_end_token_and_stops(model):
    tokens = list(generate_tokens(model, prompt := random_ids(5, seed=5), GREEDY))
    model.config.eos_token_id = tokens[3]
    assert list(generate_tokens(model, torch.tensor(prompt), GREEDY)) == tokens[: tokens.index(tokens[3]) + 1]


@pytest.mark.parametrize("changes", [{"is_causal": False}, {"dropout": 0.5}], ids=str)
def test_a_model_in_training_or_with_no_mask_gives_the_engines_tokens(tokenizer, changes):
    model = tiny_model(**changes).train()
    for _ in generate_tokens(model, [5, 6], GREEDY):
        assert model.training and torch.is_grad_enabled()
    assert list(generate_tokens(model, [5, 6], GREEDY)) == Engine(model, tokenizer).generate([5, 6], GREEDY).token_ids


@pytest.mark.parametrize("setting", [{"stop": ["."]}, {"num_beams": 2}, {"regex": "a"}, {"choices": ["a"]}], ids=str)
def test_what_needs_a_tokenizer_points_to_the_engine(model, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))}, use Engine"):
        generate_tokens(model, [5], Sampling(**setting))


@pytest.mark.parametrize("prompt", [[], "Hi", [[5, 6]], [1.5], [5] * 256, [-1], [10**6], None, ["Hi"]], ids=ascii)
def test_a_bad_prompt_is_refused(model, prompt):
    with pytest.raises(ValueError, match="token id"):
        list(generate_tokens(model, prompt))


def test_it_runs_only_chapter_one_which_stays_short(model):
    package, files = ROOT / "gpt_decoder", set()
    sys.setprofile(lambda frame, event, _: files.add(Path(frame.f_code.co_filename)))
    try:
        list(generate_tokens(model, [5, 6], Sampling(top_k=9, top_p=0.9, repetition_penalty=1.1, max_new_tokens=2)))
    finally:
        sys.setprofile(None)
    ours = [file for file in files if file.is_relative_to(package)]
    assert {file.relative_to(package).parts[0] for file in ours} == {"generation.py", "model", "decoding"}
    assert sum(len(file.read_bytes().splitlines()) for file in ours) <= 1700
    assert sum(len(file.read_bytes().splitlines()) for file in package.glob("engine/*.py")) <= 1300
