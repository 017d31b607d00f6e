"""What a backend offers the engine, and the one place that chooses among them."""

import copy
import warnings
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch

from ..backends.batch import Batch
from ..backends.storage import Storage
from ..backends.torch_backend import TorchBackend
from ..kernels.coverage import config_not_covered, model_not_covered, packed_bytes
from ..model.pretrained import read_generation_config
from .devices import CPU, Device, gpu_is_usable, parse_device, warn_of_fallback
from .memory import check_room, has_room
from .model_files import ModelFiles, Progress, empty_model

BITS = {"int8": 8, "int4": 4}
WEIGHTS = ("auto", "float32", *BITS)
INT4_FROM_PARAMETERS = 10**9  # a smaller model loses too much in four bits


@runtime_checkable
class Backend(Protocol):
    config: Any
    generation_config: Any
    weights: str  # "int8", "int4", or the name of a PyTorch dtype
    path: str  # for people: what the model runs on, and why
    dtype: torch.dtype  # of a float cache
    device: torch.device

    def forward(self, batch: Batch, storage: Storage) -> np.ndarray:
        """Write the tokens' keys and values to the storage. Returns the logits: [wanted, vocabulary]."""

    def fingerprint(self) -> object:
        """When this changes, so have the weights, and whatever is in the cache is stale."""


def check_weights(weights: str | None, device: Device = None) -> None:
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {WEIGHTS}, not {weights!r}.")
    if weights in BITS and parse_device(device) not in (None, CPU):
        raise ValueError(f"weights={weights!r} runs on the CPU, so device cannot be {str(device)!r}.")


def use_kernels(weights: str | None, reason_not_to: str | None) -> tuple[bool, str]:
    """For a model on the CPU. If the kernels are wanted and cannot run it, warns, and gives words that say why."""
    if weights in (None, "float32") or reason_not_to is None:
        return weights not in (None, "float32"), ""
    aside = f" (not the {weights if weights in BITS else 'int8'} kernels: {reason_not_to})"
    warnings.warn(f"Running on PyTorch{aside}.", stacklevel=4)
    return False, aside


def _choose_bits(name: str, config: Any, parameters: int, weights: str) -> tuple[int, str]:
    """Also gives words for the engine's path, if the choice was ours."""
    if weights == "int4" and parameters < INT4_FROM_PARAMETERS:
        warnings.warn("Four bits cost a model of under a billion parameters much of its quality.", stacklevel=4)
    if weights != "auto" or parameters < INT4_FROM_PARAMETERS or has_room(packed_bytes(config, parameters, 8)):
        check_room(name, packed_bytes(config, parameters, BITS.get(weights, 8)))
        return BITS.get(weights, 8), ""
    check_room(name, packed_bytes(config, parameters, 4))
    warnings.warn(f"Running '{name}' in int4, because int8 would not fit in the free memory.", stacklevel=4)
    return 4, " (int8 would not fit in memory)"


def backend_for_model(model: Any, tokenizer: Any, weights: str | None, device: Device) -> Backend:
    """For a model that the caller holds. It is never changed: another dtype or device means a copy."""
    target = parse_device(device) or (CPU if weights in BITS else model.device)
    if target.type == model.device.type and target.index is None:
        target = model.device
    elif target != CPU and not gpu_is_usable(target, model.get_memory_footprint()):
        target = CPU
    if target != model.device:
        model = copy.deepcopy(model).to(target)
    on_kernels, aside = False, ""
    if target == CPU and weights not in (None, "float32"):
        on_kernels, aside = use_kernels(weights, model_not_covered(model))
    if on_kernels:
        from ..backends.kernel_backend import KernelBackend  # Numba is slow to import
        from .quantising import quantise

        tied = model.lm_head.weight is model.model.embed_tokens.weight
        packed = quantise(
            model.config, model.state_dict(), tied, tokenizer, BITS.get(weights or "", 8), lambda *_: None
        )
        return KernelBackend(model.config, model.generation_config, packed)
    if (weights == "float32" or aside) and model.dtype != torch.float32:
        model = copy.deepcopy(model).float()
    return TorchBackend(model, aside)


def load_backend(files: ModelFiles, weights: str, device: Device, progress: Progress) -> Backend:
    """The config alone decides where the model runs, and whether it fits, before any weight is fetched."""
    config = files.config()
    parameters = empty_model(config).num_parameters()

    gpu = parse_device(device) or (torch.device("cuda") if weights not in BITS and torch.cuda.is_available() else CPU)
    dtype = config.dtype if weights == "auto" and config.dtype in (torch.bfloat16, torch.float16) else torch.float32
    if gpu != CPU and gpu_is_usable(gpu, parameters * dtype.itemsize):
        files.fetch_weights(progress)
        try:
            return TorchBackend(files.model(dtype=dtype).to(gpu), may_change=False)
        except torch.OutOfMemoryError as error:
            warn_of_fallback(gpu, error)

    on_kernels, aside = use_kernels(weights, config_not_covered(config))
    if not on_kernels:
        check_room(files.name, 4 * parameters)
        files.fetch_weights(progress)
        return TorchBackend(files.model(dtype=torch.float32), aside, may_change=False)
    bits, aside = _choose_bits(files.name, config, parameters, weights)
    files.fetch_weights(progress)
    from ..backends.kernel_backend import KernelBackend
    from .quantising import packed_weights

    packed = packed_weights(files, config, bits, progress)
    return KernelBackend(config, read_generation_config(files.folder, config), packed, aside)
