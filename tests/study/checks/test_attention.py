import math

import pytest
import torch
from answers import ATTENTION, answer, assert_named
from torch.nn import functional

from gpt_decoder import study

MASKING = "scores.masked_fill(~seen, -math.inf).softmax(dim=-1)"
SCALING = " / math.sqrt(query.shape[-1])"


def row_by_row(query, key, value):
    rows = []
    for end in range(1, query.shape[2] + 1):
        scores = torch.einsum("bhd,bhkd->bhk", query[:, :, end - 1], key[:, :, :end]).double().mul(key.shape[3] ** -0.5)
        rows.append(
            torch.einsum("bhk,bhkd->bhd", scores.exp() / scores.exp().sum(-1, True), value[:, :, :end].double())
        )
    return torch.stack(rows, dim=2)


@pytest.mark.parametrize(
    "mine",
    [
        answer(ATTENTION),
        answer(ATTENTION, "-math.inf", "-1e4", "weights @ value", "weights @ value, weights"),
        answer(ATTENTION, SCALING, "", "    scores =", "    query /= query.shape[-1] ** 0.5\n    scores ="),
        answer(ATTENTION, MASKING, "F.normalize(scores.softmax(-1) * seen, p=1, dim=-1)"),
        lambda query, key, value: functional.scaled_dot_product_attention(query, key, value, is_causal=True),
        row_by_row,
    ],
)
def test_right_attention(mine):
    assert study.check_attention(mine)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        ((MASKING, "scores.softmax(-1)"), "no_mask"),
        (("tril(0)", "tril(1)"), "mask_ahead"),
        (("tril(0)", "tril(-1)"), "mask_behind"),
        (("tril(0)", "tril(-1)", "-math.inf", "-1e9"), "mask_behind"),
        (("tril(0)", "triu(0)"), "mask_reversed"),
        (("~seen", "seen"), "mask_inverted"),
        ((MASKING, "scores.softmax(-1) * seen"), "mask_after_softmax"),
        ((MASKING, "scores.softmax(-1).masked_fill(~seen, -math.inf)"), "mask_after_softmax"),
        (("-math.inf", "0"), "mask_with_zero"),
        ((MASKING, "(scores + seen).softmax(-1)"), "mask_added"),
        (("~seen", "scores.tril() == 0"), "mask_by_value"),
        ((SCALING, ""), "no_scale"),
        ((SCALING, " / query.shape[-1]"), "wrong_scale"),
        ((SCALING, " / 8"), "wrong_scale"),
        ((SCALING, " * query.shape[-1] ** 0.5"), "wrong_scale"),
        (("sqrt(query.shape[-1])", "sqrt(query.shape[-2])"), "wrong_scale"),
        (("sqrt(query.shape[-1])", "sqrt(query.shape[1] * query.shape[3])"), "wrong_scale"),
        ((SCALING, "", "weights @ value", f"weights @ value{SCALING}"), "scale_after_softmax"),
        (("dim=-1", "dim=-2"), "softmax_axis"),
        (("dim=-1", "dim=1"), "softmax_axis"),
        (("dim=-1", "dim=0", "-math.inf", "-1e9"), "softmax_axis"),
        ((MASKING, "scores * seen"), "no_softmax"),
        ((".softmax(dim=-1)", ""), "no_softmax"),
        (("query @ key.", "key @ query."), "swapped"),
        (("@ value", "@ key"), "keys_as_values"),
        ((" @ value", ""), "weights_returned"),
        ((MASKING, "scores.softmax(-1)", SCALING, ""), "no_mask no_scale"),
        (("query @ key.", "key @ query.", "tril(0)", "tril(1)", SCALING, " / 3"), "mask_ahead swapped wrong_scale"),
        (("weights @ value", "value"), "mask_diagonal"),
        (("torch.ones(query.shape[2], key.shape[2])", "torch.ones(16, 16)[: query.shape[2], : key.shape[2]]"), ""),
        (("weights @ value", "(weights @ value)[:1]"), ""),
        (("weights @ value", "weights @ value + 0.01"), ""),
    ],
    ids=str,
)
def test_wrong_attention(changes, mistakes):
    assert_named(study.check_attention(answer(ATTENTION, *changes)), mistakes)


@pytest.mark.parametrize(
    "mine",
    [
        lambda length: torch.ones(length, length).tril(),
        lambda length: ~torch.ones(length, length, dtype=torch.bool).triu(1),
        lambda length: torch.tensor([[column <= row for column in range(length)] for row in range(length)]),
    ],
)
def test_right_mask(mine):
    assert study.check_mask(mine)


@pytest.mark.parametrize(
    ("mine", "mistakes"),
    [
        (lambda length: torch.ones(length, length), "no_mask"),
        (lambda length: torch.ones(length, length).tril(1), "mask_ahead"),
        (lambda length: torch.ones(length, length).tril(-1), "mask_behind"),
        (lambda length: torch.ones(length, length).triu(), "mask_reversed"),
        (lambda length: torch.ones(length, length).triu(1), "mask_inverted"),
        (torch.eye, "mask_diagonal"),
        (lambda length: torch.full((length, length), -math.inf).triu(1), "mask_additive"),
        (lambda length: torch.ones(9, 9).tril(), "ignored"),
    ],
)
def test_wrong_mask(mine, mistakes):
    assert_named(study.check_mask(mine), mistakes)
