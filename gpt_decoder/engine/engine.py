"""The public face of generation."""

import dataclasses
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from ..decoding.records import Completion, Step
from ..decoding.sampling import Sampling
from ..model.cache import KVCache
from ..model.config import GPTDecoderConfig
from .backends import choose_backend
from .loading import DEFAULT_MODEL, load_model, load_tokenizer
from .memory import return_freed_memory
from .prompts import Prompt, encode_prompt, is_chat
from .request import Request
from .scheduler import Scheduler

WEIGHTS = ("auto", "float32", "int8")
CACHES = ("float", "int8", "off")
CACHE_BUDGET = 2**31


def check_weights(weights: str) -> None:
    if weights not in WEIGHTS:
        raise ValueError(f"weights must be one of {WEIGHTS}, not {weights!r}.")


def _check_options(weights: str | None, cache: str, cache_budget: int) -> None:
    if weights is not None:
        check_weights(weights)
    if cache not in CACHES:
        raise ValueError(f"cache must be one of {CACHES}, not {cache!r}.")
    if not isinstance(cache_budget, int) or cache_budget < 1:
        raise ValueError(f"cache_budget must be a number of bytes above 0, not {cache_budget!r}.")


def _new_cache(config: GPTDecoderConfig, dtype: torch.dtype, device: torch.device, capacity: int, kind: str) -> KVCache:
    return KVCache(config, capacity, dtype=torch.int8 if kind == "int8" else dtype, device=device)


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
    ) -> None:
        """By default the model runs as it is, on PyTorch. `weights` and `cache` are as in from_pretrained."""
        _check_options(weights, cache, cache_budget)
        if not isinstance(getattr(model, "config", None), GPTDecoderConfig) or model.config.is_encoder_decoder:
            raise ValueError("model must be a GPTDecoderForCausalLM; its from_pretrained reads other families.")
        self.config, self.tokenizer, self._cache_kind = model.config, tokenizer, cache
        end_tokens = model.generation_config.eos_token_id
        end_tokens = model.config.eos_token_id if end_tokens is None else end_tokens
        end_tokens = end_tokens if isinstance(end_tokens, list | tuple) else [end_tokens]
        self._end_tokens = frozenset(token for token in end_tokens if token in range(self.config.vocab_size))

        backend, dtype, device, self.path = choose_backend(model, weights)
        self._scheduler = Scheduler(backend, partial(_new_cache, self.config, dtype, device), cache_budget, cache)

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike = DEFAULT_MODEL,
        weights: str = "auto",
        cache: str = "float",
        *,
        cache_budget: int = CACHE_BUDGET,
    ) -> "Engine":
        """Load a Hub name, a folder or "french-tiny".

        weights: "int8" (the CPU kernels), "float32" (PyTorch), or "auto": PyTorch with a GPU, and otherwise int8.
        cache: "float", "int8" or "off". cache_budget: the most bytes that all caches together may take.
        """
        _check_options(weights, cache, cache_budget)
        on_gpu = weights != "int8" and torch.cuda.is_available()
        # The kernels pack the weights from the file's own dtype, so no float32 copy is ever made.
        model = load_model(name, dtype=torch.float32 if on_gpu or weights == "float32" else "auto")
        engine = cls(
            model.to("cuda" if on_gpu else "cpu"),
            load_tokenizer(name),
            weights=weights,
            cache=cache,
            cache_budget=cache_budget,
        )
        del model
        return_freed_memory()
        return engine

    def generate(self, prompt: Prompt, sampling: Sampling | None = None) -> Completion:
        """Continue a string or a list of token ids, or answer a list of chat messages."""
        return self.generate_many([prompt], sampling)[0]

    def generate_many(self, prompts: Sequence[Prompt], sampling: Sampling | None = None) -> list[Completion]:
        """The same for several prompts, as one batch. Each gets what it would have got alone."""
        if isinstance(prompts, str | dict) or not hasattr(prompts, "__iter__"):
            raise ValueError("prompts must be a list of prompts; for one, call generate.")
        requests = [self._request(prompt, sampling) for prompt in prompts]
        with self._running(requests):
            for request in requests:
                self._wait(request, request.sampling.max_new_tokens)
        return [request.completion() for request in requests]

    def stream(self, prompt: Prompt, sampling: Sampling | None = None) -> Iterator[Step]:
        """Yield each token as it comes; with beams, once every beam shares it. Closing the stream ends the run."""
        request = self._request(prompt, sampling)  # so that a bad argument raises here, not at the first step
        return self._stream(request)

    def _stream(self, request: Request) -> Iterator[Step]:
        with self._running([request]):
            for index in range(request.sampling.max_new_tokens):
                self._wait(request, index + 1)
                yield request.steps[index]
                if request.steps[index].finish_reason:
                    return

    # What follows is shared with the package's own tools, and is not public.

    def _request(self, prompt: Prompt, sampling: Sampling | None, cache: str | None = None) -> Request:
        sampling = Sampling() if sampling is None else sampling
        if not isinstance(sampling, Sampling):
            raise ValueError(f"sampling must be a Sampling, not {type(sampling).__name__}.")
        token_ids = encode_prompt(self.tokenizer, prompt, self.config.vocab_size)
        context = self.config.max_position_embeddings
        if len(token_ids) >= context:
            raise ValueError(
                f"The prompt is too long: it has {len(token_ids)} tokens, and the model's context of {context} "
                "must hold the reply too."
            )
        most = min(sampling.max_new_tokens, context - len(token_ids))
        sampling = dataclasses.replace(sampling, max_new_tokens=most, min_new_tokens=min(sampling.min_new_tokens, most))
        request = Request(
            token_ids, sampling, self._end_tokens, self.tokenizer, is_chat(prompt), cache or self._cache_kind
        )
        self._scheduler.check_fits(request)
        return request

    @contextmanager
    def _running(self, requests: Sequence[Request]) -> Iterator[None]:
        """The requests take part in the batch inside this block, and not a step longer."""
        self._scheduler.waiting.extend(requests)
        try:
            yield
        finally:
            for request in requests:
                request.cancelled = not request.finished

    def _wait(self, request: Request, steps: int) -> None:
        self._scheduler.run_until(lambda: len(request.steps) >= steps or not request.active)
        if request.error and len(request.steps) < steps:
            raise request.error
