"""Refusals, in the shape of OpenAI's."""

import logging
import traceback
from typing import Any

from pydantic import ValidationError
from starlette.responses import JSONResponse

from ..engine.allocator import OverBudget
from ..text.prompts import PromptTooLong

logger = logging.getLogger("gpt_decoder")


class ApiError(Exception):
    def __init__(self, status: int, message: str, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status, self.param, self.code = status, param, code

    @property
    def body(self) -> dict[str, Any]:
        kind = {500: "server_error", 429: "rate_limit_error"}.get(self.status, "invalid_request_error")
        # The message may quote the request, which can be huge, or hold half of a surrogate pair.
        message = str(self)[:2000].encode(errors="replace").decode()
        return {"error": {"message": message, "type": kind, "param": self.param, "code": self.code}}

    def response(self) -> JSONResponse:
        headers = {429: {"Retry-After": "1"}, 408: {"Connection": "close"}}.get(self.status)
        return JSONResponse(self.body, self.status, headers)


def as_api_error(error: Exception) -> ApiError:
    if isinstance(error, ApiError):
        return error
    if isinstance(error, ValidationError):
        fault = max(error.errors(), key=lambda each: len(each["loc"]))
        place, param = ".".join(map(str, fault["loc"])) or "The body", str(fault["loc"][0]) if fault["loc"] else None
        if fault["type"] == "extra_forbidden" and param == "response_format":
            return ApiError(400, f"{place} is unknown. A schema goes in response_format.json_schema.schema.", param)
        if fault["type"] == "extra_forbidden":
            return ApiError(400, f"{place} is not implemented by this server.", param, "unsupported_parameter")
        return ApiError(400, f"{place}: {fault['msg']}.", param)
    if isinstance(error, PromptTooLong):
        return ApiError(400, str(error), code="context_length_exceeded")
    if isinstance(error, OverBudget):
        advice = (
            "The prompt is too long for this server's cache. Shorten it, or give the server a larger --cache-budget."
        )
        return ApiError(400, advice, code="context_length_exceeded")
    if isinstance(error, ValueError):
        return ApiError(400, str(error))
    # The log gets the traceback without the exception's message, which may quote a prompt.
    logger.error(
        "A request failed with %s:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    )
    return ApiError(500, "The server failed to answer this request.")
