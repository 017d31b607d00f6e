"""The public face of generation."""

import asyncio
import copy
import dataclasses
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from functools import partial
from typing import Any

import torch
from tqdm import tqdm

from ..backends.storage import Storage
from ..backends.torch_backend import TorchBackend
from ..decoding.beam import BeamSearch
from ..decoding.records import Completion, Step
from ..decoding.sampler import CANDIDATES, Sampler
from ..decoding.sampling import Sampling
from ..decoding.scorer import Scorer
from ..loading.backend_choice import Backend, backend_for_model, check_weights, load_backend
from ..loading.devices import Device, parse_device
from ..loading.memory import return_freed_memory
from ..loading.model_files import DEFAULT_MODEL, ModelFiles, Progress
from ..model.config import GPTDecoderConfig
from ..text.prompts import Prompt, TemplateOptions, continues_text, control_tokens, encode_continuation, encode_prompt
from ..text.stream import TextStream
from .allocator import Allocator, OverBudget
from .asynchronous import AsyncDriver
from .drafts import LookupDrafter, ModelDrafter
from .run import Run, running
from .scheduler import Scheduler

CACHES = ("float", "int8", "off")
CACHE_BUDGET = 2**31

Draft = str | os.PathLike | None


def _check_options(weights: str | None, cache: str, cache_budget: int, device: Device, draft: Draft) -> None:
    if not isinstance(draft, str | os.PathLike | None) or draft == "":
        raise ValueError(f'draft must be "off", "lookup" or the name of a model, not {draft!r}.')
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
        draft: Draft = None,
    ) -> None:
        """By default the model runs as it is, on PyTorch. The options are as in from_pretrained."""
        _check_options(weights, cache, cache_budget, device, draft)
        if not isinstance(getattr(model, "config", None), GPTDecoderConfig) or model.config.is_encoder_decoder:
            raise ValueError("model must be a GPTDecoderForCausalLM; its from_pretrained reads other families.")
        self.backend = model if isinstance(model, Backend) else backend_for_model(model, tokenizer, weights, device)
        self.config, self.tokenizer, self.path = self.backend.config, tokenizer, self.backend.path
        listed = self.backend.generation_config.eos_token_id
        listed = self.config.eos_token_id if listed is None else listed
        ends = [*(listed if isinstance(listed, list | tuple) else [listed]), tokenizer.eos_token_id]
        self.end_tokens = frozenset(
            token for token in ends if token is not None and 0 <= token < self.config.vocab_size
        )
        self.files: ModelFiles | None = None  # Only from_pretrained sets this.
        self._fingerprint: object = None
        self._grammar_tokenizer: Any = None
        self._open_cache(cache, cache_budget, draft)

    def _open_cache(self, cache: str, budget: int, draft: Draft) -> None:
        dtype = torch.int8 if cache == "int8" else self.backend.dtype
        self.storage = storage = Storage(self.config, dtype, self.backend.device, budget)
        keeps_cache = cache != "off" and self.config.is_causal
        allocator = Allocator(storage.layout, storage.most_blocks, storage.copy_block, keeps_cache)
        self.scheduler = Scheduler(partial(self.backend.forward, storage=storage), allocator, self._drafter(draft))
        self.async_driver = AsyncDriver(self.scheduler)

    def _drafter(self, draft: Draft) -> LookupDrafter | None:
        on_pytorch = isinstance(self.backend, TorchBackend)
        if draft == "off" or (draft is None and on_pytorch):
            return None
        if draft is None or draft == "lookup":
            return LookupDrafter()
        files = ModelFiles(draft)
        if files.tokenizer().get_vocab() != self.tokenizer.get_vocab():
            raise ValueError(f"The draft model '{files.name}' has another vocabulary, so its tokens mean nothing here.")
        return ModelDrafter(load_backend(files, "auto", self.backend.device, lambda *_: None), self.config.vocab_size)

    @classmethod
    def from_pretrained(
        cls,
        name: str | os.PathLike = DEFAULT_MODEL,
        weights: str = "auto",
        cache: str = "float",
        *,
        cache_budget: int = CACHE_BUDGET,
        device: Device = None,
        draft: Draft = None,
        on_progress: Progress = lambda stage, share: None,
    ) -> "Engine":
        """Load a Hub name, a folder or "french-tiny".

        weights: "int8" or "int4" (the CPU kernels), "float32" (PyTorch), or "auto": a GPU if there is one, and
            otherwise int8, unless only int4 fits in memory.
        cache: "float", "int8" or "off". cache_budget: the most bytes that the cache may take.
        device: "cpu" or a GPU. By default, a CUDA GPU if there is one that works.
        draft: "off", "lookup" or a smaller model with the same tokenizer. By default, lookup on the kernels.
        """
        _check_options(weights, cache, cache_budget, device, draft)
        files = ModelFiles(name)
        backend = load_backend(files, weights, device, on_progress)
        engine = cls(backend, files.tokenizer(), cache=cache, cache_budget=cache_budget, draft=draft)
        engine.files = files
        return_freed_memory()
        return engine

    def generate(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> Completion:
        """Continue a string or a list of token ids, or answer a list of chat messages."""
        return self.generate_many([prompt], _checked(sampling), chat_template_kwargs=chat_template_kwargs)[0]

    def generate_many(
        self,
        prompts: Sequence[Prompt],
        sampling: Sampling | Sequence[Sampling] | None = None,
        progress: bool = False,
        *,
        chat_template_kwargs: TemplateOptions = None,
    ) -> list[Completion]:
        """The same for several prompts, as one batch. Each gets what it would have got alone."""
        if isinstance(prompts, str | dict) or not hasattr(prompts, "__iter__"):
            raise ValueError("prompts must be a list of prompts; for one, call generate.")
        prompts = list(prompts)
        samplings: Any = sampling if isinstance(sampling, list | tuple) else [sampling] * len(prompts)
        if len(samplings) != len(prompts):
            raise ValueError(f"There are {len(prompts)} prompts and {len(samplings)} samplings: give one, or one each.")
        return _complete(self.new_runs(list(zip(prompts, samplings, strict=True)), chat_template_kwargs), progress)

    def sample(
        self, prompt: Prompt, n: int, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> list[Completion]:
        """`n` texts, each with its own draws, from one reading of the prompt. The first is what generate gives."""
        if n != 1 and _checked(sampling).num_beams > 1:
            raise ValueError("Beam search gives one text, so n must be 1.")
        return _complete(
            self.new_runs([(prompt, each) for each in _checked(sampling).variants(n)], chat_template_kwargs)
        )

    def score(
        self,
        prompt: Prompt,
        continuations: Sequence[str | Sequence[int]],
        *,
        chat_template_kwargs: TemplateOptions = None,
    ) -> list[Completion]:
        """The model's log-probability for each token of each continuation, from one reading of the prompt."""
        if isinstance(continuations, str) or not hasattr(continuations, "__iter__"):
            raise ValueError("continuations must be a list of texts, or of lists of token ids.")
        return _complete(self.scoring_runs(prompt, continuations, chat_template_kwargs))

    def stream(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> Iterator[Step]:
        """Yield each token as it comes; with beams, once every beam shares it. Closing the stream ends the run."""
        return self.new_run(prompt, sampling, chat_template_kwargs).stream()

    async def agenerate(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> Completion:
        """generate, for asyncio. Cancelling the task ends the run."""
        run = await asyncio.to_thread(self.new_run, prompt, sampling, chat_template_kwargs)
        with running([run]):
            await self.async_driver.wait(run)
        return run.completion()

    async def astream(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> AsyncIterator[Step]:
        """stream, for asyncio."""
        run = await asyncio.to_thread(self.new_run, prompt, sampling, chat_template_kwargs)
        async with aclosing(self.async_driver.stream(run)) as steps:
            async for step in steps:
                yield step

    # What follows serves the rest of this package. It is not in the reference, and may change.

    def encode(self, prompt: Prompt, options: TemplateOptions = None) -> list[int]:
        return encode_prompt(
            self.tokenizer, prompt, self.config.vocab_size, options, self.config.max_position_embeddings
        )

    def new_run(self, prompt: Prompt, sampling: Sampling | None = None, options: TemplateOptions = None) -> Run:
        """The handle of a run that has not started. A bad argument raises here."""
        return self.new_runs([(prompt, sampling)], options)[0]

    def new_runs(
        self, jobs: Sequence[tuple[Prompt, Sampling | None]], options: TemplateOptions = None, rivals: int = CANDIDATES
    ) -> list[Run]:
        """`rivals` is how many of the likeliest tokens each step records."""
        runs = []
        for prompt, given in jobs:
            sampling, token_ids = _checked(given), self.encode(prompt, options)
            most = min(sampling.max_new_tokens, self.config.max_position_embeddings - len(token_ids))
            sampling = dataclasses.replace(
                sampling, max_new_tokens=most, min_new_tokens=min(sampling.min_new_tokens, most)
            )
            self._check_fits(len(token_ids), sampling)
            text = TextStream(self.tokenizer, token_ids if continues_text(prompt, options) else [], sampling.stop)
            policy: Sampler | BeamSearch
            if sampling.num_beams == 1:
                policy = Sampler(token_ids, sampling, self.end_tokens, self.compile_constraint(sampling), rivals)
            else:
                policy = BeamSearch(
                    token_ids, sampling, self.end_tokens, text.would_stop, self.compile_constraint(sampling), rivals
                )
            runs.append(Run(self.scheduler, sampling, policy, self.end_tokens, text))
        self._notice_new_weights()
        return runs

    def scoring_runs(
        self, prompt: Prompt, continuations: Sequence[Any], options: TemplateOptions = None, rivals: int = 0
    ) -> list[Run]:
        token_ids, runs = self.encode(prompt, options), []
        context = token_ids if continues_text(prompt, options) else []
        for each in continuations:
            room = self.config.max_position_embeddings + 1 - len(token_ids)  # the last token is never read
            tokens = encode_continuation(self.tokenizer, each, context, self.config.vocab_size, room)
            sampling = Sampling(max_new_tokens=len(tokens))
            self._check_fits(len(token_ids), sampling)
            runs.append(
                Run(
                    self.scheduler,
                    sampling,
                    Scorer(token_ids, tokens, rivals),
                    (),
                    TextStream(self.tokenizer, context, ()),
                )
            )
        self._notice_new_weights()
        return runs

    def with_cache(self, cache: str, budget: int = CACHE_BUDGET, draft: Draft = "off") -> "Engine":
        """An engine with the same weights, and a cache and a batch of its own."""
        twin = copy.copy(self)
        Engine._open_cache(twin, cache, budget, draft)
        return twin

    def _notice_new_weights(self) -> None:
        if (fingerprint := self.backend.fingerprint()) != self._fingerprint:
            self.scheduler.cache_is_stale, self._fingerprint = True, fingerprint

    def _check_fits(self, prompt_length: int, sampling: Sampling) -> None:
        """Nothing is reserved, but a run that had the whole pool to itself must be able to finish."""
        allocator, megabytes = self.scheduler.allocator, self.storage.block_bytes / 1e6
        needed = allocator.most_blocks(prompt_length, prompt_length + sampling.max_new_tokens - 1, sampling.num_beams)
        if needed > allocator.size:
            raise OverBudget(
                f"This request may need {needed * megabytes:,.1f} MB of cache, past the memory budget of "
                f"{allocator.size * megabytes:,.1f} MB. "
                "Shorten the prompt, lower max_new_tokens or num_beams, or raise cache_budget."
            )

    def compile_constraint(self, sampling: Sampling) -> Any:
        if not sampling.constraint:
            return None
        from ..decoding.constraints import compile_grammar  # llguidance is imported only for those who use it
        from ..text.grammars import grammar_tokenizer

        if self._grammar_tokenizer is None:
            self._grammar_tokenizer = grammar_tokenizer(self.tokenizer, self.config.vocab_size, self.end_tokens)
        return compile_grammar(sampling, self._grammar_tokenizer, control_tokens(self.tokenizer))


def _checked(sampling: Sampling | None) -> Sampling:
    if not isinstance(sampling, Sampling | None):
        raise ValueError(f"sampling must be a Sampling, not {type(sampling).__name__}.")
    return sampling or Sampling()


def _complete(runs: list[Run], progress: bool = False) -> list[Completion]:
    with running(runs):
        for run in tqdm(runs, unit=" prompts") if progress else runs:
            run.wait()
    return [run.completion() for run in runs]
