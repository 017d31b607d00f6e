import pytest
import torch
from answers import GENERATION, answer, assert_named

from gpt_decoder import study

GREEDY = """
def mine(ids, count):
    text = list(ids)
    for _ in range(count):
        text.append(int(model(torch.tensor([text])).logits[0, -1].argmax()))
    return text[len(ids):]
"""


def with_tensors(model, prompt, count, end):
    cache, new = model.new_cache(), torch.zeros(1, 0, dtype=torch.long)
    logits = model(torch.tensor(prompt)[None], cache)
    while new.shape[1] < count and end not in new:
        new = torch.cat((new, logits[:, -1].softmax(-1).topk(1).indices), dim=1)
        logits = model(new[:, -1:], cache)
    return new[0]


def test_right_generation():
    one_by_one = answer(
        GENERATION,
        "    for _",
        "    for t in prompt[:-1]: model(torch.tensor([[t]]), cache)\n    for _",
        "[], prompt",
        "[], prompt[-1:]",
    )
    for mine in (answer(GENERATION), with_tensors, one_by_one):
        verdict = study.check_generation(mine)
        assert verdict and not verdict.explanation


def test_a_loop_with_no_cache_is_right_and_is_told_what_it_wastes():
    verdict = study.check_generation(answer(GENERATION, "[unread]), cache)", "[prompt + new]))"))
    assert verdict and "again and again" in repr(verdict)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        (("return new", "return prompt + new"), "prompt_returned"),
        (("range(count)", "range(count + 1)"), "one_too_many"),
        (("range(count)", "range(1, count)"), "one_too_few"),
        (("range(count)", "range(len(prompt), count)"), "prompt_counted"),
        (("[0, -1]", "[0, 0]"), "first_position"),
        (("argmax", "argmin"), "least_likely"),
        (("unread = [token]", "pass"), "token_not_fed"),
        (("unread = [token]", "unread = prompt + new"), "read_twice"),
        (("]), cache)", "]), model.new_cache())"), "context_lost"),
        (("break", "pass"), "end_ignored"),
        (("break", "return new[:-1]"), "end_dropped"),
        (("new.append(token)", "new.append(token); prompt.append(token)"), "prompt_changed"),
        (("token == end", "token == 0"), ""),
        (("range(count)", "range(30)"), "ignored"),
    ],
    ids=str,
)
def test_wrong_generation(changes, mistakes):
    assert_named(study.check_generation(answer(GENERATION, *changes)), mistakes)


def test_a_loop_that_never_ends_is_stopped():
    verdict = study.check_generation(answer(GENERATION, "for _ in range(count)", "while True", "break", "pass"))
    assert not verdict and "does not end" in repr(verdict)


def test_right_greedy(model):
    def recursive(ids, count):
        token = model(torch.tensor([ids])).logits[0, -1].argmax()
        return [token, *(recursive([*ids, token.item()], count - 1) if count > 1 else ())]

    def with_generate(ids, count):
        return model.generate(torch.tensor([ids]), max_new_tokens=count, eos_token_id=None)[0, len(ids) :]

    for mine in (answer(GREEDY, model=model), recursive, with_generate):
        assert study.check_greedy(mine, model)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        (("text[len(ids):]", "text"), "prompt_returned"),
        (("range(count)", "range(count + 1)"), "one_too_many"),
        (("[0, -1]", "[0, 0]"), "first_position"),
        (("argmax", "argmin"), "least_likely"),
        (("[text]", "[ids]"), "token_not_fed"),
        (("[text]", "[text[-1:]]"), "context_lost"),
        (("list(ids)", "ids", "len(ids):", "-count:"), "prompt_changed"),
        (("range(count)", "range(12)"), "ignored"),
    ],
    ids=str,
)
def test_wrong_greedy(model, changes, mistakes):
    assert_named(study.check_greedy(answer(GREEDY, *changes, model=model), model), mistakes)
