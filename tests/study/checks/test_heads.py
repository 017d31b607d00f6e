import pytest
import torch
from answers import assert_named

from gpt_decoder import study

RIGHT = {
    "my_split": lambda x, size: x.view(*x.shape[:2], -1, size).transpose(1, 2),
    "my_share": lambda x, heads: x.repeat_interleave(heads // x.shape[1], 1),
    "my_merge": lambda x: x.transpose(1, 2).flatten(2),
}
BY_LISTS = {
    "my_split": lambda x, size: torch.stack(x.split(size, -1), 1),
    "my_share": lambda x, heads: x[:, [head * x.shape[1] // heads for head in range(heads)]],
    "my_merge": lambda x: torch.cat(x.unbind(1), -1),
}
BY_VIEWS = {
    "my_split": lambda x, size: x.unfold(-1, size, size).movedim(2, 1),
    "my_share": lambda x, heads: x[:, :, None].expand(-1, -1, heads // x.shape[1], -1, -1).flatten(1, 2),
    "my_merge": lambda x: x.permute(0, 2, 1, 3).contiguous().view(len(x), x.shape[2], -1),
}


@pytest.mark.parametrize("mine", [RIGHT, BY_LISTS, BY_VIEWS])
def test_right(mine):
    assert study.check_heads(**mine)


@pytest.mark.parametrize(
    ("name", "mine", "mistakes"),
    [
        ("my_split", lambda x, size: x.view(len(x), -1, x.shape[1], size), "split_by_reshape"),
        ("my_split", lambda x, size: x.unflatten(-1, (size, -1)).movedim(3, 1), "split_interleaved"),
        ("my_split", lambda x, size: x.unflatten(-1, (size, -1)).transpose(1, 2), "size_as_count"),
        ("my_split", lambda x, size: x.unflatten(-1, (-1, size)), "heads_not_moved"),
        ("my_split", lambda x, size: x.unflatten(-1, (2, -1)).transpose(1, 2), ""),
        ("my_share", lambda x, heads: x, "not_shared"),
        ("my_share", lambda x, heads: x.repeat_interleave(heads, 1), "too_many_copies"),
        ("my_share", lambda x, heads: torch.cat([x] * (heads // x.shape[1]), 1), "shared_in_turn"),
        ("my_share", lambda x, heads: x[:, [0] * heads], "first_head_only"),
        ("my_share", lambda x, heads: x.repeat_interleave(heads // x.shape[1], 2), "tokens_repeated"),
        ("my_share", lambda x, heads: x.repeat_interleave(2, 1), "ignored"),
        ("my_merge", lambda x: x.reshape(len(x), x.shape[2], -1), "merged_by_reshape"),
        ("my_merge", lambda x: x.sum(1), "heads_averaged"),
    ],
)
def test_wrong(name, mine, mistakes):
    assert_named(study.check_heads(**RIGHT | {name: mine}), mistakes)
