import math

import pytest

from gpt_decoder import Sampling


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *((name, bad) for name in ("temperature", "top_k", "top_p", "min_p", "seed") for bad in (-1, math.nan, "1")),
        ("temperature", math.inf),
        ("top_p", 1.1),
        ("top_k", 1.5),
        ("num_beams", 0),
        ("max_new_tokens", 0),
        ("min_new_tokens", 300),
        ("repetition_penalty", 0),
        ("stop", [""]),
    ],
)
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(ValueError, match=name):
        Sampling(**{name: value})
