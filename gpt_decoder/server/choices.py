"""From a request to the runs that answer it, and from their steps to the pieces of each choice."""

import asyncio
from bisect import bisect_right
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from ..decoding.records import Step
from ..decoding.sampling import CONSTRAINTS, Sampling
from ..engine.engine import Engine
from ..engine.run import Run
from ..text.stream import decode
from ..text.tool_calls import CLOSING, OPENING, messages_for
from . import tools
from .bodies import Body, ChatBody, CompletionBody
from .errors import ApiError


@dataclass(frozen=True)
class Piece:
    """What a choice has gained."""

    text: str = ""
    steps: tuple[Step, ...] = ()
    tool_call: dict[str, Any] | None = None
    finish_reason: str | None = None


@dataclass
class Choice:
    engine: Engine
    prompt: list[int]
    runs: list[Run]  # the reply's, if it has any token; then that of a tool call
    echo: str = ""  # the prompt's text, if it was asked for
    echo_run: Run | None = None  # scores the prompt
    call_schema: dict[str, Any] | None = None  # if the model may call a tool
    must_call: bool = False

    async def pieces(self) -> AsyncGenerator[Piece, None]:
        """The last one has the reason that it ended."""
        driver, reason = self.engine.async_driver, "length"
        if self.echo:
            yield await self._echoed()
        if self.runs and not self.must_call:
            async with aclosing(driver.stream(self.runs[0])) as steps:
                async for step in steps:
                    yield Piece(step.text, (step,))
            reason = "length" if step.finish_reason == "length" else "stop"
            if self.call_schema and self._began_a_call():
                self.runs.append(await asyncio.to_thread(self._call_run))
        if self.call_schema and (self.must_call or len(self.runs) > 1):
            call = await self._call(self.call_schema)
            yield Piece(tool_call=call) if call else Piece(f"{OPENING}\n{self.runs[-1].completion().text}")
            reason = "tool_calls" if call else "length"
        yield Piece(finish_reason=reason)

    def cancel(self) -> None:
        for run in filter(None, [self.echo_run, *self.runs]):
            run.cancel()

    async def _echoed(self) -> Piece:
        first = Step(self.prompt[0], float("nan"), (), decode(self.engine.tokenizer, self.prompt[:1]))
        if self.echo_run:
            self.echo_run.start()
            await self.engine.async_driver.wait(self.echo_run)
        return Piece(self.echo, (first, *(self.echo_run.steps if self.echo_run else ())))

    def _began_a_call(self) -> bool:
        done = self.runs[0].completion()
        written = decode(self.engine.tokenizer, done.token_ids)
        return done.finish_reason == "stop" and written[len(done.text) :].startswith(OPENING)

    def _call_run(self) -> Run:
        first = self.runs[0]
        opening = first.completion().token_ids + self.engine.tokenizer.encode("\n", add_special_tokens=False)
        left = max(1, first.sampling.max_new_tokens - len(opening))
        return self.engine.new_run(self.prompt + opening, _for_a_call(first.sampling, left))

    async def _call(self, schema: dict[str, Any]) -> dict[str, Any] | None:
        """A model writes a call best in its own way. If that one does not fit, it writes another under the schema."""

        async def written(run: Run) -> dict[str, Any] | None:
            run.start()
            await self.engine.async_driver.wait(run)
            text, enforced = run.completion().text, bool(run.sampling.constraint)
            return await asyncio.to_thread(tools.valid_call, self.engine, text, schema, enforced)

        if call := await written(free := self.runs[-1]):
            return call
        constrained = replace(free.sampling, json_schema=schema, stop=())
        self.runs[-1] = await asyncio.to_thread(self.engine.new_run, free.prompt, constrained)
        return await written(self.runs[-1])


def _for_a_call(sampling: Sampling, max_new_tokens: int) -> Sampling:
    unconstrained: dict[str, Any] = dict.fromkeys(CONSTRAINTS)
    return replace(sampling, **unconstrained, stop=[CLOSING], min_new_tokens=0, max_new_tokens=max_new_tokens)


def _penalise(body: Body, prompt_length: int, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
    """OpenAI's logit_bias, and its penalties, which count only the reply's tokens."""
    for row, tokens in zip(scores.numpy(), input_ids.numpy(), strict=True):
        seen, counts = np.unique(tokens[prompt_length:], return_counts=True)
        row[seen] -= body.presence_penalty + body.frequency_penalty * counts
        row[list(body.logit_bias)] += list(body.logit_bias.values())
    return scores


def _samplings(engine: Engine, body: Body, prompt_length: int, max_tokens: int | None) -> list[Sampling]:
    """One for each of the n choices. With no max_tokens, a reply may fill the context, or else the cache."""
    if any(not 0 <= token < engine.config.vocab_size for token in body.logit_bias):
        raise ApiError(400, f"logit_bias has a token outside 0 to {engine.config.vocab_size - 1}.", "logit_bias")
    if body.num_beams > 1 and body.n > 1:
        raise ApiError(400, "Beam search gives one text, so n must be 1.", "n")
    if max_tokens and body.min_tokens > max_tokens:
        raise ApiError(400, f"min_tokens ({body.min_tokens}) is above max_tokens ({max_tokens}).", "min_tokens")
    allocator, lengths = engine.scheduler.allocator, range(prompt_length, engine.config.max_position_embeddings)
    room = bisect_right(
        lengths, allocator.size, key=lambda each: allocator.most_blocks(prompt_length, each, body.num_beams)
    )
    penalised = body.logit_bias or body.presence_penalty or body.frequency_penalty
    same_name = {
        "temperature",
        "top_p",
        "min_p",
        "stop",
        "repetition_penalty",
        "num_beams",
        "length_penalty",
        "regex",
        "choices",
    }
    return Sampling(
        **body.model_dump(include=same_name),
        top_k=max(0, body.top_k),
        seed=None if body.seed is None else body.seed % 2**64,
        min_new_tokens=body.min_tokens,
        max_new_tokens=max_tokens or max(1, room),
        json_schema=body.response_format.constraint(),
        logits_processors=[partial(_penalise, body, prompt_length)] if penalised else [],
    ).variants(body.n)


def completion_choices(engine: Engine, body: CompletionBody) -> list[Choice]:
    choices, rivals = [], body.logprobs or 1
    for given in body.prompts():
        prompt = engine.encode(given)
        text = given if isinstance(given, str) else decode(engine.tokenizer, prompt, special=True)
        for sampling in _samplings(engine, body, len(prompt), body.max_tokens):
            runs = engine.new_runs([(prompt, sampling)], candidates=rivals) if body.max_tokens else []
            scored = body.echo and body.logprobs is not None and len(prompt) > 1
            echo_run = engine.scoring_runs(prompt[:1], [prompt[1:]], candidates=rivals)[0] if scored else None
            choices.append(Choice(engine, prompt, runs, text if body.echo else "", echo_run))
    return choices


def chat_choices(engine: Engine, body: ChatBody) -> list[Choice]:
    if "chat_template" in body.chat_template_kwargs:
        raise ApiError(400, "chat_template_kwargs cannot replace the chat template.", "chat_template_kwargs")
    if body.top_logprobs and not body.logprobs:
        raise ApiError(400, "top_logprobs needs logprobs to be true.", "top_logprobs")
    template = str(engine.tokenizer.chat_template)
    functions, messages = tools.callable_functions(body, template), messages_for(template, body.messages)
    must_call = bool(functions) and body.tool_choice != "auto"
    constrained = body.response_format.type != "text" or body.regex is not None or body.choices is not None
    if functions and constrained and not must_call:
        raise ApiError(400, 'response_format with tools needs a tool_choice other than "auto".', "response_format")

    options = body.model_dump(include={"continue_final_message", "add_generation_prompt"}, exclude_none=True)
    if constrained or must_call:  # the answer starts at once
        options["enable_thinking"] = False
    if functions:
        options["tools"] = [tool.model_dump(exclude_none=True, exclude={"function": {"strict"}}) for tool in body.tools]
    options |= body.chat_template_kwargs
    prompt = engine.encode(messages, options)
    schema = tools.call_schema(engine, functions) if functions else None
    if must_call:
        prompt += engine.tokenizer.encode(f"{OPENING}\n", add_special_tokens=False)

    choices = []
    for sampling in _samplings(engine, body, len(prompt), body.max_completion_tokens or body.max_tokens):
        first = replace(sampling, stop=(*sampling.stop, OPENING)) if schema else sampling
        job: Any = (prompt, _for_a_call(sampling, sampling.max_new_tokens)) if must_call else (messages, first)
        runs = engine.new_runs([job], options, candidates=body.top_logprobs or 1)
        choices.append(Choice(engine, prompt, runs, call_schema=schema, must_call=must_call))
    return choices
