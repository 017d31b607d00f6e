"""A request to /v1/responses, and the chat request that means the same. The server stores nothing."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from .bodies import MAX_TOOLS, Candidates, ChatBody, Fields, Json, List, ReasoningEffort, Request, ToolMode
from .errors import ApiError

NEED_STORED_STATE = ("previous_response_id", "conversation", "background", "prompt", "context_management")


def needs_stored_state(what: str, param: str | None = None) -> ApiError:
    message = f"{what} needs stored state, and this server stores nothing. Send the whole conversation in input."
    return ApiError(400, message, param, "unsupported_parameter")


class Text(Fields, extra="forbid"):
    format: Json = {"type": "text"}


class Reasoning(Fields):
    effort: ReasoningEffort | None = None


class ResponsesBody(Request):
    neutral = {"background": False, "truncation": "disabled"}

    input: str | Annotated[List[Json], Field(min_length=1)]
    instructions: str | None = None
    max_output_tokens: Annotated[int, Field(ge=1)] | None = None
    text: Text = Text()
    tools: Annotated[List[Json], Field(max_length=MAX_TOOLS)] = []
    tool_choice: ToolMode | Json = "auto"
    parallel_tool_calls: bool = True
    reasoning: Reasoning = Reasoning()
    top_logprobs: Candidates = 0
    # Encrypted reasoning is asked for by clients that keep the conversation themselves. They do without it.
    include: List[Literal["message.output_text.logprobs", "reasoning.encrypted_content"]] = []

    @model_validator(mode="before")
    @classmethod
    def refuse_stored_state(cls, given: Any) -> Any:
        for name in NEED_STORED_STATE:
            if isinstance(given, dict) and given.get(name):
                raise needs_stored_state(name, name)
        return given

    @property
    def wants_logprobs(self) -> bool:
        return bool(self.top_logprobs) or "message.output_text.logprobs" in self.include

    def as_chat(self) -> ChatBody:
        items = [{"role": "user", "content": self.input}] if isinstance(self.input, str) else self.input
        instructions = [{"role": "system", "content": self.instructions}] if self.instructions else []
        text_format = self.text.format
        if text_format.get("type") == "json_schema":
            schema = {name: value for name, value in text_format.items() if name != "type"}
            text_format = {"type": "json_schema", "json_schema": schema}
        return ChatBody.model_validate(
            self.model_dump(include={"model", "temperature", "top_p", "stream", "parallel_tool_calls", "top_logprobs"})
            | {
                "messages": instructions + _messages(items),
                "max_tokens": self.max_output_tokens,
                "response_format": text_format,
                "tools": [_tool(each, "tools") for each in self.tools],
                "tool_choice": self.tool_choice
                if isinstance(self.tool_choice, str)
                else _tool_choice(self.tool_choice),
                "reasoning_effort": self.reasoning.effort,
                "logprobs": self.wants_logprobs,
            }
        )


def _messages(items: list[Json]) -> list[Json]:
    messages: list[Json] = []
    for item in items:
        kind = item.get("type") or ("item_reference" if "id" in item and "role" not in item else "message")
        if kind == "message":
            messages.append({name: item[name] for name in ("role", "content") if name in item})
        elif kind == "function_call":
            if not messages or messages[-1].get("role") != "assistant":
                messages.append({"role": "assistant", "content": None})
            function = {name: item[name] for name in ("name", "arguments") if name in item}
            call = {"id": item.get("call_id"), "type": "function", "function": function}
            messages[-1].setdefault("tool_calls", []).append(call)
        elif kind == "function_call_output":
            messages.append({"role": "tool", "tool_call_id": item.get("call_id"), "content": item.get("output")})
        elif kind == "item_reference":
            raise needs_stored_state("An item_reference", "input")
        elif kind != "reasoning":  # A model does not read its earlier thinking.
            raise ApiError(400, f"This server does not implement input items of type {kind}.", "input")
    return messages


def _tool(given: Any, param: str) -> Json:
    if (kind := given.get("type") if isinstance(given, dict) else None) != "function":
        message = f"{param} has a tool of type {kind}. This server hosts no tool, and takes only the type function."
        raise ApiError(400, message, param, "unsupported_parameter")
    return {"type": "function", "function": given}


def _tool_choice(given: Json) -> Json:
    if given.get("type") != "allowed_tools":
        return _tool(given, "tool_choice")
    tools = given.get("tools")
    tools = [_tool(each, "tool_choice") for each in tools] if isinstance(tools, list) else tools
    return {"type": "allowed_tools", "allowed_tools": {"mode": given.get("mode"), "tools": tools}}
