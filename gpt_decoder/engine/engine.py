"""Engine is the public class. It turns each call into runs, and waits for them."""

import asyncio
import itertools
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import aclosing
from functools import lru_cache, partial
from typing import Any

import torch
from tqdm import tqdm

from ..backends.backend import Backend
from ..backends.storage import Storage
from ..decoding.beam import BeamSearch
from ..decoding.candidates import USUAL_CANDIDATES, CandidateCount
from ..decoding.policy import Policy, SamplingPolicy
from ..decoding.records import Step
from ..decoding.sampling import Sampling, sampling_or_default
from ..decoding.scorer import Scorer
from ..loading.backend_choice import choose_backend
from ..loading.devices import Device
from ..loading.memory import return_freed_memory
from ..loading.model_files import DEFAULT_MODEL, ModelFiles, OnProgress
from ..loading.options import CACHE_BUDGET, Draft, check_options
from ..loading.sources import HeldModel, SavedModel, draft_source
from ..model.inference import end_tokens_of
from ..text.completion import Completion
from ..text.prompts import Prompt, TemplateOptions, continues_text, control_tokens, encode_continuation, encode_prompt
from ..text.stream import TextStream, token_text
from .allocator import Allocator, OverBudget
from .asynchronous import AsyncDriver
from .drafts import Drafter, LookupDrafter, ModelDrafter
from .run import Run, running
from .scheduler import Scheduler


class Engine:
    """Generates text with our samplers. Any number of threads may call it at once, and they share a batch."""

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
        """By default the model runs as it is, on PyTorch. The options are the same as in from_pretrained."""
        check_options(weights, cache, cache_budget, device, draft)
        self._held = None if isinstance(model, Backend) else HeldModel(model, tokenizer)
        self.backend = backend = choose_backend(self._held, weights, device) if self._held else model
        self.config, self.tokenizer, self.path = backend.config, tokenizer, backend.path
        self.end_tokens = end_tokens_of(self.config, backend.generation_config, tokenizer)
        self.files: ModelFiles | None = None  # Only from_pretrained sets this.
        self._token_text = lru_cache(maxsize=None)(partial(token_text, tokenizer))
        self._grammar_tokenizer: Any = None
        self._calls = itertools.count(1)

        dtype = torch.int8 if cache == "int8" else backend.dtype
        self.storage = storage = Storage(self.config, dtype, backend.device, cache_budget)
        keeps_cache = cache != "off" and self.config.is_causal
        allocator = Allocator(storage.layout, storage.most_blocks, storage.copy_block, keeps_cache)
        self.scheduler = Scheduler(partial(backend.forward, storage=storage), allocator, self._drafter(draft))
        self.async_driver = AsyncDriver(self.scheduler)

    def _drafter(self, draft: Draft) -> Drafter | None:
        if draft is None:  # Only on the kernels does checking a draft cost almost nothing.
            draft = "lookup" if self.backend.weights.startswith("int") else "off"
        if draft in ("off", "lookup"):
            return LookupDrafter() if draft == "lookup" else None
        backend = choose_backend(draft_source(draft, self.tokenizer), "auto", self.backend.device)
        return ModelDrafter(backend, self.config.vocab_size, fallback=LookupDrafter())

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
        on_progress: OnProgress = lambda stage, share: None,
    ) -> "Engine":
        """Load a Hub name, a folder or "french-tiny".

        weights: "int8" or "int4" (the CPU kernels), "float32" (PyTorch), or "auto": a GPU if there is one, and
            otherwise int8, unless only int4 fits in memory.
        cache: "float", "int8" or "off". cache_budget: the most bytes that the cache may take.
        device: "cpu" or a GPU. By default, a CUDA GPU if there is one that works.
        draft: "off", "lookup" or a smaller model with the same tokenizer. By default, lookup on the kernels.
        """
        check_options(weights, cache, cache_budget, device, draft)
        files = ModelFiles(name)
        backend = choose_backend(SavedModel(files, on_progress), weights, device)
        engine = cls(backend, files.tokenizer(), cache=cache, cache_budget=cache_budget, draft=draft)
        engine.files = files
        return_freed_memory()
        return engine

    def generate(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> Completion:
        """Continue a string or a list of token ids, or answer a list of chat messages."""
        return _complete([self.new_run(prompt, sampling, chat_template_kwargs)])[0]

    def generate_many(
        self,
        prompts: Sequence[Prompt],
        sampling: Sampling | Sequence[Sampling] | None = None,
        progress: bool = False,
        *,
        chat_template_kwargs: TemplateOptions = None,
    ) -> list[Completion]:
        """Generate for several prompts in one batch. Each gets the text that it would get alone."""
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
        """Draw `n` texts from one prefill of the prompt. The first is the text that generate gives."""
        jobs = [(prompt, variant) for variant in sampling_or_default(sampling).variants(n)]
        return _complete(self.new_runs(jobs, chat_template_kwargs))

    def score(
        self,
        prompt: Prompt,
        continuations: Sequence[str | Sequence[int]],
        *,
        chat_template_kwargs: TemplateOptions = None,
    ) -> list[Completion]:
        """Return the log-probability of each token of each continuation. The prompt is prefilled once."""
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
        """Like generate, for asyncio. Cancelling the task ends the run."""
        run = await asyncio.to_thread(self.new_run, prompt, sampling, chat_template_kwargs)
        with running([run]):
            await self.async_driver.wait(run)
        return run.completion()

    async def astream(
        self, prompt: Prompt, sampling: Sampling | None = None, *, chat_template_kwargs: TemplateOptions = None
    ) -> AsyncIterator[Step]:
        """Like stream, for asyncio."""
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
        """Return a run that has not started. A bad argument raises here."""
        return self.new_runs([(prompt, sampling)], options)[0]

    def new_runs(
        self,
        jobs: Sequence[tuple[Prompt, Sampling | None]],
        options: TemplateOptions = None,
        candidates: int = USUAL_CANDIDATES.likeliest,
        allowed: int = 0,
    ) -> list[Run]:
        """`candidates` and `allowed` say how many tokens each step records; see CandidateCount."""
        recorded = CandidateCount(candidates, allowed)
        runs, scope, text_of = [], self._cache_scope(), self._token_text
        for index, (prompt, given) in enumerate(jobs):
            sampling = sampling_or_default(given)
            if index == 0 or prompt is not jobs[index - 1][0]:  # Many samples of one prompt encode it once.
                token_ids = self.encode(prompt, options)
            sampling = sampling.limited_to(self.config.max_position_embeddings - len(token_ids))
            self._check_fits(len(token_ids), sampling)
            text = TextStream(self.tokenizer, token_ids if continues_text(prompt, options) else [], sampling.stop)
            grammar, ends = self.compile_constraint(sampling), self.end_tokens
            policy: Policy
            if sampling.num_beams == 1:
                policy = SamplingPolicy(token_ids, sampling, ends, text_of, grammar, recorded, self.backend.summarise)
            else:
                policy = BeamSearch(token_ids, sampling, ends, text_of, text.would_stop, grammar, recorded)
            runs.append(Run(self.scheduler, sampling, policy, ends, text, scope))
        return runs

    def scoring_runs(
        self, prompt: Prompt, continuations: Sequence[Any], options: TemplateOptions = None, candidates: int = 0
    ) -> list[Run]:
        token_ids, runs, scope = self.encode(prompt, options), [], self._cache_scope()
        context = token_ids if continues_text(prompt, options) else []
        room = self.config.max_position_embeddings + 1 - len(token_ids)  # The last token is never an input.
        for continuation in continuations:
            tokens = encode_continuation(self.tokenizer, continuation, context, self.config.vocab_size, room)
            sampling = Sampling(max_new_tokens=len(tokens))
            self._check_fits(len(token_ids), sampling)
            scorer = Scorer(token_ids, tokens, self._token_text, candidates, self.backend.summarise)
            runs.append(Run(self.scheduler, sampling, scorer, (), TextStream(self.tokenizer, context, ()), scope))
        return runs

    def with_cache(self, cache: str, budget: int = CACHE_BUDGET, draft: Draft = "off") -> "Engine":
        """Return an engine with the same weights, but with a cache and a batch of its own."""
        twin = Engine(self.backend, self.tokenizer, cache=cache, cache_budget=budget, draft=draft)
        twin.files = self.files
        return twin

    def capacity(self, prompt_length: int = 1, num_beams: int = 1) -> int:
        """Return the length of the longest text, prompt included, that fits in both the context and the cache."""
        return self.scheduler.allocator.capacity(prompt_length, num_beams, self.config.max_position_embeddings)

    def _cache_scope(self) -> int:
        """A caller may change their own model between two calls, so those calls must not share cached keys."""
        if self._held:
            self._held.warn_if_copy_is_outdated()
        return next(self._calls) if self.backend.may_change else 0

    def _check_fits(self, prompt_length: int, sampling: Sampling) -> None:
        """Nothing is reserved in advance, but a run must be able to finish if it has the whole pool to itself."""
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
        from ..decoding.constraints import check_constraint, compile_grammar  # llguidance is slow to import.
        from ..text.grammars import grammar_tokenizer

        if self._grammar_tokenizer is None:
            check_constraint(sampling)  # A bad constraint is refused before the slow step.
            self._grammar_tokenizer = grammar_tokenizer(self.tokenizer, self.config.vocab_size, self.end_tokens)
        return compile_grammar(sampling, self._grammar_tokenizer, control_tokens(self.tokenizer))


def _complete(runs: list[Run], progress: bool = False) -> list[Completion]:
    with running(runs):
        for run in tqdm(runs, unit=" prompts") if progress else runs:
            run.wait()
    return [run.completion() for run in runs]
