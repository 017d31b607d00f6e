"""What every check shows, whatever its exercise."""

import re

import pytest
import torch
from answers import ATTENTION, STEP, answer
from drawings import Parsed, speaking
from support import ROOT

from gpt_decoder import study
from gpt_decoder.display.language import STRINGS
from gpt_decoder.study.checks.failures import ADVICE


def test_a_failure_shows_the_smallest_input_with_both_results_in_the_students_language():
    mine = answer(ATTENTION, "tril(0)", "tril(9999)")
    verdict = study.check_attention(mine)
    assert verdict.inputs["query"].shape == (1, 1, 2, 1)
    torch.testing.assert_close(verdict.came, mine(**verdict.inputs))
    torch.testing.assert_close(verdict.expected, answer(ATTENTION)(**verdict.inputs))
    with speaking("fr"):
        for shown in (repr(verdict), Parsed(verdict).text):
            assert "pas de masque" in shown and "Attendu" in shown and "query = torch.tensor([[[[" in shown


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (("key.transpose(-2, -1)", "key"), ["RuntimeError", "line 3, in mine: scores = query @ key", "shapes do not"]),
        (("weights @ value", "torch.einsum('qk,kd', weights, value)"), ["RuntimeError: einsum"]),
        (("math.sqrt", "sqrt"), ["NameError", "does not know this name"]),
        ((".bool()", "", "~seen", "seen"), ["booleans"]),
        (("weights @ value", "(weights @ value).transpose(1, 2)"), ["shape [1, 2, 1, 1]", "shape [1, 1, 2, 1]"]),
        (("weights @ value", "'<b>'"), ["should be a tensor, and its type is str"]),
        (("return weights @ value", "weights @ value"), ["return missing"]),
        (("weights @ value", "..."), ["still a “...”"]),
        (("return weights @ value", "raise NotImplementedError"), ["still a “...”"]),
    ],
    ids=str,
)
def test_an_exception_a_wrong_shape_or_a_blank_is_explained(changes, said):
    verdict = study.check_attention(answer(ATTENTION, *changes))
    drawing = Parsed(verdict)
    assert not verdict and all(words in drawing.text for words in said) and "b" not in drawing.tags


def test_a_blank_in_an_earlier_exercise_is_called_missing():
    assert study.check_step(answer(STEP, "loss.backward()", "(...).backward()")).status == "missing"


def test_every_known_mistake_and_every_advice_has_its_words():
    sources = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("gpt_decoder/study/checks/*.py"))
    quoted = set(re.findall(r'"(\w+)(?:/[\w/]+)?"', sources))
    asked = set(re.findall(r'"(\w+)(?:/[\w/]+)?" (?:not )?in (?:self\.)?made', sources))
    assert asked <= STRINGS["mistake"].keys() <= quoted and set(ADVICE.values()) == STRINGS["advice"].keys()
