from dataclasses import replace

import pytest
from support import random_ids, tiny_model, watch_batches

from gpt_decoder import Engine, Sampling
from gpt_decoder.decoding.lookup import look_up
from gpt_decoder.study.speculation import measure_speculation

PROMPT = "Il était une fois un roi. Il était une fois une reine. Il était une fois un roi. Il était"
SETTINGS = [
    {"temperature": 0},
    {"temperature": 0.3, "top_k": 20, "top_p": 0.9, "min_p": 0.01},
    {"temperature": 0.5, "repetition_penalty": 1.05, "no_repeat_ngram_size": 6, "min_new_tokens": 9},
    {"temperature": 0, "stop": ["reine"]},
    {"temperature": 0.3, "regex": "( une fois un roi. Il était){3}"},
]


@pytest.mark.parametrize(("weights", "tolerance"), [("int8", 0), ("float32", 1e-4)])
@pytest.mark.parametrize("draft", ["lookup", "french-tiny"])
def test_a_draft_changes_nothing_but_the_number_of_steps(weights, tolerance, draft):
    drafted = Engine.from_pretrained("french-tiny", weights, draft=draft)
    plain, accepted = drafted.with_cache("float", draft="off"), 0
    for settings in SETTINGS:
        ours, expected = (
            each.generate(PROMPT, Sampling(max_new_tokens=40, seed=2, **settings)) for each in (drafted, plain)
        )
        assert (ours.text, ours.token_ids, ours.finish_reason) == (
            expected.text,
            expected.token_ids,
            expected.finish_reason,
        )
        assert ours.logprobs == pytest.approx(expected.logprobs, abs=tolerance, rel=0)
        assert not any(step.from_draft for step in expected.steps)
        accepted += sum(step.from_draft for step in ours.steps)
    assert accepted > 20
    assert drafted.scheduler.steps_run <= plain.scheduler.steps_run - accepted + len(SETTINGS)


def test_a_processor_sees_each_real_position_once():
    lengths = []
    sampling = Sampling(
        0, max_new_tokens=20, logits_processors=[lambda ids, scores: lengths.append(ids.shape[1]) or scores]
    )
    done = Engine.from_pretrained("french-tiny", draft="french-tiny").generate(PROMPT, sampling)
    assert lengths == list(range(done.usage.prompt_tokens, done.usage.prompt_tokens + 20))


def test_no_draft_in_a_busy_batch():
    engine, sampling = (
        Engine.from_pretrained("french-tiny", draft="lookup"),
        Sampling(max_new_tokens=12, **SETTINGS[-1]),
    )
    results = engine.generate_many([PROMPT] * 6, replace(sampling, min_new_tokens=12))
    assert not any(step.from_draft for done in results for step in done.steps)
    assert any(step.from_draft for step in engine.generate(PROMPT, sampling).steps)


def test_a_draft_that_is_always_wrong_is_soon_given_up(tokenizer, chat_folder):
    engine = Engine(tiny_model(hidden_size=128), tokenizer, draft=chat_folder)
    batches = watch_batches(engine)
    engine.generate(random_ids(5), Sampling(0, min_new_tokens=100, max_new_tokens=100))
    assert len(batches[1].token_ids) > 1
    assert sum(len(batch.token_ids) - 1 for batch in batches[-40:]) <= 10


@pytest.mark.parametrize(("sharpness", "draft_length"), [(0.01, 1), (1000, 5)])
def test_a_draft_model_writes_more_when_it_is_sure(tokenizer, tmp_path, sharpness, draft_length):
    model = tiny_model()
    model.model.norm.weight.data *= sharpness
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    engine = Engine.from_pretrained(tmp_path, draft=tmp_path)
    batches = watch_batches(engine)
    engine.generate(random_ids(5), Sampling(0, min_new_tokens=20, max_new_tokens=20))
    assert [len(batch.token_ids) - 1 for batch in batches[1:3]] == [draft_length] * 2


def test_a_draft_model_with_another_vocabulary_is_refused(chat_folder):
    with pytest.raises(ValueError, match="another vocabulary"):
        Engine.from_pretrained("french-tiny", draft=chat_folder)


def test_lookup_prefers_the_longest_match_and_then_the_latest():
    assert look_up([1, 2, 3, 4, 5, 9, 3, 7, 1, 2, 3], 2) == ([4, 5], 3)
    assert look_up([1, 2, 1, 3, 1], 3) == ([3, 1, 3], 1)
    assert look_up([1, 2, 3], 3) == ([], 0)


def test_the_study_marks_the_accepted_tokens():
    engine = Engine.from_pretrained("french-tiny")
    *_, result = measure_speculation(engine, PROMPT, 30)
    assert "".join(result.labels) == engine.generate(PROMPT, Sampling(0, max_new_tokens=30)).text
    assert result.accepted_share == sum(step.from_draft for step in result.steps) / 30 > 0


@pytest.mark.parametrize("name", ["top_k", "temperature", "mine"])
def test_a_processor_never_sees_a_draft_models_guesses_whatever_its_name(name):
    def processor(input_ids, scores):
        lengths.append(input_ids.shape[1])
        return scores

    processor.__name__, lengths = name, []
    engine = Engine.from_pretrained("french-tiny", draft="french-tiny")
    done = engine.generate(PROMPT, Sampling(temperature=0, max_new_tokens=12, logits_processors=[processor]))
    assert any(step.from_draft for step in done.steps)
    assert lengths == list(range(done.usage.prompt_tokens, done.usage.prompt_tokens + len(done.steps)))
