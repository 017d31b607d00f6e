"""One request, from its body to its last byte. It ends its runs as soon as its client has gone."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from starlette.responses import JSONResponse, Response

from ..engine.engine import Engine
from . import bodies
from .bodies import Body, CompletionBody
from .choices import Choice, Delta
from .errors import ApiError, as_api_error
from .metrics import Metrics
from .shapes import Shapes, usage

EVENT_STREAM = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"cache-control", b"no-cache")]


class Service:
    """What all requests share. Only the event loop's thread changes `queued`, so it needs no lock."""

    def __init__(self, engine: Engine, model: str) -> None:
        self.engine, self.model, self.queued = engine, model, 0
        self.metrics = Metrics(engine, lambda: self.queued)

    def is_named(self, name: str) -> bool:
        return name in (self.model, self.model.rstrip("/").rpartition("/")[2])


async def _merged(choices: list[Choice]) -> AsyncGenerator[tuple[int, Delta], None]:
    """Every choice's deltas, as they come. The queue is short, so a client that stops reading pauses its runs."""
    queue: asyncio.Queue[tuple[int, Delta | Exception]] = asyncio.Queue(len(choices))

    async def forward(index: int, choice: Choice) -> None:
        try:
            await choice.write(lambda delta: queue.put((index, delta)))
        except Exception as error:
            await queue.put((index, error))

    for choice in choices:
        choice.start()
    tasks, unfinished = [asyncio.create_task(forward(*each)) for each in enumerate(choices)], len(choices)
    try:
        while unfinished:
            index, delta = await queue.get()
            if isinstance(delta, Exception):
                raise delta
            unfinished -= delta.finish_reason is not None
            yield index, delta
    finally:
        for task, choice in zip(tasks, choices, strict=True):
            task.cancel()
            choice.cancel()


class Answer(Response):
    def __init__(
        self, service: Service, body: Body, make_choices: Callable[[], Awaitable[list[Choice]]], shapes: Shapes
    ) -> None:
        super().__init__()
        self.service, self.asked, self.make_choices, self.shapes = service, body, make_choices, shapes
        self.arrival = time.perf_counter()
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
            self.service.metrics.count(usage(self.choices, self.asked.n), time.perf_counter() - self.arrival)

    async def _answer(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            self.choices = await self.make_choices()
            response = None if self.asked.stream else await self._whole()
        except Exception as error:
            response = as_api_error(error).response()
        await (response(scope, receive, send) if response else self._stream(send))

    async def _whole(self) -> Response:
        deltas: list[list[Delta]] = [[] for _ in self.choices]
        async with aclosing(_merged(self.choices)) as merged:
            async for index, delta in merged:
                deltas[index].append(delta)
        counts = usage(self.choices, self.asked.n)
        return await asyncio.to_thread(lambda: JSONResponse(self.shapes.whole(deltas, counts)))

    async def _stream(self, send: Any) -> None:
        async def send_events(events: str, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": events.encode(), "more_body": more})

        await send({"type": "http.response.start", "status": 200, "headers": EVENT_STREAM[:]})
        try:
            await send_events(self.shapes.first_events())
            async with aclosing(_merged(self.choices)) as merged:
                async for index, delta in merged:
                    if len(delta.steps) > 1:  # This is a whole prompt's scores, which take long to write.
                        await send_events(await asyncio.to_thread(self.shapes.events, index, delta))
                    else:
                        await send_events(self.shapes.events(index, delta))
            last_events = self.shapes.last_events(usage(self.choices, self.asked.n))
        except Exception as error:
            last_events = self.shapes.error_events(as_api_error(error))
        await send_events(last_events, more=False)
