"""The models that the owner listed. Each is loaded once, when first used, and shared by every visitor."""

import os
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from ..dates.translator import DateTranslator
from ..decoding.sampling import Sampling
from ..engine.backends import TorchBackend
from ..engine.chat import Reply, reply_to
from ..engine.engine import Engine
from ..engine.loading import load_model
from ..engine.memory import return_freed_memory
from ..engine.prompts import Message
from . import limits
from .errors import Refusal, logger


class Models:
    def __init__(self, names: Sequence[str]) -> None:
        """The first is the chat model."""
        self.names = list(dict.fromkeys(names))
        if len(self.names) > limits.MAX_MODELS:
            raise ValueError(f"The app offers at most {limits.MAX_MODELS} models, not {len(self.names)}.")
        self.engines: dict[str, Engine] = {}
        self.loading = threading.Lock()  # one at a time, which bounds the memory that loading takes
        self.dates = DateTranslator.from_pretrained()
        self._float_model: tuple[str, Any] | None = None
        self._gpu_reply: Any = None

    @property
    def choices(self) -> list[tuple[str, str]]:
        return [(Path(name).name or name, name) for name in self.names]

    def load(self, name: str) -> Engine:
        if name not in self.engines:
            with self.loading:
                if name not in self.engines:
                    budget = limits.CHAT_CACHE_BYTES if name == self.names[0] else limits.OTHER_CACHE_BYTES
                    weights = "int8" if on_zerogpu() else "auto"  # there, the GPU exists only inside a marked function
                    self.engines[name] = Engine.from_pretrained(name, weights, cache_budget=budget)
        return self.engines[name]

    def engine(self, name: Any) -> Engine:
        """For a name that came from a visitor."""
        if name not in self.names:
            raise Refusal("error.unknown_model")
        try:
            return self.load(name)
        except (OSError, ValueError) as error:
            logger.error("%s", error)
            raise Refusal("error.model_unavailable", model=Path(name).name) from error

    def float_model(self, name: str) -> Any:
        """The kernels keep no attention weights, so maps need the PyTorch model. Only the last one used is held."""
        backend = self.engine(name)._scheduler.backend
        if isinstance(backend, TorchBackend):
            return backend.model
        with self.loading:
            if self._float_model is None or self._float_model[0] != name:
                self._float_model = None
                return_freed_memory()
                self._float_model = name, load_model(name, dtype=torch.float32)
            return self._float_model[1]

    def reply(self, name: str, messages: Sequence[Message], sampling: Sampling) -> Iterator[Reply]:
        context = limits.CHAT_CONTEXT_TOKENS if sampling.num_beams == 1 else limits.BEAM_CONTEXT_TOKENS
        if self._gpu_reply and name == self.names[0]:
            return self._gpu_reply(messages, sampling, context)
        return reply_to(self.engine(name), messages, sampling, context)

    def move_chat_to_zerogpu(self) -> None:
        """ZeroGPU wants the model on the GPU at start-up, and then runs the marked function in a forked process."""
        import spaces

        engine = Engine.from_pretrained(self.names[0], "float32")

        @spaces.GPU
        def gpu_reply(messages: Sequence[Message], sampling: Sampling, context: int) -> Iterator[Reply]:
            yield from reply_to(engine, messages, sampling, context)

        self._gpu_reply = gpu_reply


def on_zerogpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
