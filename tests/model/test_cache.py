import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import random_ids

from gpt_decoder import GPTDecoderConfig, KVCache

CONFIG = GPTDecoderConfig(hidden_size=256, num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2)
ROWS = st.lists(st.integers(0, 2), min_size=3, max_size=3)
OPERATIONS = st.one_of(
    st.tuples(st.just("append"), st.integers(1, 5)),
    st.tuples(st.just("trim"), st.floats(0, 1)),
    st.tuples(st.just("reorder"), ROWS),
    st.tuples(st.just("fork"), ROWS),
)


def test_it_holds_only_the_key_value_heads():
    assert KVCache(CONFIG, capacity=10).nbytes == 2 * 2 * 2 * 10 * 64 * 4
    assert KVCache(CONFIG, capacity=10, dtype=torch.int8).nbytes == 2 * 2 * 2 * 10 * (64 + 4)


@given(st.lists(OPERATIONS, max_size=12), st.sampled_from([torch.float32, torch.int8]))
def test_any_operations_match_plain_tensors(operations, dtype):
    torch.manual_seed(0)
    cache, expected = KVCache(CONFIG, capacity=4, rows=3, dtype=dtype), torch.empty(3, 2, 2, 2, 0, 64)
    for name, argument in operations:
        if name == "append":
            new = torch.randn(3, 2, 2, 2, argument, 64)
            for layer in range(2):
                cache.update(new[:, layer, 0], new[:, layer, 1], layer)
            expected = torch.cat((expected, new), dim=4)
        elif name == "trim":
            cache.trim(int(argument * cache.length))
            expected = expected[..., : int(argument * expected.shape[4]), :]
        elif name == "reorder":
            cache.reorder(argument)
            expected = expected[argument]
        else:
            original, cache, expected = cache, cache.fork(argument), expected[argument]
            original.states.zero_()  # the fork must share nothing with it
        held = torch.stack([cache.read(layer, cache.length, torch.float32) for layer in range(2)], dim=1)
        torch.testing.assert_close(held, expected, atol=0.025 if dtype == torch.int8 else 0, rtol=0)


@torch.no_grad()
def test_cached_equals_uncached(pair):
    model, tokens = pair[0], torch.tensor([random_ids(20)])
    cache = KVCache(model.config, capacity=20)
    pieces = [
        model(piece, cache=cache, text_lengths=torch.tensor([20])).logits
        for piece in tokens.split([7, 1, 1, 11], dim=1)
    ]
    torch.testing.assert_close(torch.cat(pieces, dim=1), model(tokens, use_cache=False).logits, atol=1e-4, rtol=0)


def test_the_earlier_argument_name_is_not_ignored(model):
    cache = KVCache(model.config, capacity=5)
    model(torch.tensor([[1, 2, 3]]), past_key_values=cache)
    assert cache.length == 3


@pytest.mark.parametrize(
    "misuse", [lambda cache: cache.trim(1), lambda cache: cache.reorder([0, 0]), lambda cache: cache.fork(length=2)]
)
def test_misuse_is_refused(misuse):
    with pytest.raises(ValueError):
        misuse(KVCache(CONFIG, capacity=4))
