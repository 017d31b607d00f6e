import pytest
import torch

from gpt_decoder import Engine


@pytest.mark.parametrize("free", [0, 10**10], ids=["too small", "unusable"])
def test_a_gpu_that_cannot_be_used_gives_way_to_the_cpu(monkeypatch, free):
    def broken(*arguments, device=None, ones=torch.ones, **options):
        if str(device) == "cuda":
            raise RuntimeError("no kernel image")
        return ones(*arguments, device=device, **options)

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (free, free))
    monkeypatch.setattr(torch, "ones", broken)
    with pytest.warns(UserWarning, match="no kernel image" if free else "GB free"):
        assert Engine.from_pretrained("french-tiny").path == "int8 kernels"


@pytest.mark.parametrize(("device", "cause"), [("gpu", "device must be"), ("xpu", "no such GPU")])
def test_a_bad_device_is_named(device, cause):
    with pytest.raises(ValueError, match=cause):
        Engine.from_pretrained("french-tiny", device=device)
