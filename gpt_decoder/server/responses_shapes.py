"""Answers to /v1/responses: a list of output items, and the events that build it."""

import json
import secrets
import time
from collections.abc import Iterator, Sequence
from typing import Any

from ..decoding.records import Step
from .bodies import Json
from .choices import Call, Delta
from .errors import ApiError
from .responses_body import ResponsesBody
from .shapes import joined, logprob_entry

ID_PREFIXES = {"message": "msg", "reasoning": "rs", "function_call": "fc"}
ECHOED = {"instructions", "max_output_tokens", "parallel_tool_calls", "temperature", "top_p", "top_logprobs"}
ECHOED |= {"text", "tools", "tool_choice", "reasoning"}


class ResponsesShapes:
    """The last item of `output` is open while its status is in_progress. An event is serialised at once."""

    def __init__(self, body: ResponsesBody, model: str, tokenizer: Any) -> None:
        self.body, self.tokenizer, self.sequence_number = body, tokenizer, 0
        self.output: list[Json] = []
        self.unsent_steps: list[Step] = []  # A step may have no text yet, and so no event.
        self.response = body.model_dump(include=ECHOED) | {
            "id": f"resp_{secrets.token_hex(12)}",
            "object": "response",
            "created_at": int(time.time()),
            "model": model,
            "status": "in_progress",
            "store": False,
            "output": self.output,
            "error": None,
            "incomplete_details": None,
            "usage": None,
        }

    def whole(self, deltas: Sequence[Sequence[Delta]], usage: Json) -> Json:
        self.events(0, joined(deltas[0]))
        self.last_events(usage)
        return self.response

    def first_events(self) -> str:
        return "".join(self._event(f"response.{name}", response=self.response) for name in ("created", "in_progress"))

    def events(self, index: int, delta: Delta) -> str:
        return "".join(self._events(delta))

    def last_events(self, usage: Json) -> str:
        self.response["usage"] = {
            "input_tokens": usage["prompt_tokens"],
            "input_tokens_details": usage["prompt_tokens_details"] | {"cache_write_tokens": 0},
            "output_tokens": usage["completion_tokens"],
            "output_tokens_details": usage.get("completion_tokens_details", {"reasoning_tokens": 0}),
            "total_tokens": usage["total_tokens"],
        }
        return self._event(f"response.{self.response['status']}", response=self.response)

    def error_events(self, error: ApiError) -> str:
        """The openai package raises only for an event that has an "error" key, and other clients read the type."""
        fault = error.body["error"]
        code = "server_error" if error.status == 500 else "invalid_prompt"
        self.response |= {"status": "failed", "error": {"code": code, "message": fault["message"]}}
        named = self._event("error", error=fault, code=error.code, message=fault["message"], param=error.param)
        return named + self._event("response.failed", response=self.response)

    def _events(self, delta: Delta) -> Iterator[str]:
        self.unsent_steps += (step for step in delta.steps if self.body.wants_logprobs and step.finish_reason != "eos")
        if delta.reasoning:
            yield from self._add_text("reasoning", delta.reasoning)
        is_empty_answer = delta.finish_reason == "stop" and not self._is_open("message")
        if delta.text or is_empty_answer:
            yield from self._add_text("message", delta.text)
        for call in delta.calls:
            yield from self._add_call(call)
        if delta.finish_reason:
            status = self.response["status"] = "incomplete" if delta.finish_reason == "length" else "completed"
            if delta.finish_reason == "length":
                self.response["incomplete_details"] = {"reason": "max_output_tokens"}
            yield from self._close(status)

    def _add_text(self, kind: str, text: str) -> Iterator[str]:
        if not self._is_open(kind):
            is_message = kind == "message"
            fields: Json = {"role": "assistant"} if is_message else {"summary": []}
            yield from self._open(kind, content=[], **fields)
            part: Json = {"type": "output_text", "annotations": [], "logprobs": []} if is_message else {}
            self.output[-1]["content"].append({"type": "reasoning_text", "text": "", **part})
            yield self._part_event("response.content_part.added", part=self._part)
        self._part["text"] += text
        logprobs = {"logprobs": self._new_logprobs()} if kind == "message" else {}
        yield self._part_event(f"response.{self._part['type']}.delta", delta=text, **logprobs)

    def _new_logprobs(self) -> list[Json]:
        entries = [logprob_entry(self.tokenizer, step, self.body.top_logprobs) for step in self.unsent_steps]
        for token in [*entries, *(each for entry in entries for each in entry["top_logprobs"])]:
            token["bytes"] = token["bytes"] or []  # This API has no null for a control token's bytes.
        self._part["logprobs"] += entries
        self.unsent_steps = []
        return entries

    def _add_call(self, call: Call) -> Iterator[str]:
        yield from self._open("function_call", call_id=call.id, name=call.name, arguments="")
        self.output[-1]["arguments"] = call.arguments
        yield self._item_event("response.function_call_arguments.delta", delta=call.arguments)
        yield self._item_event("response.function_call_arguments.done", name=call.name, arguments=call.arguments)
        yield from self._close()

    def _is_open(self, kind: str | None = None) -> bool:
        last = self.output[-1] if self.output else {}
        return last.get("status") == "in_progress" and kind in (None, last["type"])

    def _open(self, kind: str, **fields: Any) -> Iterator[str]:
        yield from self._close()
        item = {"id": f"{ID_PREFIXES[kind]}_{secrets.token_hex(12)}", "type": kind, "status": "in_progress"} | fields
        self.output.append(item)
        yield self._event("response.output_item.added", output_index=len(self.output) - 1, item=item)

    def _close(self, status: str = "completed") -> Iterator[str]:
        if not self._is_open():
            return
        if "content" in self.output[-1]:
            whole = {name: self._part[name] for name in ("text", "logprobs") if name in self._part}
            yield self._part_event(f"response.{self._part['type']}.done", **whole)
            yield self._part_event("response.content_part.done", part=self._part)
        self.output[-1]["status"] = status
        yield self._event("response.output_item.done", output_index=len(self.output) - 1, item=self.output[-1])

    @property
    def _part(self) -> Json:
        return self.output[-1]["content"][0]

    def _part_event(self, kind: str, **fields: Any) -> str:
        return self._item_event(kind, content_index=0, **fields)

    def _item_event(self, kind: str, **fields: Any) -> str:
        return self._event(kind, item_id=self.output[-1]["id"], output_index=len(self.output) - 1, **fields)

    def _event(self, kind: str, **fields: Any) -> str:
        data = json.dumps({"type": kind, "sequence_number": self.sequence_number} | fields)
        self.sequence_number += 1
        return f"event: {kind}\ndata: {data}\n\n"
