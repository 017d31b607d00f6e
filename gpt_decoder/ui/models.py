"""The models that the owner listed. Each is loaded once, when first used, and shared by every visitor."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Any

import torch

from ..chat.catalog import profile
from ..chat.replies import Reply, reply_to
from ..dates.translator import DateTranslator
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..loading.memory import NotEnoughMemory
from ..text.prompts import Message, TemplateOptions
from . import limits
from .errors import Refusal, logger
from .zerogpu import gpu_replies, on_zerogpu


class Models:
    def __init__(self, names: Sequence[str], weights: str = "auto", device: str | None = None) -> None:
        """The first is the chat model."""
        self.names, self.weights, self.device = list(dict.fromkeys(names)), weights, device
        if len(self.names) > limits.MAX_MODELS:
            raise ValueError(f"The app offers at most {limits.MAX_MODELS} models, not {len(self.names)}.")
        self.engines: dict[str, Engine] = {}
        self.dates = DateTranslator.from_pretrained()
        self._loads: dict[str, Future[Engine]] = {}
        self._progress: dict[str, tuple[str, float]] = {}
        self._gpu_reply: Any = None

    def load(self, name: str) -> Engine:
        return self._start_loading(name).result()

    def loading(self, name: str) -> Iterator[tuple[str, float]]:
        """For a name that came from a visitor. Yields the stage and its share, until the model is ready."""
        if name not in self.names:
            raise Refusal("error.unknown_model")
        load = self._start_loading(name)
        while not load.done():
            yield self._progress[name]
            wait([load], timeout=0.5)
        try:
            load.result()
        except NotEnoughMemory as error:
            sizes = {"needed": error.needed / 1e9, "free": error.free / 1e9}
            raise Refusal("error.not_enough_memory", model=Path(name).name, **sizes) from error
        except (OSError, ValueError) as error:
            logger.error("%s", error)
            raise Refusal("error.model_unavailable", model=Path(name).name) from error

    def _start_loading(self, name: str) -> Future[Engine]:
        """On a thread of its own, so that it goes on when the visitor who asked for it leaves."""
        mine: Future[Engine] = Future()
        self._progress.setdefault(name, ("opening", 0))
        load = self._loads.setdefault(name, mine)
        if load is mine:
            threading.Thread(target=self._load, args=(name, load), daemon=True).start()
        return load

    def weights_for(self, name: str) -> str:
        if on_zerogpu():  # there, the GPU exists only inside a marked function
            return profile(name).cpu_weights.replace("auto", "int8")
        on_cpu = self.device == "cpu" or (self.device is None and not torch.cuda.is_available())
        return profile(name).cpu_weights if self.weights == "auto" and on_cpu else self.weights

    def _load(self, name: str, load: Future[Engine]) -> None:
        try:
            self.engines[name] = Engine.from_pretrained(
                name,
                self.weights_for(name),
                cache_budget=limits.CHAT_CACHE_BYTES if name == self.names[0] else limits.OTHER_CACHE_BYTES,
                device="cpu" if on_zerogpu() else self.device,
                on_progress=lambda *progress: self._progress.update({name: progress}),
            )
            load.set_result(self.engines[name])
        except Exception as error:
            self._progress[name] = "opening", 0
            del self._loads[name]  # the next visitor tries again
            load.set_exception(error)

    def reply(
        self, name: str, messages: Sequence[Message], sampling: Sampling, options: TemplateOptions, context: int = 0
    ) -> Iterator[Reply]:
        context = context or (limits.CHAT_CONTEXT_TOKENS if sampling.num_beams == 1 else limits.BEAM_CONTEXT_TOKENS)
        if self._gpu_reply and name == self.names[0]:
            return self._gpu_reply(messages, sampling, context, options)
        return reply_to(self.engines[name], messages, sampling, context, options)

    def move_chat_to_zerogpu(self) -> None:
        self._gpu_reply = gpu_replies(self.names[0], self.weights, self.engines[self.names[0]])
