"""Refusing an oversized request before it is read. Gradio limits one file's size, and nothing else."""

import contextlib
from pathlib import Path
from typing import Any

from gradio.utils import get_upload_folder
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse

from ..dates.tables.limits import MAX_FILE_BYTES
from ..display.language import say
from . import limits

FORM_OVERHEAD = 10_000


def stored_bytes() -> int:
    total = 0
    for file in Path(get_upload_folder()).glob("*/*"):
        with contextlib.suppress(OSError):  # it may be cleaned up as we count
            total += file.stat().st_size
    return total


class SizeGuard:
    """ASGI middleware."""

    def __init__(self, app: Any) -> None:
        self.app = app
        self.arriving = 0  # bytes of uploads under way

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD", "OPTIONS"):
            return await self.app(scope, receive, send)
        headers, upload = Headers(scope=scope), scope["path"].endswith("/upload")
        language = "fr" if headers.get("accept-language", "").startswith("fr") else "en"
        limit = MAX_FILE_BYTES + FORM_OVERHEAD if upload else limits.REQUEST_BYTES
        declared = int(headers.get("content-length") or 0)
        if declared > limit:
            refusal = say("error.request_too_large", limit=limit // 10**6)[language]
            return await PlainTextResponse(refusal, 413)(scope, receive, send)
        reserved = (declared or limit) if upload else 0
        if upload and await run_in_threadpool(stored_bytes) + self.arriving + reserved > limits.STORED_FILES_BYTES:
            return await PlainTextResponse(say("error.disk_full")[language], 507)(scope, receive, send)
        received = 0

        async def counting() -> Any:  # a body sent in chunks declares no length
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            return {"type": "http.disconnect"} if received > limit else message

        self.arriving += reserved
        try:
            await self.app(scope, counting, send)
        finally:
            self.arriving -= reserved
