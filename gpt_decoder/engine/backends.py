"""What a backend offers the engine, and the one place that chooses among them."""

import copy
import warnings
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch

from ..kernels.coverage import config_not_covered, model_not_covered
from ..model.checkpoint import Checkpoint
from ..model.pretrained import read_generation_config
from .batch import Batch
from .devices import CPU, Device, gpu_is_usable, parse_device, warn_of_fallback
from .loading import ModelFiles, Progress, empty_model
from .memory import check_room
from .storage import Storage
from .torch_backend import TorchBackend

WEIGHTS = ("auto", "float32", "int8")
BYTES_PER_WEIGHT = {"float32": 4, "int8": 1 + 2 / 64}


@runtime_checkable
class Backend(Protocol):
    config: Any
    generation_config: Any
    weights: str  # "int8", or the name of a PyTorch dtype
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
    if weights == "int8" and parse_device(device) not in (None, CPU):
        raise ValueError(f"weights={weights!r} runs on the CPU, so device cannot be {str(device)!r}.")


def use_kernels(weights: str | None, reason_not_to: str | None) -> tuple[bool, str]:
    """For a model on the CPU. If the kernels are wanted and cannot run it, warns, and gives words that say why."""
    if weights in (None, "float32") or reason_not_to is None:
        return weights not in (None, "float32"), ""
    aside = f" (not the int8 kernels: {reason_not_to})"
    warnings.warn(f"Running on PyTorch{aside}.", stacklevel=4)
    return False, aside


def _on_kernels(config: Any, generation_config: Any, weights: Any, tied: bool, progress: Progress) -> Backend:
    from ..kernels.decoder import pack_decoder  # Numba is slow to import
    from .kernel_backend import KernelBackend

    packed = pack_decoder(config, weights, tied, lambda share: progress("packing", share))
    return KernelBackend(config, generation_config, packed)


def backend_for_model(model: Any, weights: str | None, device: Device) -> Backend:
    """For a model that the caller holds. It is never changed: another dtype or device means a copy."""
    target = parse_device(device) or (CPU if weights == "int8" else model.device)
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
        tied = model.lm_head.weight is model.model.embed_tokens.weight
        return _on_kernels(model.config, model.generation_config, model.state_dict(), tied, lambda *_: None)
    if (weights == "float32" or aside) and model.dtype != torch.float32:
        model = copy.deepcopy(model).float()
    return TorchBackend(model, aside)


def load_backend(files: ModelFiles, weights: str, device: Device, progress: Progress) -> Backend:
    """The config alone decides where the model runs, and whether it fits, before any weight is fetched."""
    config = files.config()
    empty = empty_model(config)
    parameters = empty.num_parameters()

    gpu = parse_device(device) or (torch.device("cuda") if weights != "int8" and torch.cuda.is_available() else CPU)
    dtype = config.dtype if weights == "auto" and config.dtype in (torch.bfloat16, torch.float16) else torch.float32
    if gpu != CPU and gpu_is_usable(gpu, parameters * dtype.itemsize):
        files.fetch_weights(progress)
        try:
            return TorchBackend(files.model(dtype=dtype).to(gpu), may_change=False)
        except torch.OutOfMemoryError as error:
            warn_of_fallback(gpu, error)

    on_kernels, aside = use_kernels(weights, config_not_covered(config))
    check_room(files.name, int(parameters * BYTES_PER_WEIGHT["int8" if on_kernels else "float32"]))
    files.fetch_weights(progress)
    if not on_kernels:
        return TorchBackend(files.model(dtype=torch.float32), aside, may_change=False)
    checkpoint = Checkpoint(files.folder, config)
    tied = checkpoint.match(empty)
    return _on_kernels(config, read_generation_config(files.folder, config), checkpoint, tied, progress)
