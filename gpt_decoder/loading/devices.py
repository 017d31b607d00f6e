"""Choosing between the CPU and a GPU."""

import warnings

import torch

CPU = torch.device("cpu")
Device = str | torch.device | None


def parse_device(device: Device) -> torch.device | None:
    """None and "auto" leave the choice to us."""
    if device is None or device == "auto":
        return None
    try:
        parsed = torch.device(device)
    except (RuntimeError, TypeError):
        parsed = None
    if parsed is None or parsed.type not in ("cpu", "cuda", "mps", "xpu"):
        raise ValueError(f'device must be "cpu", or a GPU such as "cuda", "cuda:1" or "mps", not {device!r}.')
    if parsed.type != "cpu" and not getattr(torch, parsed.type).is_available():
        raise ValueError(f"device is {str(parsed)!r}, but PyTorch sees no such GPU here.")
    return CPU if parsed.type == "cpu" else parsed


def warn_of_fallback(device: torch.device, problem: object) -> None:
    cause = str(problem).strip().partition("\n")[0]
    warnings.warn(f"Running on the CPU, because the GPU ({device}) cannot be used: {cause}", stacklevel=3)


def gpu_is_usable(device: torch.device, needed_bytes: int) -> bool:
    """Try a small computation, because an old driver or an unsupported GPU fails only then."""
    try:
        free = torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else needed_bytes
        if free < needed_bytes:
            raise RuntimeError(f"the model needs {needed_bytes / 1e9:.1f} GB, and it has {free / 1e9:.1f} GB free.")
        torch.ones(2, device=device).sum().item()
    except (RuntimeError, AssertionError) as error:  # A PyTorch built without CUDA raises AssertionError.
        warn_of_fallback(device, error)
        return False
    return True
