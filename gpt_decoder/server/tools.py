"""Which functions a reply may call, and whether a call's arguments fit its function."""

import json
from dataclasses import dataclass

from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.prompts import encode_continuation, without_control_tokens
from .bodies import AllowedToolsChoice, ChatBody, Function, Json, Tool
from .errors import ApiError


@dataclass(frozen=True)
class Toolbox:
    shown: list[Json]  # The prompt describes these tools.
    functions: list[Function]  # The reply may call these.
    must_call: bool = False


def toolbox(body: ChatBody) -> Toolbox:
    choice, shown = body.tool_choice, body.tools
    if choice == "none" or (choice == "auto" and not body.tools):
        return Toolbox([], [])
    if not body.tools:
        raise ApiError(400, "tool_choice needs tools.", "tool_choice")
    if isinstance(choice, AllowedToolsChoice):  # The model is not shown a tool that it could never call.
        shown = allowed = _named(choice.allowed_tools.tools, body.tools)
        must_call = choice.allowed_tools.mode == "required"
    else:
        allowed, must_call = _named([choice], body.tools) if isinstance(choice, Tool) else body.tools, choice != "auto"
    if must_call and not allowed:
        raise ApiError(400, "tool_choice requires a call, but allows no tool.", "tool_choice")
    described = [tool.model_dump(exclude_none=True, exclude={"function": {"strict"}}) for tool in shown]
    return Toolbox(described, [tool.function for tool in allowed], must_call)


def _named(chosen: list[Tool], tools: list[Tool]) -> list[Tool]:
    names = {tool.function.name for tool in chosen}
    if unknown := names - {tool.function.name for tool in tools}:
        raise ApiError(400, f"tool_choice names {min(unknown)!r}, which is not among the tools.", "tool_choice")
    return [tool for tool in tools if tool.function.name in names]


def plain_tokens(engine: Engine, text: str) -> list[int]:
    """The tokens of a part of a reply. The text of a control token stays text."""
    tokenizer, config = without_control_tokens(engine.tokenizer), engine.config
    return encode_continuation(tokenizer, text, [0], config.vocab_size, config.max_position_embeddings)


def valid_arguments(engine: Engine, text: str, schema: Json) -> str | None:
    """The JSON object that `text` begins with, in the layout of our grammars, if it fits the schema."""
    try:
        arguments, _ = json.JSONDecoder().raw_decode(text.lstrip())
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments  # Granite may write a string.
        in_order = {name: arguments[name] for name in schema.get("properties", ()) if name in arguments} | arguments
        written = json.dumps(in_order, ensure_ascii=False)
        tokens = plain_tokens(engine, written)
    except (ValueError, TypeError, RecursionError):
        return None
    matcher = engine.compile_constraint(Sampling(json_schema=schema)).deep_copy()
    return written if matcher.validate_tokens(tokens) == len(tokens) else None
