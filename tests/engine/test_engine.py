import copy
import random
from dataclasses import astuple, replace

import numpy as np
import pytest
import torch
from support import (
    random_ids,
    reference_ids,
    tiny_model,
    watch_batches,
)

from gpt_decoder import Engine, Sampling, generate_tokens
from gpt_decoder.engine.run import running

PROMPTS = [random_ids(count, seed=count) for count in (1, 5, 12)]
GREEDY = Sampling(temperature=0, max_new_tokens=16, min_new_tokens=16)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"repetition_penalty": 1.4, "no_repeat_ngram_size": 2, "min_new_tokens": 5},
        {"num_beams": 3},
        {"num_beams": 4, "repetition_penalty": 1.3, "no_repeat_ngram_size": 2},
    ],
    ids=str,
)
def test_alone_batched_and_streamed_match_transformers(pair, tokenizer, settings):
    engine, sampling = Engine(pair[0], tokenizer), Sampling(temperature=0, max_new_tokens=12, **settings)
    expected = [reference_ids(pair[1], prompt, max_new_tokens=12, **settings) for prompt in PROMPTS]
    assert [done.token_ids for done in engine.generate_many(PROMPTS, sampling)] == expected
    assert engine.generate(PROMPTS[1], sampling).token_ids == expected[1]
    assert [step.token_id for step in engine.stream(PROMPTS[2], sampling)] == expected[2]


def test_logprobs_are_the_models_own(engine, model):
    done = engine.generate(PROMPTS[1], Sampling(temperature=0.5, top_k=3, seed=0, max_new_tokens=8))
    logprobs = model(torch.tensor([PROMPTS[1] + done.token_ids])).logits[0, 4:-1].log_softmax(-1)
    assert done.logprobs == pytest.approx(logprobs[range(8), done.token_ids].tolist(), abs=1e-4)


def test_any_end_token_ends_a_run(engine, model, tokenizer):
    token_ids = engine.generate(PROMPTS[1], GREEDY).token_ids
    model.generation_config.eos_token_id = [0, token_ids[3]]
    done = Engine(model, tokenizer).generate(PROMPTS[1], Sampling(temperature=0))
    assert (done.token_ids, done.finish_reason) == (token_ids[: token_ids.index(token_ids[3]) + 1], "eos")


def test_seeds_do_not_interfere(either_engine):
    def global_state():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before, samplings = global_state(), [replace(GREEDY, temperature=1, seed=seed) for seed in (1, 2)]
    alone = [either_engine.generate("Hi", sampling).token_ids for sampling in samplings]
    interleaved = list(zip(*(either_engine.stream("Hi", sampling) for sampling in samplings), strict=True))
    assert [[steps[index].token_id for steps in interleaved] for index in (0, 1)] == alone
    first, second = either_engine.generate_many(["Hi", "Hi"], replace(GREEDY, temperature=1))
    assert first.token_ids != second.token_ids
    assert global_state() == before


def test_one_failure_leaves_the_batch_running(engine, monkeypatch):
    expected, forward = engine.generate(PROMPTS[1], GREEDY).token_ids, engine.scheduler.forward

    def failing(batch):
        logits = forward(batch)
        if 258 in batch.token_ids:
            raise RuntimeError("poisoned")
        return logits

    monkeypatch.setattr(engine.scheduler, "forward", failing)
    stream = engine.stream(PROMPTS[1], GREEDY)
    first = next(stream)
    with pytest.raises(RuntimeError, match="poisoned"):
        engine.generate([258], GREEDY)
    assert [first.token_id, *(step.token_id for step in stream)] == expected


@pytest.mark.parametrize("position_type", ["learned", "rotary"])
@pytest.mark.parametrize("weights", ["float32", "int8"])
def test_the_end_of_the_context(tokenizer, position_type, weights):
    engine = Engine(tiny_model(position_type=position_type, max_position_embeddings=20), tokenizer, weights=weights)
    done = engine.generate(random_ids(19), GREEDY)
    assert (len(done.token_ids), done.finish_reason) == (1, "length")
    for length in (20, 21):
        with pytest.raises(ValueError, match=f"too long.*{length} tokens"):
            engine.generate(random_ids(length))


def test_a_busy_batch_changes_no_text_and_no_log_probability(pair, tokenizer):
    for weights, tolerance in (("int8", 0), ("float32", 1e-4)):
        engine = Engine(pair[0], tokenizer, weights=weights)
        jobs = [
            (
                random_ids(40)[:length] + random_ids(2, length),
                replace(GREEDY, temperature=1, seed=length, num_beams=beams),
            )
            for length, beams in ((3, 1), (10, 3), (20, 1), (35, 2), (36, 1), (40, 1))
        ]
        crowded = engine.with_cache("float", 10 * 16 * engine.storage.token_bytes)
        runs = crowded.new_runs(jobs)
        with running(runs):
            for run in runs:
                run.wait()
        for run, job in zip(runs, jobs, strict=True):
            alone = engine.with_cache("float").generate(*job)
            assert run.completion().token_ids == alone.token_ids
            assert run.completion().logprobs == pytest.approx(alone.logprobs, abs=tolerance, rel=0)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.model.layers[0].mlp.up_proj.weight.data.mul_(-1),
        lambda model: model.model.layers[0].mlp.register_forward_hook(lambda module, inputs, output: 0 * output),
        lambda model: setattr(model.config, "rotary_base", 7.0),
    ],
    ids=["weights", "hook", "config"],
)
def test_a_change_to_a_held_model_takes_effect_at_the_next_call(engine, model, change):
    prompt = random_ids(50)
    before, unread = engine.generate(prompt, GREEDY), engine.stream(prompt, GREEDY)
    next(unread)  # This run still holds its blocks.
    change(model)
    after = engine.generate(prompt, GREEDY)
    assert after.token_ids == list(generate_tokens(model, prompt, GREEDY)) != before.token_ids
    assert after.usage.cached_tokens == 0


def test_one_callers_autocast_does_not_reach_another(engine):
    def with_a_product(input_ids, scores):
        assert (torch.eye(2) @ torch.eye(2)).dtype == torch.float32
        return scores

    sampling = replace(GREEDY, logits_processors=[with_a_product])
    expected, other = engine.generate("Hi", sampling), engine.new_run("Hi", sampling)
    with running([other]), torch.autocast("cpu", torch.bfloat16):
        engine.generate("Ho", GREEDY)
    assert other.completion().logprobs == pytest.approx(expected.logprobs, abs=1e-4)


def test_the_tokenizers_end_token_ends_a_reply(model, tokenizer):
    token_ids, ending = Engine(model, tokenizer).generate(PROMPTS[1], GREEDY).token_ids, copy.deepcopy(tokenizer)
    model.config.eos_token_id = model.generation_config.eos_token_id = None
    ending.eos_token = tokenizer.convert_ids_to_tokens(token_ids[2])
    done = Engine(model, ending).generate(PROMPTS[1], Sampling(temperature=0))
    assert (done.token_ids, done.finish_reason) == (token_ids[: token_ids.index(token_ids[2]) + 1], "eos")


SEEDED = Sampling(seed=4, min_new_tokens=12, max_new_tokens=12)


def test_sample_gives_different_texts_from_one_seed_and_one_reading(either_engine):
    batches = watch_batches(either_engine)
    results = either_engine.sample(random_ids(21), 4, SEEDED)
    assert sum(position < 21 for batch in batches for position in batch.positions) == 21
    assert [astuple(done.usage) for done in results] == [(21, 0, 12)] + [(21, 21, 12)] * 3
    texts = [done.token_ids for done in results]
    assert len(set(map(tuple, texts))) == 4
    assert texts == [done.token_ids for done in either_engine.sample(random_ids(21), 4, SEEDED)]


def test_a_sampling_for_each_prompt(engine, capsys):
    samplings = [SEEDED, Sampling(0, max_new_tokens=3)]
    results = engine.generate_many(["Hi", "Ho"], samplings, progress=True)
    assert [done.text for done in results] == [
        engine.generate(*job).text for job in zip(["Hi", "Ho"], samplings, strict=True)
    ]
    assert "2/2" in capsys.readouterr().err
    with pytest.raises(ValueError, match="3 prompts and 2 samplings"):
        engine.generate_many(["a", "b", "c"], samplings)
