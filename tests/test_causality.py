import pytest
import torch
from support import tiny_model, tiny_reference
from torch import nn
from torch.nn import functional

from gpt_decoder import check_causality, study


class Nano(nn.Module):
    """As students write it: small initial weights, a short context, and (logits, loss) as the result."""

    def __init__(self, mask="before", last_only=False, context=8):
        super().__init__()
        torch.manual_seed(0)
        self.tokens, self.positions = nn.Embedding(50, 32), nn.Embedding(context, 32)
        self.qkv, self.out, self.dropout = nn.Linear(32, 96, False), nn.Linear(32, 32, False), nn.Dropout(0.5)
        for weight in self.parameters():
            nn.init.normal_(weight, std=0.02)
        self.mask, self.last_only = mask, last_only

    def forward(self, idx, targets=None):
        hidden = self.tokens(idx) + self.positions(torch.arange(idx.shape[1]))
        query, key, value = self.qkv(functional.layer_norm(hidden, [32])).chunk(3, dim=-1)
        scores = query @ key.mT / 32**0.5
        seen = torch.ones_like(scores).tril({"none": 99, "off by one": 1}.get(self.mask, 0))
        if self.mask in ("after", "renormalised"):
            weights = scores.softmax(-1) * seen
            weights = weights / weights.sum(-1, keepdim=True) if self.mask == "renormalised" else weights
        else:
            weights = scores.masked_fill(seen == 0, -torch.inf).softmax(-1)
        logits = functional.layer_norm(hidden + self.dropout(self.out(weights @ value)), [32]) @ self.tokens.weight.T
        return logits[:, -1:] if self.last_only and targets is None else logits, None


@pytest.mark.parametrize("last_only", [False, True])
@pytest.mark.parametrize("mask", ["before", "renormalised", "none", "off by one", "after"])
def test_a_students_model(mask, last_only):
    model = Nano(mask, last_only)
    report = check_causality(model)
    assert bool(report) == (mask in ("before", "renormalised")) and report.future_attention is None
    assert model.training
    if mask == "off by one":
        assert report.leak[1] == report.leak[0] + 1


def test_a_plain_function_with_dropout():
    assert check_causality(lambda ids, model=Nano(): model(ids)[0], vocab_size=50)  # noqa: B008
    assert not check_causality(lambda ids: functional.one_hot(ids.flip(1), 50), vocab_size=50)


def test_a_leak_at_one_position_only():
    def model(ids):
        logits = functional.one_hot(ids, 50).float()
        logits[:, 3] += logits[:, 4]
        return logits

    assert check_causality(model).leak == (3, 4)


def test_a_model_of_transformers():
    assert check_causality(tiny_reference("gpt2"))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda ids: functional.one_hot(ids[:, -1:], 50), "every position"),
        (lambda ids: torch.zeros(*ids.shape, 50), "do not change"),
        (lambda ids: torch.full((*ids.shape, 50), torch.nan), "NaN"),
        (lambda ids: ids.view(1, 16, 1), "give token_ids"),
        ("french-tiny", "must be a model"),
    ],
)
def test_what_cannot_be_judged_is_not_passed(model, cause):
    with pytest.raises(ValueError, match=cause):
        check_causality(model)


def test_it_speaks_the_chosen_language():
    report = check_causality(tiny_model(is_causal=False))
    study.set_language("fr")
    try:
        assert "échoué" in repr(report) and "échoué" in str(report) and "❌" in report._repr_html_()  # noqa: SLF001
    finally:
        study.set_language(None)
