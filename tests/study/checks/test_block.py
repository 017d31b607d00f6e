import pytest
from answers import BLOCK, answer, assert_named
from torch.nn import functional

from gpt_decoder import study


def as_a_closure(norm_1, attention, norm_2, gate, up, down):
    def block(x, cache):
        x += attention(norm_1(x), cache=cache)
        return down(up(norm_2(x)) * functional.silu(gate(norm_2(x)))) + x

    return block


@pytest.mark.parametrize(
    "mine",
    [answer(BLOCK), answer(BLOCK, "F.silu(self.gate(h))", "self.gate(h) * self.gate(h).sigmoid()"), as_a_closure],
)
def test_right(mine):
    assert study.check_block(mine)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        (("y = x + ", "y = "), "no_residual"),
        (("return y + ", "return "), "no_residual"),
        (("y = x + ", "y = ", "return y + ", "return "), "no_residual"),
        (("y = x + ", "y = self.n1(x) + ", "return y + ", "return h + "), "residual_of_norm"),
        (("return y + ", "return h + "), "residual_of_norm"),
        (("return y + ", "return x + "), "residual_of_input"),
        (("self.n2(y)", "y"), "no_norm"),
        (("self.n2(y)", "self.n1(y)"), "norms_mixed"),
        (("self.n2(y)", "self.n2(x)"), "sublayers_parallel"),
        (
            ("x + self.attention(self.n1(x), cache)", "self.n1(x + self.attention(x, cache))", "self.n2(y)", "y")
            + ("return y", "return self.n2(y", "self.up(h))", "self.up(h)))"),
            "norm_after",
        ),
        (("F.silu", ""), "no_activation"),
        (("F.silu", "F.gelu"), "other_activation"),
        (("self.gate, self.up,", "self.up, self.gate,"), "gate_misplaced"),
        (("self.n1(x), cache", "self.n1(x)"), "cache_not_passed"),
        (("y = x + ", "y = ", "F.silu", "F.relu"), "no_residual other_activation"),
    ],
    ids=str,
)
def test_wrong(changes, mistakes):
    assert_named(study.check_block(answer(BLOCK, *changes)), mistakes)
