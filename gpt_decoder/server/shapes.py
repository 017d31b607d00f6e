"""Answers, whole or in chunks, in the shapes of the openai package's types."""

import math
import secrets
import time
from collections.abc import Sequence
from typing import Any

from ..decoding.records import Step
from ..text.stream import decode, token_bytes
from .bodies import ChatBody, CompletionBody
from .choices import Choice, Piece

Json = dict[str, Any]


def joined(pieces: Sequence[Piece]) -> Piece:
    return Piece(
        "".join(piece.text for piece in pieces),
        tuple(step for piece in pieces for step in piece.steps),
        next((piece.tool_call for piece in pieces if piece.tool_call), None),
        pieces[-1].finish_reason,
    )


def usage(choices: Sequence[Choice], n: int) -> Json:
    """The n choices of a prompt count it once."""
    prompt_tokens = sum(len(choice.prompt) for choice in choices[::n])
    cached = sum(choice.runs[0].usage.cached_tokens for choice in choices[::n] if choice.runs and not choice.echo_run)
    written = sum(len(run.steps) for choice in choices for run in choice.runs)
    return {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": written,
        "total_tokens": prompt_tokens + written,
        "prompt_tokens_details": {"cached_tokens": cached},
    }


class Shapes:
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

    def choice(self, index: int, piece: Piece) -> Json:
        first, body = index not in self.offsets, self.body
        self.offsets.setdefault(index, 0)
        common = {"index": index, "finish_reason": piece.finish_reason}
        if isinstance(body, CompletionBody):
            logprobs = None if body.logprobs is None else self._completion_logprobs(index, piece.steps, body.logprobs)
            return common | {"text": piece.text, "logprobs": logprobs}
        message: Json = {"role": "assistant"} if first else {}
        message["content"] = piece.text or (None if piece.tool_call else "")
        if piece.tool_call:
            message["tool_calls"] = [piece.tool_call | ({"index": 0} if body.stream else {})]
        entries = [self._chat_logprob(step, body.top_logprobs) for step in piece.steps] if body.logprobs else None
        return common | {
            "delta" if body.stream else "message": message,
            "logprobs": entries and {"content": entries} or None,
        }

    def _token(self, token_id: int, logprob: float) -> Json:
        data = token_bytes(self.tokenizer, token_id, previous=token_id)
        text = (
            decode(self.tokenizer, [token_id], special=True) if data is None else data.decode(errors="backslashreplace")
        )
        return {"token": text, "logprob": logprob, "bytes": None if data is None else list(data)}

    def _chat_logprob(self, step: Step, rivals: int) -> Json:
        best = [self._token(each.token_id, each.logprob) for each in step.candidates[:rivals]]
        return self._token(step.token_id, step.logprob) | {"top_logprobs": best}

    def _completion_logprobs(self, index: int, steps: Sequence[Step], rivals: int) -> Json:
        columns: dict[str, list[Any]] = {"tokens": [], "token_logprobs": [], "top_logprobs": [], "text_offset": []}
        for step in steps:
            entry, is_scored = self._chat_logprob(step, rivals), not math.isnan(step.logprob)  # a first token is not
            best = {each["token"]: each["logprob"] for each in [*entry["top_logprobs"], entry]}
            row = entry["token"], step.logprob if is_scored else None, best if is_scored else None, self.offsets[index]
            for column, value in zip(columns.values(), row, strict=True):
                column.append(value)
            # Not the step's text, which is held back while it may begin a stop string.
            if entry["bytes"] is not None:
                self.offsets[index] += sum(byte >> 6 != 0b10 for byte in entry["bytes"])  # those that begin a character
            elif is_scored or step.token_id != self.tokenizer.bos_token_id:
                self.offsets[index] += len(entry["token"])
        return columns
