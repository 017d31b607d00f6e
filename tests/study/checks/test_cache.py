import pytest
import torch
from answers import ATTENTION, CACHE, OVER_THE_CACHE, answer, assert_named

from gpt_decoder import study

START = "sum(key.shape[2] for key in self.keys)"


class Preallocated:
    def __init__(self):
        self.length = 0

    def positions(self, count):
        return range(self.length, self.length + count)

    def update(self, key, value):
        if not self.length:
            self.both = torch.empty(2, *key.shape[:2], 256, key.shape[3])
        start, self.length = self.length, self.length + key.shape[2]
        self.both[:, :, :, start : self.length] = torch.stack((key, value))
        return self.both[0, :, :, : self.length], self.both[1, :, :, : self.length]


class Counting(torch.nn.Module):
    keys = values = None
    seen = 0

    def positions(self, count):
        self.seen += count
        return torch.arange(self.seen)[-count:]

    def update(self, key, value):
        if self.keys is not None:
            key, value = torch.cat([self.keys, key], -2), torch.cat([self.values, value], -2)
        self.keys, self.values = key, value
        return [key, value]


@pytest.mark.parametrize("mine", [answer(CACHE), Preallocated, Counting])
def test_right(mine):
    assert study.check_cache(mine, answer(ATTENTION, *OVER_THE_CACHE))


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        ((START, "0"), "positions_restart"),
        ((START, "len(self.keys)"), "positions_count_calls"),
        ((START, f"1 + {START}"), "positions_off_by_one"),
        ((START, "self.keys[0].shape[1] if self.keys else 0"), "positions_wrong_axis"),
        (("arange(start, ", "arange("), "positions_all"),
        (("torch.arange(start, start + count)", "torch.tensor([start])"), ""),
        (("return torch.cat(self.keys, dim=2), torch.cat(self.values, dim=2)", "return key, value"), "cache_forgets"),
        ((".append(", ".insert(0, "), "cache_order"),
        (("dim=2", "dim=1"), "cache_axis"),
        (("torch.cat(self.values, dim=2)", "value"), "cache_keys_only"),
        (("values.append(value)", "values.append(key)"), "cache_swapped"),
        (("def __init__(self):\n        self.keys, self.values", "keys, values"), "cache_shared"),
    ],
    ids=str,
)
def test_wrong_cache(changes, mistakes):
    assert_named(study.check_cache(answer(CACHE, *changes), answer(ATTENTION, *OVER_THE_CACHE)), mistakes)


@pytest.mark.parametrize(("changes", "mistakes"), [((), "mask_restarts"), (("tril(0)", "tril(999)"), "no_mask")])
def test_wrong_attention_over_the_cache(changes, mistakes):
    assert_named(study.check_cache(answer(CACHE), answer(ATTENTION, *changes)), mistakes)
