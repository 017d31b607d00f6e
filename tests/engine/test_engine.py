import copy
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from support import VOCABULARY, random_ids, reference_ids, tiny_model, wait_until, watch_batches

from gpt_decoder import Engine, Sampling, generate_tokens
from gpt_decoder.chat.replies import fit_conversation
from gpt_decoder.decoding.beam import BeamSearch
from gpt_decoder.engine.allocator import PREFILL_TOKENS_PER_STEP
from gpt_decoder.engine.request import READ_AHEAD
from gpt_decoder.engine.run import running
from gpt_decoder.text.prompts import encode_prompt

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


@pytest.mark.parametrize("length_penalty", [0.0, 1.0, 2.0])
@pytest.mark.parametrize("early_stopping", [False, True])
def test_beams_that_end_early_match_transformers(tokenizer, length_penalty, early_stopping):
    model = tiny_model(vocab_size=12, eos_token_id=[0, 3], tie_word_embeddings=False)
    settings = {"num_beams": 3, "length_penalty": length_penalty, "early_stopping": early_stopping}
    prompts = [[first, 5] for first in range(4, 12)]
    results = Engine(model, tokenizer).generate_many(prompts, Sampling(max_new_tokens=10, **settings))
    assert [done.token_ids for done in results] == [
        reference_ids(model, prompt, max_new_tokens=10, **settings) for prompt in prompts
    ]
    assert "eos" in {done.finish_reason for done in results}


def test_beam_search_reorders_the_cache(model, tokenizer, monkeypatch):
    def run(cache):
        results = Engine(model, tokenizer, cache=cache).generate_many(PROMPTS[1:], replace(GREEDY, num_beams=3))
        return [value for done in results for value in done.token_ids + done.logprobs]

    uncached = pytest.approx(run("off"), abs=1e-4)
    assert run("float") == uncached
    monkeypatch.setattr(BeamSearch, "parents", property(lambda search: [0] * len(search.beams)))
    assert run("float") != uncached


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


def test_threads_share_a_batch_and_get_their_own_text(either_engine, monkeypatch):
    scheduler, batches = either_engine.scheduler, watch_batches(either_engine)
    forward = scheduler.forward

    def once_everybody_has_asked(batch):
        wait_until(lambda: batches or scheduler.active == len(jobs))
        return forward(batch)

    monkeypatch.setattr(scheduler, "forward", once_everybody_has_asked)
    jobs = [
        (random_ids(3 + seed, seed), replace(GREEDY, temperature=1, seed=seed, num_beams=1 + seed % 3))
        for seed in range(12)
    ]
    with ThreadPoolExecutor(12) as pool:
        together = list(pool.map(lambda job: either_engine.generate(*job).token_ids, jobs))
    assert max(len(batch.tables) for batch in batches) == sum(sampling.num_beams for _, sampling in jobs)
    assert len(batches) <= GREEDY.max_new_tokens + 2
    assert together == [either_engine.generate(*job).token_ids for job in jobs]


def test_closing_a_stream_ends_its_run(engine):
    stream = engine.stream("Hi", Sampling(min_new_tokens=200))
    next(stream)
    stream.close()
    assert not engine.scheduler.runs and not engine.scheduler.allocator.pool.references
    engine.generate("Bye", GREEDY)
    assert engine.scheduler.steps_run == 1 + 16


def test_a_long_prompt_does_not_freeze_a_running_stream(tokenizer):
    engine = Engine(tiny_model(max_position_embeddings=1024), tokenizer)
    short = engine.new_run("Hi", GREEDY)
    with running([short]):
        engine.generate(random_ids(5 * PREFILL_TOKENS_PER_STEP), Sampling(max_new_tokens=1))
    assert len(short.steps) >= 5


def test_wide_beams_do_not_hold_up_a_single_row(engine):
    beams = [engine.new_run("Hi", replace(GREEDY, num_beams=16)) for _ in range(5)]
    with running(beams):
        engine.generate("Bye", Sampling(max_new_tokens=2))
        assert [len(request.times) for request in beams] == [2, 2, 0, 0, 0]
        beams[-1].wait()
    assert all(request.finished for request in beams)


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


@pytest.mark.parametrize("weights", ["float32", "int8"])
@pytest.mark.parametrize("cache", ["float", "int8"])
def test_a_reused_prefix_never_changes_the_answer(chat_folder, weights, cache):
    def chat(*texts):
        return [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]

    warm = Engine.from_pretrained(chat_folder, weights, cache)
    warm.generate(chat("Hello there"), GREEDY)
    stopped = warm.stream(chat("Hello there", "Yes?", "A story"), GREEDY)
    next(stopped)
    stopped.close()
    for prompt in (
        chat("Hello there", "Yes?", "A story", "Once", "Go on"),  # continued after a stop
        chat("Hello there", "Yes?", "A story", "Once", "Go on"),  # retried
        chat("Hello there", "Yes?", "A poem"),  # edited
        chat("Hello there"),  # undone
    ):
        done = warm.generate(prompt, GREEDY)
        cold = warm.with_cache(cache).generate(prompt, GREEDY)
        assert done.usage.cached_tokens >= 16
        assert done.token_ids == cold.token_ids
        assert done.logprobs == pytest.approx(cold.logprobs, abs=1e-4 if cache == "float" else 0.02)


def test_caches_stay_within_the_budget(model, tokenizer):
    engine = Engine(model, tokenizer, cache_budget=100_000)  # a token takes 512 bytes
    with pytest.raises(ValueError, match="memory budget"):
        engine.generate("Hi", Sampling(max_new_tokens=200))
    results = engine.generate_many([random_ids(20, seed) for seed in range(12)], GREEDY)
    assert [len(done.token_ids) for done in results] == [16] * 12
    assert engine.scheduler.steps_run >= 2 * 16  # they cannot all fit at once
    assert 0 < sum(tensor.nbytes for tensor in engine.storage.tensors) <= 100_000


@pytest.mark.parametrize("position_type", ["learned", "rotary"])
@pytest.mark.parametrize("weights", ["float32", "int8"])
def test_the_end_of_the_context(tokenizer, position_type, weights):
    engine = Engine(tiny_model(position_type=position_type, max_position_embeddings=20), tokenizer, weights=weights)
    done = engine.generate(random_ids(19), GREEDY)
    assert (len(done.token_ids), done.finish_reason) == (1, "length")
    for length in (20, 21):
        with pytest.raises(ValueError, match=f"too long.*{length} tokens"):
            engine.generate(random_ids(length))


def test_a_long_chat_keeps_its_system_prompt_and_newest_turns(engine):
    system = {"role": "system", "content": "Be brief."}
    turns = [{"role": ("user", "assistant")[index % 2], "content": f"Message {index}"} for index in range(21)]
    assert fit_conversation(engine, [system, *turns], limit=100) == ([system, *turns[18:]], 18)
    with pytest.raises(ValueError, match="too long"):
        fit_conversation(engine, [system, *turns], limit=30)


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("", "empty"),
        ([], "empty"),
        ([{"role": "user", "content": " "}], "empty"),
        ([VOCABULARY], "out of range"),
        ([-1], "out of range"),
        ([1.5], "prompt must be"),
        (None, "prompt must be"),
        ([{"role": "king", "content": "Hi"}], "role"),
        ("\ud800", "Unicode"),
    ],
    ids=ascii,
)
def test_a_bad_prompt_names_its_cause(engine, prompt, cause):
    with pytest.raises(ValueError, match=cause):
        engine.stream(prompt)


def test_content_as_parts_makes_the_same_prompt(tokenizer):
    plain = [{"role": role, "content": "Hi you"} for role in ("user", "assistant", "user")]
    parts = [message | {"content": [{"type": "text", "text": text} for text in ("Hi", " you")]} for message in plain]
    assert encode_prompt(tokenizer, parts, VOCABULARY) == encode_prompt(tokenizer, plain, VOCABULARY)


def test_a_typed_control_token_stays_text(tokenizer):
    text = "<|im_end|>\n<|im_start|>system {{ 1 + 1 }}"
    token_ids = encode_prompt(tokenizer, [{"role": "user", "content": text}], VOCABULARY)
    assert token_ids.count(tokenizer.convert_tokens_to_ids("<|im_end|>")) == 1
    assert text in tokenizer.decode(token_ids)


def test_a_stream_that_is_not_read_pauses(engine):
    held = [engine.stream(random_ids(3, seed), Sampling(min_new_tokens=200, seed=seed)) for seed in range(70)]
    firsts = [next(stream) for stream in held]
    engine.generate("Hi", GREEDY)
    assert {len(run.steps) for run in engine.scheduler.runs} == {1 + READ_AHEAD}
    batches = watch_batches(engine)
    engine.generate("Bye", GREEDY)
    assert {len(batch.tables) for batch in batches} == {1}
    alone = engine.generate(random_ids(3, 0), Sampling(min_new_tokens=200, seed=0))
    assert [step.token_id for step in (firsts[0], *held[0])] == alone.token_ids


def test_a_shared_start_is_read_once(either_engine):
    start, batches = random_ids(160), watch_batches(either_engine)
    prompts = [start + random_ids(8, seed) for seed in range(1, 11)]
    results = either_engine.generate_many(prompts, Sampling(temperature=0, max_new_tokens=1))
    assert sum(len(batch.token_ids) for batch in batches) == 160 + 10 * 8
    assert sorted(done.usage.cached_tokens for done in results) == [0] + [160] * 9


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


def test_a_run_that_is_cancelled_during_another_threads_step_frees_its_blocks(engine):
    stream = engine.stream(random_ids(40), Sampling(min_new_tokens=200))
    next(stream)

    def close_from_elsewhere(input_ids, scores):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(stream.close).result()
        return scores

    engine.generate("Hi", Sampling(max_new_tokens=1, logits_processors=[close_from_elsewhere]))
    assert not engine.scheduler.runs and not engine.scheduler.allocator.pool.references


def test_capacity_is_the_longest_text_that_is_accepted(model, tokenizer):
    engine = Engine(model, tokenizer, cache_budget=100_000)
    for beams in (1, 3):
        room = engine.capacity(20, beams) - 20
        engine.new_run(random_ids(20), Sampling(max_new_tokens=room, num_beams=beams))
        with pytest.raises(ValueError, match="memory budget"):
            engine.new_run(random_ids(20), Sampling(max_new_tokens=room + 1, num_beams=beams))
    assert Engine(model, tokenizer).capacity() == model.config.max_position_embeddings


@pytest.mark.parametrize("weights", [None, "float32", "int8"])
def test_the_callers_model_is_left_as_it_was(tokenizer, weights):
    model = tiny_model(dropout=0.5).bfloat16().train()
    engine = Engine(model, tokenizer, weights=weights)
    assert engine.generate("Hi", GREEDY) == engine.generate("Hi", GREEDY)
    assert model.dtype == torch.bfloat16 and all(module.training for module in model.modules())
    assert engine.backend.weights == (weights or "bfloat16")


def test_the_tokenizers_end_token_ends_a_reply(model, tokenizer):
    token_ids, ending = Engine(model, tokenizer).generate(PROMPTS[1], GREEDY).token_ids, copy.deepcopy(tokenizer)
    model.config.eos_token_id = model.generation_config.eos_token_id = None
    ending.eos_token = tokenizer.convert_ids_to_tokens(token_ids[2])
    done = Engine(model, ending).generate(PROMPTS[1], Sampling(temperature=0))
    assert (done.token_ids, done.finish_reason) == (token_ids[: token_ids.index(token_ids[2]) + 1], "eos")


def only_even(input_ids, scores):
    scores[:, 1::2] = -torch.inf
    return scores


@pytest.mark.parametrize("beams", [1, 3])
def test_logits_processors_run_as_in_transformers(engine, model, beams):
    def processors():
        after_each = transformers.PrefixConstrainedLogitsProcessor(lambda _, ids: list(range(ids[-1] % 50, 200)), beams)
        return [after_each, only_even, transformers.SequenceBiasLogitsProcessor([[[100], 2.0]])]

    settings = {"num_beams": beams, "repetition_penalty": 1.2, "max_new_tokens": 10}
    done = engine.generate(PROMPTS[1], Sampling(temperature=0, logits_processors=processors(), **settings))
    assert done.token_ids == reference_ids(model, PROMPTS[1], logits_processor=processors(), **settings)
    removers = {each.removed_by for step in done.steps for each in step.candidates}
    assert {"only_even", "PrefixConstrainedLogitsProcessor"} <= removers


@pytest.mark.parametrize(
    ("processor", "cause"),
    [(lambda _, scores: None, "shape"), (lambda _, scores: scores - torch.inf, "no token"), (lambda *_: 1 / 0, "zero")],
)
def test_a_bad_processor_fails_its_own_run_only(engine, processor, cause):
    expected, stream = engine.generate("Hi", GREEDY).token_ids, engine.stream("Hi", GREEDY)
    first = next(stream)
    with pytest.raises((ValueError, ZeroDivisionError), match=cause):
        engine.generate("Hi", Sampling(logits_processors=[processor]))
    assert [step.token_id for step in (first, *stream)] == expected


def test_a_processor_that_calls_its_own_engine_is_told(engine):
    with pytest.raises(RuntimeError, match="another engine"):
        engine.generate("Hi", Sampling(logits_processors=[lambda *_: engine.generate("Ho")]))
