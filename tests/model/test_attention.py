import torch
from torch.nn import functional

from gpt_decoder.model.attention import fused_attention


def test_away_from_the_cpu_a_mask_never_comes_with_enable_gqa(monkeypatch):
    calls = []
    monkeypatch.setattr(functional, "scaled_dot_product_attention", lambda *args, **kw: calls.append((args, kw)))
    with torch.device("meta"):
        fused_attention(torch.ones(1, 4, 3, 8), torch.ones(1, 2, 3, 8), torch.ones(1, 2, 3, 8), torch.ones(3, 3) > 0, 1)
    (((_, keys, values, _), options),) = calls
    assert keys.shape[1] == values.shape[1] == 4 and not options["enable_gqa"]
