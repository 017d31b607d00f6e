"""The public face of generation."""

import copy
import dataclasses
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from ..decoding.records import Completion, Step
from ..decoding.sampling import Sampling
from ..model.config import GPTDecoderConfig
from .allocator import Allocator, OverBudget
from .backends import Backend, backend_for_model, check_weights, load_backend
from .devices import Device, parse_device
from .loading import DEFAULT_MODEL, ModelFiles, Progress
from .memory import return_freed_memory
from .prompts import Prompt, TemplateOptions, continues_text, encode_prompt
from .run import Run, running
from .scheduler import Scheduler
from .storage import Storage
from .text import TextStream

CACHES = ("float", "int8", "off")
CACHE_BUDGET = 2**31


def _check_options(weights: str | None, cache: str, cache_budget: int, device: Device) -> None:
    parse_device(device)
    if weights is not None:
        check_weights(weights, device)
    if cache not in CACHES:
        raise ValueError(f"cache must be one of {CACHES}, not {cache!r}.")
    if not isinstance(cache_budget, int) or cache_budget < 1:
        raise ValueError(f"cache_budget must be a number of bytes above 0, not {cache_budget!r}.")


class Engine:
    """Generates text with our samplers. Any number of threads may call it at once, and share a batch."""

    def __init__(
        self,
        model: Any,
        tokenizer: Any,
        *,
        weights: str | None = None,
        cache: str = "float",
        cache_budget: int = CACHE_BUDGET,
        device: Device = None,
    ) -> None:
        """By default the model runs as it is, on PyTorch. The options are as in from_pretrained."""
        _check_options(weights, cache, cache_budget, device)
        if not isinstance(getattr(model, "config", None), GPTDecoderConfig) or model.config.is_encoder_decoder:
            raise ValueError("model must be a GPTDecoderForCausalLM; its from_pretrained reads other families.")
        self.backend = model if isinstance(model, Backend) else backend_for_model(model, weights, device)
        self.config, self.tokenizer, self.path = self.backend.config, tokenizer, self.backend.path
        listed = self.backend.generation_config.eos_token_id
        listed = self.config.eos_token_id if listed is None else listed
        ends = [*(listed if isinstance(listed, list | tuple) else [listed]), tokenizer.eos_token_id]
        self.end_tokens = frozenset(
            token for token in ends if token is not None and 0 <= token < self.config.vocab_size
        )
        self.folder: Path | None = None  # of the checkpoint, if the engine loaded it
        self._fingerprint: object = None
        self._open_cache(cache, cache_budget)

    def _open_cache(self, cache: str, budget: int) -> None:
        dtype = torch.int8 if cache == "int8" else self.backend.dtype
        self.storage = storage = Storage(self.config, dtype, self.backend.device, budget)
        allocator = Allocator(storage.layout, storage.most_blocks, storage.copy_block, keeps_cache=cache != "off")
        self.scheduler = Scheduler(partial(self.backend.forward, storage=storage), allocator)

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike = DEFAULT_MODEL,
        weights: str = "auto",
        cache: str = "float",
        *,
        cache_budget: int = CACHE_BUDGET,
        device: Device = None,
        on_progress: Progress = lambda stage, share: None,
    ) -> "Engine":
        """Load a Hub name, a folder or "french-tiny".

        weights: "int8" (the CPU kernels), "float32" (PyTorch), or "auto": PyTorch with a GPU, and otherwise int8.
        cache: "float", "int8" or "off". cache_budget: the most bytes that the cache may take.
        device: "cpu" or a GPU. By default, a CUDA GPU if there is one that works.
        """
        _check_options(weights, cache, cache_budget, device)
        files = ModelFiles(name)
        backend = load_backend(files, weights, device, on_progress)
        return_freed_memory()
        engine = cls(backend, files.tokenizer(), cache=cache, cache_budget=cache_budget)
        engine.folder = files.folder
        return_freed_memory()
        return engine

    def generate(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> Completion:
        """Continue a string or a list of token ids, or answer a list of chat messages."""
        return self.generate_many([prompt], sampling, chat_template_kwargs=chat_template_kwargs)[0]

    def generate_many(
        self,
        prompts: Sequence[Prompt],
        sampling: Sampling | None = None,
        *,
        chat_template_kwargs: TemplateOptions = None,
    ) -> list[Completion]:
        """The same for several prompts, as one batch. Each gets what it would have got alone."""
        if isinstance(prompts, str | dict) or not hasattr(prompts, "__iter__"):
            raise ValueError("prompts must be a list of prompts; for one, call generate.")
        runs = self.new_runs([(prompt, sampling) for prompt in prompts], chat_template_kwargs)
        with running(runs):
            for run in runs:
                run.wait()
        return [run.completion() for run in runs]

    def stream(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> Iterator[Step]:
        """Yield each token as it comes; with beams, once every beam shares it. Closing the stream ends the run."""
        return self.new_run(prompt, sampling, chat_template_kwargs).stream()

    # What follows serves the rest of this package. It is not in the reference, and may change.

    def encode(self, prompt: Prompt, options: TemplateOptions = None) -> list[int]:
        return encode_prompt(
            self.tokenizer, prompt, self.config.vocab_size, options, self.config.max_position_embeddings
        )

    def new_run(self, prompt: Prompt, sampling: Sampling | None = None, options: TemplateOptions = None) -> Run:
        """The handle of a run that has not started. A bad argument raises here."""
        return self.new_runs([(prompt, sampling)], options)[0]

    def new_runs(self, jobs: Sequence[tuple[Prompt, Sampling | None]], options: TemplateOptions = None) -> list[Run]:
        runs = [
            self._checked_run(prompt, Sampling() if sampling is None else sampling, options)
            for prompt, sampling in jobs
        ]
        if (fingerprint := self.backend.fingerprint()) != self._fingerprint:
            self.scheduler.cache_is_stale, self._fingerprint = True, fingerprint
        return runs

    def with_cache(self, cache: str, budget: int = CACHE_BUDGET) -> "Engine":
        """An engine with the same weights, and a cache and a batch of its own."""
        twin = copy.copy(self)
        Engine._open_cache(twin, cache, budget)
        return twin

    def _checked_run(self, prompt: Prompt, sampling: Sampling, options: TemplateOptions) -> Run:
        if not isinstance(sampling, Sampling):
            raise ValueError(f"sampling must be a Sampling, not {type(sampling).__name__}.")
        token_ids = self.encode(prompt, options)
        most = min(sampling.max_new_tokens, self.config.max_position_embeddings - len(token_ids))
        sampling = dataclasses.replace(sampling, max_new_tokens=most, min_new_tokens=min(sampling.min_new_tokens, most))
        allocator, megabytes = self.scheduler.allocator, self.storage.block_bytes / 1e6
        # Nothing is reserved, but a run that had the whole pool to itself must be able to finish.
        needed = allocator.most_blocks(len(token_ids), len(token_ids) + most - 1, sampling.num_beams)
        if needed > allocator.size:
            raise OverBudget(
                f"This request may need {needed * megabytes:,.1f} MB of cache, past the memory budget of "
                f"{allocator.size * megabytes:,.1f} MB. "
                "Shorten the prompt, lower max_new_tokens or num_beams, or raise cache_budget."
            )
        text = TextStream(self.tokenizer, token_ids if continues_text(prompt, options) else [], sampling.stop)
        return Run(self.scheduler, token_ids, sampling, self.end_tokens, text)
