import pytest
import torch
from answers import answer, assert_named

from gpt_decoder import GPTDecoderConfig, KVCache, study

SIZE = "mine = lambda layers, heads, size, length, int8: 2 * layers * heads * length * (size + 4 if int8 else 4 * size)"


def measured(layers, heads, size, length, int8):
    shape = {"num_hidden_layers": layers, "num_attention_heads": heads, "head_dim": size, "hidden_size": heads * size}
    config = GPTDecoderConfig(**shape, position_type="learned")
    return KVCache(config, length, dtype=torch.int8 if int8 else torch.float32).nbytes


@pytest.mark.parametrize("mine", [answer(SIZE), answer(SIZE, "size + 4 if", "size * (1 + 4 / size) if"), measured])
def test_right(mine):
    assert study.check_cache_bytes(mine)


@pytest.mark.parametrize(
    ("changes", "mistakes"),
    [
        (("size + 4", "size * 1.25"), "scale_per_number"),
        (("size + 4", "size"), "no_int8_scale"),
        (("size + 4", "size + 1"), "scale_size"),
        (("size + 4", "4 * size"), "int8_ignored"),
        (("4 * size", "2 * size"), "float_size"),
        (("2 * ", ""), "keys_only"),
        (("2 * ", "", "size + 4", "size"), "keys_only no_int8_scale"),
        (("* length", "* 70"), "ignored"),
    ],
    ids=str,
)
def test_wrong(changes, mistakes):
    assert_named(study.check_cache_bytes(answer(SIZE, *changes)), mistakes)
