"""One request, from its body to its last byte. It ends its runs as soon as its client has gone."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from starlette.responses import JSONResponse, Response

from ..engine.engine import Engine
from . import bodies, shapes
from .bodies import ChatBody, CompletionBody
from .choices import Choice, Piece, chat_choices, completion_choices
from .errors import ApiError, as_api_error
from .metrics import Metrics

EVENT_STREAM = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]


class Service:
    """Only the event loop's thread changes `queued`."""

    def __init__(self, engine: Engine, model: str) -> None:
        self.engine, self.model, self.queued = engine, model, 0
        self.metrics = Metrics(engine, lambda: self.queued)

    def is_named(self, name: str) -> bool:
        return name in (self.model, self.model.rstrip("/").rpartition("/")[2])


async def _merged(choices: list[Choice]) -> AsyncGenerator[tuple[int, Piece], None]:
    """Every choice's pieces, as they come. The queue is short, so a client that stops reading pauses its runs."""
    queue: asyncio.Queue[tuple[int, Piece | Exception]] = asyncio.Queue(len(choices))

    async def forward(index: int, choice: Choice) -> None:
        try:
            async with aclosing(choice.pieces()) as pieces:
                async for piece in pieces:
                    await queue.put((index, piece))
        except Exception as error:
            await queue.put((index, error))

    for choice in choices:  # together, so that they share one reading of their prompt
        if choice.runs and not choice.echo_run:
            choice.runs[0].start(wanted=0)
    tasks, unfinished = [asyncio.create_task(forward(*each)) for each in enumerate(choices)], len(choices)
    try:
        while unfinished:
            index, piece = await queue.get()
            if isinstance(piece, Exception):
                raise piece
            unfinished -= piece.finish_reason is not None
            yield index, piece
    finally:
        for task, choice in zip(tasks, choices, strict=True):
            task.cancel()
            choice.cancel()


class Answer(Response):
    def __init__(self, service: Service, body: ChatBody | CompletionBody) -> None:
        super().__init__()
        self.service, self.asked, self.arrival = service, body, time.perf_counter()
        self.shapes = shapes.Shapes(body, service.model, service.engine.tokenizer)
        self.size = body.n * (len(body.prompts()) if isinstance(body, CompletionBody) else 1)
        self.choices: list[Choice] = []
        if not service.is_named(body.model):
            raise ApiError(404, f"This server has only the model {service.model!r}.", "model", "model_not_found")
        if self.size > bodies.MAX_CHOICES:
            raise ApiError(
                400, f"n times the number of prompts is {self.size}, and the limit is {bodies.MAX_CHOICES}.", "n"
            )

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def client_leaves() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass

        if self.service.queued + self.size > bodies.MAX_QUEUED_CHOICES:
            full = ApiError(429, "The queue is full. Try again in a moment.", code="rate_limit_exceeded")
            return await full.response()(scope, receive, send)
        self.service.queued += self.size
        tasks = asyncio.create_task(self._answer(scope, receive, send)), asyncio.create_task(client_leaves())
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            self.service.queued -= self.size
            for task in tasks:
                task.cancel()
            self.service.metrics.count(shapes.usage(self.choices, self.asked.n), time.perf_counter() - self.arrival)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        make_choices: Any = chat_choices if isinstance(self.asked, ChatBody) else completion_choices
        try:
            self.choices = await asyncio.to_thread(make_choices, self.service.engine, self.asked)
            response = None if self.asked.stream else await self._whole()
        except Exception as error:
            response = as_api_error(error).response()
        await (response(scope, receive, send) if response else self._stream(send))

    async def _whole(self) -> Response:
        pieces: list[list[Piece]] = [[] for _ in self.choices]
        async with aclosing(_merged(self.choices)) as merged:
            async for index, piece in merged:
                pieces[index].append(piece)

        def written() -> Response:
            choices = [self.shapes.choice(index, shapes.joined(each)) for index, each in enumerate(pieces)]
            return JSONResponse(
                self.shapes.header | {"choices": choices, "usage": shapes.usage(self.choices, self.asked.n)}
            )

        return await asyncio.to_thread(written)

    async def _stream(self, send: Any) -> None:
        async def event(data: Any) -> None:
            await send(
                {"type": "http.response.body", "body": f"data: {json.dumps(data)}\n\n".encode(), "more_body": True}
            )

        await send({"type": "http.response.start", "status": 200, "headers": EVENT_STREAM[:]})
        try:
            async with aclosing(_merged(self.choices)) as merged:
                async for index, piece in merged:
                    await event(self.shapes.header | {"choices": [self.shapes.choice(index, piece)]})
            if self.asked.stream_options.include_usage:
                await event(self.shapes.header | {"choices": [], "usage": shapes.usage(self.choices, self.asked.n)})
        except Exception as error:
            await event(as_api_error(error).body)
        await send({"type": "http.response.body", "body": b"data: [DONE]\n\n"})
