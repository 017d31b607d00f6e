"""A choice is one of the texts that answer a request. Here are its parts, and the choices of /v1/completions."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import NamedTuple

from ..decoding.records import Step
from ..engine.engine import Engine
from ..engine.run import Run
from ..text.stream import decode
from .bodies import CompletionBody
from .settings import constraint_of, samplings


class Call(NamedTuple):
    id: str
    name: str
    arguments: str  # JSON


@dataclass(frozen=True)
class Delta:
    """What a choice has gained since its last delta. Only the last one has a finish_reason."""

    text: str = ""
    steps: tuple[Step, ...] = ()
    reasoning: str = ""
    calls: tuple[Call, ...] = ()
    finish_reason: str | None = None


Emit = Callable[[Delta], Awaitable[None]]


class Choice:
    """A text that one run writes. `echo` goes before it, and `echo_run` scores that."""

    def __init__(
        self, engine: Engine, prompt: list[int], run: Run | None, echo: str = "", echo_run: Run | None = None
    ) -> None:
        self.engine, self.prompt, self.run, self.echo, self.echo_run = engine, prompt, run, echo, echo_run
        self.first_run = None if echo_run else run  # The prompt's cached tokens are counted in this run.
        self.completion_tokens = self.reasoning_tokens = 0

    def start(self) -> None:
        """A request's choices join the batch together, so that they share one prefill."""
        if self.first_run:
            self.first_run.start(wanted=0)

    def cancel(self) -> None:
        for run in filter(None, (self.echo_run, self.run)):
            run.cancel()

    async def write(self, emit: Emit) -> None:
        if self.echo:
            await emit(await self._echoed())
        ended = None
        if self.run:
            async with aclosing(self.engine.async_driver.stream(self.run)) as steps:
                async for step in steps:
                    self.completion_tokens, ended = self.completion_tokens + 1, step.finish_reason
                    await emit(Delta(step.text, (step,)))
        await emit(Delta(finish_reason="stop" if ended in ("stop", "eos") else "length"))

    async def _echoed(self) -> Delta:
        first = Step(self.prompt[0], float("nan"), (), decode(self.engine.tokenizer, self.prompt[:1]))
        if self.echo_run:
            self.echo_run.start()
            await self.engine.async_driver.wait(self.echo_run)
        return Delta(self.echo, (first, *(self.echo_run.steps if self.echo_run else ())))


async def completion_choices(engine: Engine, body: CompletionBody) -> list[Choice]:
    """The work goes to a thread one prompt at a time, so that it ends soon after its client has gone."""

    def choices_for(given: str | list[int]) -> list[Choice]:
        prompt, choices, candidates = engine.encode(given), [], body.logprobs or 1
        echo = given if isinstance(given, str) else decode(engine.tokenizer, prompt, special=True) if body.echo else ""
        is_scored = body.echo and body.logprobs is not None and len(prompt) > 1
        jobs = [(prompt, each) for each in samplings(engine, body, constraint, len(prompt), body.max_tokens)]
        for run in engine.new_runs(jobs, candidates=candidates) if body.max_tokens else [None] * body.n:
            echo_run = engine.scoring_runs(prompt[:1], [prompt[1:]], candidates=candidates)[0] if is_scored else None
            choices.append(Choice(engine, prompt, run, echo if body.echo else "", echo_run))
        return choices

    constraint = await asyncio.to_thread(constraint_of, body)
    return [choice for given in body.prompts() for choice in await asyncio.to_thread(choices_for, given)]
