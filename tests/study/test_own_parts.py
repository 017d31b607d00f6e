import pytest
from answers import ATTENTION, BLOCK, CACHE, GENERATION, OVER_THE_CACHE, STEP, answer
from drawings import Parsed

from gpt_decoder import Engine, Sampling, study


def test_right_parts_write_the_engines_text():
    parts = {"cache": answer(CACHE), "block": answer(BLOCK), "generate": answer(GENERATION)}
    trial = study.run_with("Il était une fois", attention=answer(ATTENTION, *OVER_THE_CACHE), **parts)
    ours = Engine.from_pretrained("french-tiny", "float32").generate(trial.prompt, Sampling(0, max_new_tokens=30))
    assert trial and trial.text == ours.text


@pytest.mark.slow
def test_an_attention_that_knows_no_cache_runs_without_one():
    assert study.run_with(attention=answer(ATTENTION))


@pytest.mark.slow
@pytest.mark.parametrize(
    "parts",
    [
        {"attention": answer(ATTENTION, "dim=-1", "dim=-2")},
        {"share": lambda x, heads: x.repeat(1, 2, 1, 1)},
        {"cache": answer(CACHE, "arange(start, start + count)", "arange(count)")},
        {"block": answer(BLOCK, "y = x + ", "y = ")},
        {"generate": answer(GENERATION, "unread = [token]", "pass")},
    ],
    ids=lambda parts: next(iter(parts)),
)
def test_a_wrong_part_changes_the_text(parts):
    trial = study.run_with(**parts)
    assert not trial and trial.text != trial.our_text and trial.text in Parsed(trial).text


@pytest.mark.slow
def test_the_same_text_from_other_logits_does_not_pass():
    trial = study.run_with(attention=answer(ATTENTION, "weights @ value", "weights @ value * 1.002"))
    assert not trial and trial.text == trial.our_text and "by luck" in repr(trial)


@pytest.mark.slow
def test_training_teaches_the_sentence_only_with_shifted_labels():
    right, wrong = (study.run_with(step=answer(STEP, *changes)) for changes in ((), ("[:, :-1]", "", "[:, 1:]", "")))
    assert right and right.text.startswith(" ouvrit son ordinateur")
    assert not wrong and "ordinateur" not in wrong.text
    assert "ordinateur" not in study.run_with().text


def test_a_part_that_cannot_run_is_explained():
    assert study.run_with(merge=lambda x: ...).status == "missing"
    assert "RuntimeError" in repr(study.run_with(merge=lambda x: x))
    with pytest.raises(ValueError, match="no part named heads"):
        study.run_with(heads=print)
