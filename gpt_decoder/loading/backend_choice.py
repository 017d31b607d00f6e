"""The one place that decides what a model runs on: a GPU, the CPU kernels, or PyTorch on the CPU."""

import warnings

from ..backends.backend import Backend
from ..backends.torch_backend import TorchBackend
from .devices import CPU, Device, parse_device
from .sources import BITS, ModelSource

WEIGHTS = ("auto", "float32", *BITS)


def check_weights(weights: str | None, device: Device = None) -> None:
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {WEIGHTS}, not {weights!r}.")
    if weights in BITS and parse_device(device) not in (None, CPU):
        raise ValueError(f"weights={weights!r} runs on the CPU, so device cannot be {str(device)!r}.")


def use_kernels(weights: str | None, reason_not_to: str | None) -> tuple[bool, str]:
    """Return True if a model on the CPU runs on the kernels. If they are wanted but cannot run it, warn and say why."""
    are_wanted = weights not in (None, "float32")
    if not are_wanted or reason_not_to is None:
        return are_wanted, ""
    remark = f" (not the {weights if weights in BITS else 'int8'} kernels: {reason_not_to})"
    warnings.warn(f"Running on PyTorch{remark}.", stacklevel=4)
    return False, remark


def choose_backend(source: ModelSource, weights: str | None, device: Device) -> Backend:
    """With `weights` of None, the model keeps the type that it has."""
    target = parse_device(device) or (CPU if weights in BITS else source.default_device)
    if target != CPU and (model := source.on_gpu(target, as_float32=weights == "float32")) is not None:
        return TorchBackend(model, source.may_change)
    on_kernels, remark = use_kernels(weights, None if weights in (None, "float32") else source.not_covered())
    if not on_kernels:
        return TorchBackend(source.on_cpu(as_float32=weights is not None), source.may_change, remark)
    packed, remark = source.packed(weights or "auto")
    from ..backends.kernel_backend import KernelBackend  # Numba is slow to import.

    return KernelBackend(source.config, source.generation_config, packed, remark)
