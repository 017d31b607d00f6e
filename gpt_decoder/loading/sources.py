"""Where an engine's weights come from: a model that the caller holds, or a checkpoint on the disk."""

import copy
import os
import warnings
import weakref
from typing import Any, Protocol

import torch

from ..kernels.coverage import config_not_covered, model_not_covered, packed_bytes
from ..kernels.modifications import edited_code, modified_module
from ..model.config import GPTDecoderConfig
from ..model.pretrained import read_generation_config
from .devices import CPU, gpu_is_usable, warn_of_fallback
from .forking import limit_threads_if_forked
from .memory import check_room, has_room
from .model_files import ModelFiles, OnProgress, empty_model

BITS = {"int8": 8, "int4": 4}
INT4_FROM_PARAMETERS = 10**9  # A smaller model loses too much quality in four bits.


class ModelSource(Protocol):
    config: Any
    may_change: bool

    @property
    def default_device(self) -> torch.device: ...

    @property
    def generation_config(self) -> Any: ...

    def on_gpu(self, device: torch.device, as_float32: bool) -> Any:
        """Return the PyTorch model on this GPU. If the GPU cannot hold it, warn and return None."""

    def on_cpu(self, as_float32: bool) -> Any:
        """Return the PyTorch model on the CPU."""

    def not_covered(self) -> str | None:
        """Return the reason why the kernels cannot run this model, if there is one."""

    def packed(self, weights: str) -> tuple[Any, str]:
        """Return the quantised weights for the kernels, and a remark for the engine's path if we chose the bits."""


class HeldModel:
    """We never change the caller's model. For another dtype or another device, we make a copy."""

    may_change = True

    def __init__(self, model: Any, tokenizer: Any) -> None:
        if not isinstance(getattr(model, "config", None), GPTDecoderConfig) or model.config.is_encoder_decoder:
            raise ValueError("model must be a GPTDecoderForCausalLM; its from_pretrained reads other families.")
        limit_threads_if_forked()
        # The reference is weak, so that the caller can free the float weights once the kernels have their copy.
        self._model, self.tokenizer, self.default_device = weakref.ref(model), tokenizer, model.device
        self.config, self.generation_config = model.config, model.generation_config
        self._as_copied: Any = None  # If the engine runs a copy: an empty model that shows what it is a copy of.

    @property
    def model(self) -> Any:
        return self._model()

    def on_gpu(self, device: torch.device, as_float32: bool) -> Any:
        if device.type == self.model.device.type and device.index in (None, self.model.device.index):
            return self._converted(self.model.device, as_float32)
        return self._converted(device, as_float32) if gpu_is_usable(device, self.model.get_memory_footprint()) else None

    def on_cpu(self, as_float32: bool) -> Any:
        return self._converted(CPU, as_float32)

    def _converted(self, device: torch.device, as_float32: bool) -> Any:
        dtype = torch.float32 if as_float32 else self.model.dtype
        if (device, dtype) == (self.model.device, self.model.dtype):
            return self.model
        self._note_copy()
        return copy.deepcopy(self.model).to(device, dtype)

    def _note_copy(self) -> None:
        built = empty_model(copy.deepcopy(self.config))
        self._as_copied = None if modified_module(self.model, built) else built

    def not_covered(self) -> str | None:
        return model_not_covered(self.on_cpu(as_float32=False))

    def packed(self, weights: str) -> tuple[Any, str]:
        from .quantising import quantise

        model, bits = self.on_cpu(as_float32=False), BITS.get(weights, 8)
        self._note_copy()
        tied = model.lm_head.weight is model.model.embed_tokens.weight
        return quantise(self.config, model.state_dict(), tied, self.tokenizer, bits, lambda *_: None), ""

    def warn_if_copy_is_outdated(self) -> None:
        """A hook or a patch that is added to the model later does not reach the copy."""
        if self._as_copied is None or (model := self.model) is None:
            return
        then, now = vars(self._as_copied.config), vars(model.config)
        settings = (f"config.{name} has changed" for name in then if now.get(name) != then[name])
        if change := next(settings, None) or modified_module(model, self._as_copied) or edited_code():
            message = f"This engine runs a copy of the model as it was, but now {change}. Make a new engine."
            warnings.warn(message, stacklevel=5)


class SavedModel:
    """The config alone decides whether the model fits, so we know that before we download any weight."""

    may_change = False

    def __init__(self, files: ModelFiles, on_progress: OnProgress = lambda *_: None) -> None:
        self.files, self.on_progress, self.config = files, on_progress, files.config()
        self.parameters = empty_model(self.config).num_parameters()

    @property
    def default_device(self) -> torch.device:
        return torch.device("cuda") if torch.cuda.is_available() else CPU

    @property
    def generation_config(self) -> Any:
        return read_generation_config(self.files.folder, self.config)

    def on_gpu(self, device: torch.device, as_float32: bool) -> Any:
        is_16_bit = self.config.dtype in (torch.bfloat16, torch.float16)
        dtype: Any = self.config.dtype if is_16_bit and not as_float32 else torch.float32
        if gpu_is_usable(device, self.parameters * dtype.itemsize):
            self.files.fetch_weights(self.on_progress)
            try:
                return self.files.model(dtype=dtype).to(device)
            except torch.OutOfMemoryError as error:
                warn_of_fallback(device, error)
        return None

    def on_cpu(self, as_float32: bool) -> Any:
        check_room(self.files.name, 4 * self.parameters)
        self.files.fetch_weights(self.on_progress)
        return self.files.model(dtype=torch.float32)

    def not_covered(self) -> str | None:
        return config_not_covered(self.config) or edited_code()

    def packed(self, weights: str) -> tuple[Any, str]:
        bits, remark = BITS.get(weights, 8), ""
        is_small = self.parameters < INT4_FROM_PARAMETERS
        if bits == 4 and is_small:
            warnings.warn("Four bits cost a model of under a billion parameters much of its quality.", stacklevel=4)
        if weights == "auto" and not is_small and not has_room(packed_bytes(self.config, self.parameters, 8)):
            bits, remark = 4, " (int8 would not fit in memory)"
        check_room(self.files.name, packed_bytes(self.config, self.parameters, bits))
        if remark:
            message = f"Running '{self.files.name}' in int4, because int8 would not fit in the free memory."
            warnings.warn(message, stacklevel=4)
        self.files.fetch_weights(self.on_progress)
        from .quantising import packed_weights

        return packed_weights(self.files, self.config, bits, self.on_progress), remark


def draft_source(name: str | os.PathLike, tokenizer: Any) -> SavedModel:
    files = ModelFiles(name)
    if files.tokenizer().get_vocab() != tokenizer.get_vocab():
        raise ValueError(f"The draft model '{files.name}' has another vocabulary, so its tokens mean nothing here.")
    return SavedModel(files)
