"""The PyTorch model behind an engine, for the studies that look inside it."""

from typing import Any

from ..backends.torch_backend import TorchBackend
from ..engine.engine import Engine
from ..loading.streamed_model import streamed_model


def reference_model(engine: Engine) -> Any:
    """Return a PyTorch model with the engine's weights.

    The kernels keep only quantised weights, so their model is read from the disk again, one matrix at a time.
    If its files have changed since the engine loaded them, WeightsChanged is raised, here or when the model runs.
    """
    if isinstance(engine.backend, TorchBackend):
        return engine.backend.model
    if engine.files is None:
        raise ValueError("The kernels keep no float weights. Use Engine(model, tokenizer), or from_pretrained.")
    return streamed_model(engine.config, engine.files.checkpoint(engine.config))
