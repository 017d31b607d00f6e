import pytest
import torch
from answers import answer, assert_named
from transformers import TopPLogitsWarper

from gpt_decoder import study

TOP_P = """
def mine(input_ids, scores, p=0.5):
    probabilities, order = scores.softmax(-1).sort(descending=True)
    removed = probabilities.cumsum(-1) - probabilities >= p
    return scores.masked_fill(removed.scatter(-1, order, removed), -math.inf)
"""
CONFIDENCE = "mine = lambda logits, ids: logits.softmax(-1)[torch.arange(len(ids)), ids].prod()"


def one_by_one(input_ids, scores, p):
    kept, total = torch.full_like(scores, -1e9), 0
    for token in scores[0].argsort(descending=True):
        kept[0, token] = scores.log_softmax(-1)[0, token]
        if (total := total + kept[0, token].exp()) > p:
            return kept


@pytest.mark.parametrize("mine", [answer(TOP_P), one_by_one, lambda ids, scores, p: TopPLogitsWarper(p)(ids, scores)])
def test_right_top_p(mine):
    assert study.check_top_p(mine)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        ((">= p", ">= 0.5"), "ignored"),
        ((" - probabilities >=", " >"), "crossing_dropped"),
        ((" - probabilities >= p", " > p; removed[:, 0] = False"), "crossing_dropped"),
        (("probabilities.cumsum(-1) - probabilities >= p", "probabilities < p"), "each_against_p"),
        (("descending=True", ""), "sorted_upwards"),
        (("removed.scatter(-1, order, removed)", "removed"), "order_lost"),
        (("-math.inf", "0"), "removed_with_zero"),
        (("fill(removed", "fill(~removed"), "kept_inverted"),
        (("return scores", "return scores.softmax(-1)"), "probabilities_returned"),
        (("scores.softmax(-1)", "scores.exp()"), ""),
    ],
    ids=str,
)
def test_wrong_top_p(changes, mistakes):
    assert_named(study.check_top_p(answer(TOP_P, *changes)), mistakes)


@pytest.mark.parametrize(
    "source",
    [
        CONFIDENCE,
        "mine = lambda logits, ids: F.cross_entropy(logits, ids, reduction='sum').neg().exp()",
        "mine = lambda logits, ids: math.prod(row.softmax(0)[token].item() for row, token in zip(logits, ids))",
    ],
)
def test_right_confidence(source):
    assert study.check_confidence(answer(source))


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        (("[torch.arange(len(ids)), ids]", ".amax(-1)"), "best_tokens"),
        ((", ids]", ", 0]"), "ignored"),
        (("len(ids)), ids]", "len(ids) - 1), ids[1:]]"), "needless_shift"),
        ((".softmax(-1)", ""), "raw_logits"),
        (("softmax(-1)", "softmax(0)"), "vocabulary_axis"),
        (("prod", "mean"), "not_multiplied"),
        (("prod", "log().sum"), "logarithm_returned"),
    ],
    ids=str,
)
def test_wrong_confidence(changes, mistakes):
    assert_named(study.check_confidence(answer(CONFIDENCE, *changes)), mistakes)
