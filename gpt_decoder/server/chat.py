"""The choices of a chat. A reply has up to three stages: thinking, an answer, and tool calls.

Each stage is a run with its own stop strings and constraint, whose prompt is the chat and the reply so far.
The engine's prefix cache makes that cheap.
"""

import asyncio
import json
import secrets
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any

from ..decoding.sampling import CONSTRAINTS
from ..engine.engine import Engine
from ..engine.run import Run, running
from ..text.prompts import PromptTooLong
from ..text.stream import decode
from ..text.tool_calls import CLOSING, OPENING, messages_for, with_tools_described
from .bodies import ChatBody
from .choices import Call, Choice, Delta, Emit
from .errors import ApiError
from .schemas import arguments_schema
from .settings import constraint_of, room_after, samplings
from .tools import Toolbox, plain_tokens, toolbox, valid_arguments

THINK, END_THINK = "<think>", "</think>"
ARGUMENTS = '"arguments":'
MAX_CALLS = 16  # A small model can repeat its calls until the context is full.
PREAMBLE_TOKENS = 64  # A call is looked for this far into what the model would say by itself.
REMINDER = "Do not answer in text. Call the function that records this final result, with the values that you found."


class OutOfTokens(Exception):
    """The reply has reached max_tokens, or filled the context, before its end."""


@dataclass(frozen=True)
class Plan:
    """What all the choices of a request do."""

    tools: Toolbox
    knows_tools: bool  # The model was trained to write calls in our format.
    max_calls: int
    thinks_apart: bool
    reminded: Callable[[str], list[int]] | None  # It gives the prompt in which a text answer is followed by REMINDER.


class ChatChoice(Choice):
    run: Run  # It writes the answer, if no stage comes before that.

    def __init__(self, engine: Engine, run: Run, plan: Plan, candidates: int) -> None:
        super().__init__(engine, run.prompt, run)
        self.plan, self.candidates, self.sampling = plan, candidates, run.sampling
        self.context, self.text = self.prompt, ""  # The next stage continues these tokens, and then this text.
        self.may_call_first = bool(plan.tools.functions and self.sampling.constraint)
        if plan.thinks_apart or plan.tools.must_call or self.may_call_first:
            self.first_run = None

    async def write(self, emit: Emit) -> None:
        calls = 0
        try:
            if self.plan.thinks_apart:
                await self._think(emit)
            if self.plan.tools.must_call:
                await self._prepare_a_forced_call()
                calls_next = True
            else:
                calls_next = (self.may_call_first and await self._draft() is None) or await self._answer(emit)
            while calls_next:
                await emit(Delta(calls=(await self._call(),)))
                calls += 1
                calls_next = calls < self.plan.max_calls and await self._calls_again()
            reason = "tool_calls" if calls else "stop"
        except OutOfTokens:
            reason = "length"
        await emit(Delta(finish_reason=reason))

    # The stages.

    async def _think(self, emit: Emit) -> None:
        """If the model does not begin by thinking, its first tokens are dropped, and nothing has changed."""
        is_open = _prompt_end(self.engine, self.prompt).endswith(THINK)  # Some templates write the tag themselves.
        run, unsent, is_first = await self._next_run(stop=[END_THINK]), THINK * is_open, True
        async with aclosing(self.engine.async_driver.stream(run)) as steps:
            async for step in steps:
                unsent += step.text
                if is_first and not THINK.startswith(unsent.lstrip()[: len(THINK)]):
                    return
                thought = unsent.lstrip().partition(THINK)[2].lstrip() if is_first else unsent
                if thought.strip():  # White space is held back, in case nothing follows it.
                    await emit(Delta(reasoning=thought.rstrip()))
                    unsent, is_first = thought[len(thought.rstrip()) :], False
        self.reasoning_tokens = len(run.steps)
        self.text = f"{self._kept(run)}{END_THINK}\n"

    async def _draft(self) -> str | None:
        """Let the model write freely, unseen by the client. Return its answer, or None if it goes on to a call."""
        run = await self._finished(await self._next_run(PREAMBLE_TOKENS, stop=[OPENING]))
        if not self._stopped_at_a_call(run):
            return run.completion().text
        self.text += self._kept(run)
        return None

    async def _prepare_a_forced_call(self) -> None:
        """A model that has its results wants to answer in text. Forced to call instead, it repeats its last call.

        So its text goes into the prompt, followed by a request to give that answer through a function.
        """
        if self.plan.reminded and (answer := await self._draft()) is not None:
            with suppress(PromptTooLong):
                self.context, self.text = await asyncio.to_thread(self.plan.reminded, answer), ""

    async def _answer(self, emit: Emit) -> bool:
        """Return True if the answer ends where a call begins."""
        sampling, run, is_blank = self.sampling, self.run, bool(self.text)
        if self.text:
            own = {name: getattr(sampling, name) for name in (*CONSTRAINTS, "stop", "min_new_tokens")}
            run = await self._next_run(**own)
        async with aclosing(self.engine.async_driver.stream(run)) as steps:
            async for step in steps:
                self.completion_tokens += 1
                text = step.text.lstrip("\n") if is_blank else step.text  # Blank lines may follow the thinking.
                if step.finish_reason == "length" and OPENING in sampling.stop:
                    text = _without_cut_opening(text)
                is_blank = is_blank and not text
                await emit(Delta(text, (step,)))
        if run.steps[-1].finish_reason == "length":
            raise OutOfTokens
        self.text += run.completion().text
        return bool(self.plan.tools.functions) and self._stopped_at_a_call(run)

    async def _call(self) -> Call:
        """A model that knows tools writes arguments best by itself. If they do not fit, the schema is enforced."""
        self.text += f"{OPENING}\n"
        starts = {
            f'{{"name": {json.dumps(each.name, ensure_ascii=False)}, ': each for each in self.plan.tools.functions
        }
        run = await self._next_run(choices=[start + ARGUMENTS for start in starts], stop=[ARGUMENTS])
        start = self._kept(await self._finished(run))
        self.text += start + ARGUMENTS

        schema, arguments = await asyncio.to_thread(arguments_schema, starts[start]), None
        if self.plan.knows_tools:
            run = await self._finished(await self._next_run(stop=[CLOSING]))
            done = run.completion()
            arguments = await asyncio.to_thread(valid_arguments, self.engine, done.text, schema)
            if not arguments and done.finish_reason == "length" and done.text.lstrip(' "').startswith("{"):
                self.completion_tokens += len(run.steps)
                raise OutOfTokens  # A second try could fit only by saying less than the model meant.
        if arguments:
            self.completion_tokens += len(run.steps)
        else:
            arguments = self._kept(await self._finished(await self._next_run(json_schema=schema)))
        self.text += f" {arguments}}}\n{CLOSING}"
        return Call(f"call_{secrets.token_hex(12)}", starts[start].name, arguments)

    async def _calls_again(self) -> bool:
        """Return True if nothing but white space comes before another call."""
        try:
            run = await self._next_run(PREAMBLE_TOKENS, stop=[OPENING])
        except OutOfTokens:
            return False
        async with aclosing(self.engine.async_driver.stream(run)) as steps:
            async for step in steps:
                if step.text.strip():
                    return False
        if begins_a_call := self._stopped_at_a_call(run):
            self.text += self._kept(run)
        return begins_a_call

    # What the stages share.

    async def _next_run(self, most: int | None = None, **settings: Any) -> Run:
        """A run that continues the reply. It has no stop string or constraint but those in `settings`."""

        def new_run() -> Run:
            prompt = self.context + (plain_tokens(self.engine, self.text) if self.text else [])
            left = self.sampling.max_new_tokens - self.completion_tokens
            left = min(left, most or left, room_after(self.engine, len(prompt), self.sampling.num_beams))
            if left < 1:
                raise OutOfTokens
            changes: dict[str, Any] = dict.fromkeys(CONSTRAINTS) | {"stop": ()} | settings
            changes |= {"max_new_tokens": left, "min_new_tokens": min(left, settings.get("min_new_tokens", 0))}
            return self.engine.new_runs([(prompt, replace(self.sampling, **changes))], candidates=self.candidates)[0]

        run = await asyncio.to_thread(new_run)
        self.first_run = self.first_run or run
        return run

    async def _finished(self, run: Run) -> Run:
        with running([run]):
            await self.engine.async_driver.wait(run)
        return run

    def _kept(self, run: Run) -> str:
        """Count a finished run's tokens as the reply's, and return its text."""
        done = run.completion()
        self.completion_tokens += len(done.steps)
        if done.finish_reason == "length":
            raise OutOfTokens
        return done.text

    def _stopped_at_a_call(self, run: Run) -> bool:
        return OPENING in run.sampling.stop and OPENING in decode(self.engine.tokenizer, run.completion().token_ids)


def _prompt_end(engine: Engine, prompt: list[int]) -> str:
    return decode(engine.tokenizer, prompt[-12:], special=True).rstrip()


def _without_cut_opening(text: str) -> str:
    start = text.rfind("<")
    return text[:start] if start >= 0 and OPENING.startswith(text[start:]) else text


async def chat_choices(engine: Engine, body: ChatBody, thinks_apart: bool = False) -> list[Choice]:
    """With `thinks_apart`, thinking is kept out of the answer even if the request has no reasoning_effort."""
    if "chat_template" in body.chat_template_kwargs:
        raise ApiError(400, "chat_template_kwargs cannot replace the chat template.", "chat_template_kwargs")
    if body.top_logprobs and not body.logprobs:
        raise ApiError(400, "top_logprobs needs logprobs to be true.", "top_logprobs")
    tools, constraint = await asyncio.to_thread(toolbox, body), await asyncio.to_thread(constraint_of, body)
    choices = await asyncio.to_thread(_new_choices, engine, body, tools, constraint, thinks_apart)
    for function in tools.functions:  # One at a time, so that the work ends soon after its client has gone.
        if function.strict:
            await asyncio.to_thread(arguments_schema, function)
    return choices


def _new_choices(engine: Engine, body: ChatBody, tools: Toolbox, constraint: dict, thinks_apart: bool) -> list[Choice]:
    template = str(engine.tokenizer.chat_template)
    knows_tools = OPENING in template
    options = body.model_dump(include={"continue_final_message", "add_generation_prompt"}, exclude_none=True)
    if body.reasoning_effort:
        options["enable_thinking"] = body.reasoning_effort != "none"
    elif constraint or tools.must_call:  # The answer has to start at once.
        options["enable_thinking"] = False
    if tools.shown and not knows_tools:
        messages = with_tools_described(body.messages, tools.shown)
    else:
        messages = messages_for(template, body.messages)
        options |= {"tools": tools.shown} if tools.shown else {}
    options |= body.chat_template_kwargs
    prompt = engine.encode(messages, options)

    def reminded(answer: str) -> list[int]:
        turns = [{"role": "assistant", "content": answer}, {"role": "user", "content": REMINDER}]
        return engine.encode([*messages, *turns], options)

    may_think = THINK in template and not _prompt_end(engine, prompt).endswith(END_THINK)
    thinks_apart = may_think and (thinks_apart or body.reasoning_effort is not None)
    may_be_done = len(tools.functions) > 1 and body.messages[-1]["role"] == "tool"
    max_calls = MAX_CALLS if body.parallel_tool_calls else 1
    plan = Plan(tools, knows_tools, max_calls, thinks_apart, reminded if may_be_done else None)
    settings = samplings(engine, body, constraint, len(prompt), body.max_completion_tokens or body.max_tokens)
    if tools.functions and not constraint:
        settings = [replace(each, stop=(*each.stop, OPENING)) for each in settings]
    candidates = body.top_logprobs or 1
    runs = engine.new_runs([(messages, each) for each in settings], options, candidates)
    return [ChatChoice(engine, run, plan, candidates) for run in runs]
