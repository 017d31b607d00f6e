"""Answers to chat and completions, whole or as events, in the shapes of the openai package's types."""

import json
import math
import secrets
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, Protocol

from ..decoding.records import Step
from ..text.stream import decode, token_bytes
from .bodies import ChatBody, CompletionBody, Json
from .choices import Choice, Delta
from .errors import ApiError


class Shapes(Protocol):
    """How one route writes its answer. A stream is made of server-sent events."""

    def whole(self, deltas: Sequence[Sequence[Delta]], usage: Json) -> Json: ...

    def first_events(self) -> str: ...

    def events(self, index: int, delta: Delta) -> str: ...

    def last_events(self, usage: Json) -> str: ...

    def error_events(self, error: ApiError) -> str: ...


def joined(deltas: Sequence[Delta]) -> Delta:
    return Delta(
        "".join(delta.text for delta in deltas),
        tuple(step for delta in deltas for step in delta.steps),
        "".join(delta.reasoning for delta in deltas),
        tuple(call for delta in deltas for call in delta.calls),
        deltas[-1].finish_reason,
    )


def usage(choices: Sequence[Choice], n: int) -> Json:
    """The n choices of a prompt count it once."""
    prompt_tokens = sum(len(choice.prompt) for choice in choices[::n])
    cached = sum(min(each.first_run.cached_tokens, len(each.prompt)) for each in choices[::n] if each.first_run)
    written = sum(choice.completion_tokens for choice in choices)
    reasoning = sum(choice.reasoning_tokens for choice in choices)
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": written,
        "total_tokens": prompt_tokens + written,
        "prompt_tokens_details": {"cached_tokens": cached},
    } | ({"completion_tokens_details": {"reasoning_tokens": reasoning}} if reasoning else {})


def logprob_entry(tokenizer: Any, step: Step, candidates: int) -> Json:
    def token(token_id: int, logprob: float) -> Json:
        data = token_bytes(tokenizer, token_id, previous=token_id)
        text = decode(tokenizer, [token_id], special=True) if data is None else data.decode(errors="backslashreplace")
        return {"token": text, "logprob": logprob, "bytes": None if data is None else list(data)}

    best = [token(each.token_id, each.logprob) for each in step.candidates[:candidates]]
    return token(step.token_id, step.logprob) | {"top_logprobs": best}


class CompletionShapes:
    """For /v1/chat/completions and /v1/completions, which differ only inside a choice."""

    def __init__(self, body: ChatBody | CompletionBody, model: str, tokenizer: Any) -> None:
        self.body, self.tokenizer = body, tokenizer
        is_chat = isinstance(body, ChatBody)
        self.header = {
            "id": f"{'chatcmpl' if is_chat else 'cmpl'}-{secrets.token_hex(12)}",
            "object": f"chat.completion{'.chunk' * body.stream}" if is_chat else "text_completion",
            "created": int(time.time()),
            "model": model,
        }
        self.offsets: dict[int, int] = {}  # for each choice that has begun, the characters of its tokens so far
        self.calls_sent: Counter[int] = Counter()

    def whole(self, deltas: Sequence[Sequence[Delta]], usage: Json) -> Json:
        choices = [self._choice(index, joined(each)) for index, each in enumerate(deltas)]
        return self.header | {"choices": choices, "usage": usage}

    def first_events(self) -> str:
        return ""

    def events(self, index: int, delta: Delta) -> str:
        return f"data: {json.dumps(self.header | {'choices': [self._choice(index, delta)]})}\n\n"

    def last_events(self, usage: Json) -> str:
        counts = f"data: {json.dumps(self.header | {'choices': [], 'usage': usage})}\n\n"
        return f"{counts if self.body.stream_options.include_usage else ''}data: [DONE]\n\n"

    def error_events(self, error: ApiError) -> str:
        return f"data: {json.dumps(error.body)}\n\ndata: [DONE]\n\n"

    def _choice(self, index: int, delta: Delta) -> Json:
        is_first, body = index not in self.offsets, self.body
        self.offsets.setdefault(index, 0)
        common = {"index": index, "finish_reason": delta.finish_reason}
        if isinstance(body, CompletionBody):
            logprobs = None if body.logprobs is None else self._completion_logprobs(index, delta.steps, body.logprobs)
            return common | {"text": delta.text, "logprobs": logprobs}
        message: Json = {"role": "assistant"} if is_first else {}
        message["content"] = delta.text or (None if delta.calls else "")
        if delta.reasoning:
            message["reasoning_content"] = delta.reasoning
        for call in delta.calls:
            written = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            position = {"index": self.calls_sent[index]} if body.stream else {}
            message.setdefault("tool_calls", []).append(written | position)
            self.calls_sent[index] += 1
        entries = [logprob_entry(self.tokenizer, step, body.top_logprobs) for step in delta.steps if body.logprobs]
        return common | {
            "delta" if body.stream else "message": message,
            "logprobs": {"content": entries} if entries else None,
        }

    def _completion_logprobs(self, index: int, steps: Sequence[Step], candidates: int) -> Json:
        columns: dict[str, list[Any]] = {"tokens": [], "token_logprobs": [], "top_logprobs": [], "text_offset": []}
        for step in steps:
            entry = logprob_entry(self.tokenizer, step, candidates)
            is_scored = not math.isnan(step.logprob)  # A prompt's first token has no score.
            best = {each["token"]: each["logprob"] for each in [*entry["top_logprobs"], entry]}
            row = entry["token"], step.logprob if is_scored else None, best if is_scored else None, self.offsets[index]
            for column, value in zip(columns.values(), row, strict=True):
                column.append(value)
            # The step's own text will not do here, because it is held back while it may begin a stop string.
            if entry["bytes"] is not None:
                self.offsets[index] += sum(byte >> 6 != 0b10 for byte in entry["bytes"])  # UTF-8's leading bytes
            elif is_scored or step.token_id != self.tokenizer.bos_token_id:
                self.offsets[index] += len(entry["token"])
        return columns
