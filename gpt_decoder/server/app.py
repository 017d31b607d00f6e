"""The routes, who may call them, and serving them in this process."""

import ipaddress
import secrets
import socket
import sys
import time
import warnings
from collections.abc import Sequence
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
from . import bodies
from .answering import Answer, Service
from .errors import ApiError, as_api_error


class Door:
    """ASGI middleware that checks the key and the origin, and counts the responses."""

    def __init__(self, app: Any, service: Service, api_key: str | None, origins: Sequence[str]) -> None:
        self.app, self.responses, self.api_key, self.origins = app, service.metrics.responses, api_key, origins

    def refusal(self, path: str, headers: Headers) -> ApiError | None:
        # CORS only hides the answer from another site's page. This also keeps that page from using the model.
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
    async for chunk in request.stream():
        if len(content := content + chunk) > bodies.MAX_BODY_BYTES:
            raise too_large
    return bytes(content)


def create_app(engine: Engine, model: str, api_key: str | None = None, origins: Sequence[str] = ()) -> FastAPI:
    """`model` is the name that clients ask for."""
    app, service = FastAPI(title="gpt-decoder", openapi_url=None), Service(engine, model)
    app.add_middleware(Door, service, api_key, origins)
    app.add_middleware(CORSMiddleware, allow_origins=origins, allow_methods=["GET", "POST"], allow_headers=["*"])
    card = {"id": model, "object": "model", "created": int(time.time()), "owned_by": "gpt-decoder"}

    async def answer(kind: Any, request: Request) -> Response:
        try:
            return Answer(service, kind.model_validate_json(await _read_body(request)))
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            return as_api_error(error).response()

    @app.post("/v1/chat/completions")
    async def chat_completions(request: Request) -> Response:
        return await answer(bodies.ChatBody, request)

    @app.post("/v1/completions")
    async def completions(request: Request) -> Response:
        return await answer(bodies.CompletionBody, request)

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
        return ApiError(error.status_code, f"{error.detail}: {request.method} {request.url.path}").response()

    return app


def check_address(host: str, port: int, api_key: str | None) -> None:
    """Before the model is loaded, which can take minutes."""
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
    print(f"{model}: {engine.path}", file=sys.stderr)
    return create_app(engine, model, api_key, origins)


def serve(app: FastAPI, host: str, port: int) -> None:
    """Until SIGTERM or Ctrl-C, after which the replies that are running finish."""
    uvicorn.run(app, host=host, port=port, access_log=False)
