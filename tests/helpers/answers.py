"""Students' answers to the exercises. A wrong one is a right one's source with some text replaced."""

import linecache
import math
from itertools import count

import torch
from torch import nn
from torch.nn import functional

from gpt_decoder.display.language import STRINGS

_cells = count()


def answer(source, *changes, name="mine", **known):
    """Run a cell as Jupyter would. `changes` are the old and the new text of each change, in turn."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new)
    file, names = f"cell-{next(_cells)}.py", {"torch": torch, "nn": nn, "F": functional, "math": math, **known}
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec"), names)
    return names[name]


def assert_named(verdict, mistakes):
    """`mistakes` is their keys with spaces between them, and is empty for a mistake that has no name."""
    assert not verdict and sorted(verdict.mistakes) == sorted(mistakes.split()), verdict
    for mistake in verdict.mistakes:
        assert STRINGS["mistake"][mistake]["en"][:20] in repr(verdict)


ATTENTION = """
def mine(query, key, value):
    scores = query @ key.transpose(-2, -1) / math.sqrt(query.shape[-1])
    seen = torch.ones(query.shape[2], key.shape[2]).tril(0).bool()
    weights = scores.masked_fill(~seen, -math.inf).softmax(dim=-1)
    return weights @ value
"""
OVER_THE_CACHE = ("tril(0)", "tril(key.shape[2] - query.shape[2])")

CACHE = """
class mine:
    def __init__(self):
        self.keys, self.values = [], []

    def positions(self, count):
        start = sum(key.shape[2] for key in self.keys)
        return torch.arange(start, start + count)

    def update(self, key, value):
        self.keys.append(key)
        self.values.append(value)
        return torch.cat(self.keys, dim=2), torch.cat(self.values, dim=2)
"""

BLOCK = """
class mine(nn.Module):
    def __init__(self, norm_1, attention, norm_2, gate, up, down):
        super().__init__()
        self.n1, self.attention, self.n2, self.gate, self.up, self.down = norm_1, attention, norm_2, gate, up, down

    def forward(self, x, cache):
        y = x + self.attention(self.n1(x), cache)
        h = self.n2(y)
        return y + self.down(F.silu(self.gate(h)) * self.up(h))
"""

STEP = """
def mine(model, optimizer, ids):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(ids)[:, :-1].flatten(0, 1), ids[:, 1:].flatten())
    loss.backward()
    optimizer.step()
    return loss.item()
"""

GENERATION = """
def mine(model, prompt, count, end):
    cache, new, unread = model.new_cache(), [], prompt
    for _ in range(count):
        token = model(torch.tensor([unread]), cache)[0, -1].argmax().item()
        new.append(token)
        if token == end:
            break
        unread = [token]
    return new
"""
