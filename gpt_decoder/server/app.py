"""The routes, who may call them, and serving them in this process."""

import asyncio
import ipaddress
import secrets
import socket
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from ..engine.engine import Engine
from ..loading.memory import keep_heap_compact
from . import bodies, connections
from .answering import Answer, Service
from .chat import chat_choices
from .choices import completion_choices
from .errors import ApiError, as_api_error
from .responses_body import ResponsesBody, needs_stored_state
from .responses_shapes import ResponsesShapes
from .shapes import CompletionShapes

ROUTES = "POST /v1/chat/completions, POST /v1/responses, POST /v1/completions, GET /v1/models, /health and /metrics"


class Gatekeeper:
    """ASGI middleware that checks the key and the origin, and counts the responses."""

    def __init__(self, app: Any, service: Service, api_key: str | None, origins: Sequence[str]) -> None:
        self.app, self.responses, self.api_key, self.origins = app, service.metrics.responses, api_key, origins

    def refusal(self, path: str, headers: Headers) -> ApiError | None:
        # CORS only hides the answer from another site's page. This check also keeps that page from using the model.
        if "origin" in headers and not {"*", headers["origin"]} & set(self.origins):
            return ApiError(403, "Pages of this origin are not let in. Start the server with --allow-origin.")
        scheme, _, key = headers.get("authorization", "").partition(" ")
        is_known = scheme.lower() == "bearer" and secrets.compare_digest(
            key.encode("latin-1"), (self.api_key or "").encode()
        )
        if self.api_key and path != "/health" and not is_known:
            return ApiError(401, "The API key is missing or wrong.", code="invalid_api_key")
        return None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def counting(message: Any) -> None:
            if message["type"] == "http.response.start":
                self.responses.labels(message["status"]).inc()
            await send(message)

        refusal = self.refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal.response() if refusal else self.app)(scope, receive, counting)


async def _read_body(request: Request) -> bytes:
    content = bytearray()
    too_large = ApiError(413, f"The body is too large: the limit is {bodies.MAX_BODY_BYTES:,} bytes.")
    if int(request.headers.get("content-length") or 0) > bodies.MAX_BODY_BYTES:
        raise too_large
    try:
        async with asyncio.timeout(connections.STALL_SECONDS):
            async for chunk in request.stream():
                content += chunk
                if len(content) > bodies.MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise ApiError(408, f"The body did not arrive within {connections.STALL_SECONDS:g} seconds.") from None
    return bytes(content)


def _chat_answer(service: Service, content: bytes) -> Answer:
    body, engine = bodies.ChatBody.parse(content), service.engine
    shapes = CompletionShapes(body, service.model, engine.tokenizer)
    return Answer(service, body, partial(chat_choices, engine, body), shapes)


def _responses_answer(service: Service, content: bytes) -> Answer:
    body, engine = ResponsesBody.parse(content), service.engine
    chat, shapes = body.as_chat(), ResponsesShapes(body, service.model, engine.tokenizer)
    return Answer(service, chat, partial(chat_choices, engine, chat, thinks_apart=True), shapes)


def _completions_answer(service: Service, content: bytes) -> Answer:
    body, engine = bodies.CompletionBody.parse(content), service.engine
    shapes = CompletionShapes(body, service.model, engine.tokenizer)
    return Answer(service, body, partial(completion_choices, engine, body), shapes)


def create_app(engine: Engine, model: str, api_key: str | None = None, origins: Sequence[str] = ()) -> FastAPI:
    """`model` is the name that clients ask for."""
    app, service = FastAPI(title="gpt-decoder", openapi_url=None), Service(engine, model)
    app.add_middleware(Gatekeeper, service, api_key, origins)
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["*"])
    card = {"id": model, "object": "model", "created": int(time.time()), "owned_by": "gpt-decoder"}

    async def answer(prepare: Callable[[Service, bytes], Answer], request: Request) -> Response:
        try:
            return await asyncio.to_thread(prepare, service, await _read_body(request))
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            return as_api_error(error).response()

    @app.post("/v1/chat/completions")
    async def chat_completions(request: Request) -> Response:
        return await answer(_chat_answer, request)

    @app.post("/v1/responses")
    async def responses(request: Request) -> Response:
        return await answer(_responses_answer, request)

    @app.api_route("/v1/responses/resp_{rest:path}", methods=["GET", "POST", "DELETE"])
    async def stored_response(request: Request) -> Response:
        return needs_stored_state(f"{request.method} {request.url.path}").response()

    @app.post("/v1/completions")
    async def completions(request: Request) -> Response:
        return await answer(_completions_answer, request)

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [card]}

    @app.get("/v1/models/{name:path}")
    async def one_model(name: str) -> Any:
        if service.is_named(name):
            return card
        return ApiError(404, "There is no such model.", "model", "model_not_found").response()

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics")
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        message = f"This server does not implement {request.method} {request.url.path}. It has {ROUTES}."
        return ApiError(error.status_code, message, code="unknown_url").response()

    return app


def check_address(host: str, port: int, api_key: str | None) -> None:
    """This runs before the model is loaded, which can take minutes."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        raise OSError(f"Cannot listen on {host}, port {port}: {error}") from error
    if not api_key and not ipaddress.ip_address(address[0]).is_loopback:
        warnings.warn(f"Anyone who can reach {host} can use this server. Give it an --api-key.", stacklevel=2)


def load_app(model: str, api_key: str | None, origins: Sequence[str], **engine_options: Any) -> FastAPI:
    keep_heap_compact()
    engine = Engine.from_pretrained(model, **engine_options)
    if engine.capacity() < 2:
        raise ValueError("--cache-budget is too small to hold any text. It is in bytes, unless it has a unit: 4GB.")
    print(f"{model}: {engine.path}; texts of up to {engine.capacity():,} tokens", file=sys.stderr)
    return create_app(engine, model, api_key, origins)


def serve(app: FastAPI, host: str, port: int) -> None:
    """Serve until SIGTERM or Ctrl-C, and then finish the replies that are still being read."""
    uvicorn.run(app, host=host, port=port, access_log=False, http=connections.WatchedConnection)
