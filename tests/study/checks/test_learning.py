import pytest
import torch
from answers import STEP, answer, assert_named
from torch.nn import functional

from gpt_decoder import study

LOSS = "mine = lambda logits, ids: F.cross_entropy(logits[..., :-1, :].flatten(0, -2), ids[..., 1:].flatten())"
PICKED = "mine = lambda logits, ids: -logits.softmax(-1).log()[..., :-1, :].gather(-1, ids[..., 1:, None]).mean()"
UNSHIFTED = ("..., :-1, :", "...", "..., 1:", "...")


def with_ignored_labels(logits, ids):
    labels = functional.pad(ids[..., 1:], (0, 1), value=-100)
    return functional.cross_entropy(logits.view(-1, logits.shape[-1]), labels.view(-1)).item()


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize("mine", [answer(LOSS), answer(PICKED), with_ignored_labels])
def test_right_loss(mine, batched):
    assert study.check_loss(mine, batched)


@pytest.mark.parametrize("batched", [True, False])
@pytest.mark.parametrize(
    ("source", "changes", "mistakes"),
    [
        (LOSS, UNSHIFTED, "not_shifted"),
        (LOSS, ("..., 1:", "..., :-1"), "not_shifted"),
        (LOSS, ("..., 1:", "..., :-1", "..., :-1, :", "..., 1:, :"), "shifted_backwards"),
        (LOSS, ("..., :-1, :", "...", "[..., 1:]", ".roll(-1, -1)"), "shift_wraps"),
        (LOSS, ("flatten())", "flatten(), reduction='sum')"), "loss_summed"),
        (LOSS, ("(logits[", "(logits.softmax(-1)["), "softmax_twice"),
        (LOSS, ("cross_entropy", "nll_loss"), "raw_logits"),
        (LOSS, ("flatten())", "flatten()).exp()"), "perplexity"),
        (PICKED, (".mean()", ".sum() / ids.numel()"), "loss_miscounted"),
        (PICKED, (".log()", ""), "no_logarithm"),
        (PICKED, (".log()", ".log2()"), "log_base"),
        (PICKED, ("-logits", "logits"), "loss_sign"),
        (PICKED, ("softmax(-1)", "softmax(-2)"), "vocabulary_axis"),
        (PICKED, (*UNSHIFTED, "mean", "sum"), "not_shifted loss_summed"),
        (PICKED, ("gather(-1, ids[..., 1:, None])", "amax(-1)"), "ignored"),
        (LOSS, ("flatten(0, -2)", "reshape(-1, 3072)"), ""),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_wrong_loss(source, changes, mistakes, batched):
    assert_named(study.check_loss(answer(source, *changes), batched), mistakes)


def without_backward(model, optimizer, ids):
    loss = functional.cross_entropy(model(ids[:, :-1]).transpose(1, 2), ids[:, 1:])
    weights = list(model.parameters())
    for weight, gradient in zip(weights, torch.autograd.grad(loss, weights), strict=True):
        weight.grad = gradient
    optimizer.step()
    return loss


@pytest.mark.parametrize(
    "mine",
    [
        answer(STEP),
        answer(STEP, "optimizer.zero_grad()", "model.train()", "    return", "    model.zero_grad()\n    return"),
        answer(STEP, "    optimizer.step", "    nn.utils.clip_grad_norm_(model.parameters(), 1)\n    optimizer.step"),
        without_backward,
    ],
)
def test_right_step(mine):
    with torch.no_grad():  # a student may have switched gradients off in an earlier cell
        assert study.check_step(mine)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        (("optimizer.zero_grad()", ""), "no_zero_grad"),
        (("loss.backward()", ""), "no_backward"),
        (("optimizer.step()", "optimizer.step"), "no_step"),
        (("optimizer.step()", "optimizer.zero_grad(); optimizer.step()"), "step_order"),
        (("optimizer.step()", "", "loss.backward()", "optimizer.step(); loss.backward()"), "step_order"),
        (("loss.backward()", "(-loss).backward()"), "ascent"),
        (("[:, :-1]", "", "[:, 1:]", ""), "not_shifted"),
        (("optimizer.step()", "torch.optim.SGD(model.parameters(), 1.0).step()"), ""),
    ],
    ids=str,
)
def test_wrong_step(changes, mistakes):
    assert_named(study.check_step(answer(STEP, *changes)), mistakes)
