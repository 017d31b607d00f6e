"""Tool calls, in the format of Granite and SmolLM3: <tool_call>{"name": …, "arguments": {…}}</tool_call>."""

import contextlib
import json
import secrets
from typing import Any

from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..engine.prompts import message_text
from .bodies import ChatBody, Function, Tool
from .errors import ApiError

OPENING, CLOSING = "<tool_call>", "</tool_call>"


def messages_for(template: str, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenAI's messages as templates expect them. One that ignores tool_calls gets them in the content."""
    converted = []
    for message in messages:
        message = message | ({"role": "system"} if message.get("role") == "developer" else {})
        if calls := [_parsed(call) for call in message.pop("tool_calls", None) or ()]:
            if "tool_calls" in template:
                message["tool_calls"] = calls
            else:
                written = (
                    f"{OPENING}\n{json.dumps(call['function'], ensure_ascii=False)}\n{CLOSING}" for call in calls
                )
                message["content"] = "\n".join(filter(None, [message_text({"content": None} | message), *written]))
        converted.append(message)
    return converted


def _parsed(call: Any) -> dict[str, Any]:
    try:
        name, arguments = call["function"]["name"], call["function"]["arguments"]
    except (KeyError, TypeError) as error:
        raise ApiError(400, "Each of tool_calls needs a function, with its name and arguments.", "messages") from error
    with contextlib.suppress(ValueError, TypeError):
        arguments = json.loads(arguments)
    return call | {"function": {"name": name, "arguments": arguments}}


def callable_functions(body: ChatBody, template: str) -> list[Function]:
    """Those that the reply may call."""
    if not body.tools and body.tool_choice not in ("auto", "none"):
        raise ApiError(400, "tool_choice needs tools.", "tool_choice")
    if not body.tools or body.tool_choice == "none":
        return []
    if OPENING not in template:
        raise ApiError(400, f"tools cannot be used: this model's chat template has no {OPENING}.", "tools")
    functions = [tool.function for tool in body.tools]
    if isinstance(body.tool_choice, Tool):
        functions = [each for each in functions if each.name == body.tool_choice.function.name]
        if not functions:
            raise ApiError(400, "tool_choice names a function that is not among the tools.", "tool_choice")
    return functions


def call_schema(engine: Engine, functions: list[Function]) -> dict[str, Any]:
    """The schema of a call. A function whose own cannot be enforced takes any object, unless it is strict."""
    options, definitions = [], {}
    for index, function in enumerate(functions):
        parameters = {"type": "object"} | (function.parameters or {"additionalProperties": False})
        try:
            engine.compile_constraint(Sampling(json_schema=parameters))
        except ValueError as error:
            if function.strict:
                raise ApiError(400, f"The parameters of {function.name}: {error}", "tools") from error
            parameters = {"type": "object"}
        place = f"#/$defs/{index}"  # its references must follow it there
        definitions[str(index)] = json.loads(json.dumps(parameters).replace('"$ref": "#', f'"$ref": "{place}'))
        properties = {"name": {"const": function.name}, "arguments": {"$ref": place}}
        options.append(
            {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        )
    return {"anyOf": options, "$defs": definitions}


def tool_call(text: str) -> dict[str, Any]:
    call = json.loads(text)
    function = {"name": call["name"], "arguments": json.dumps(call["arguments"], ensure_ascii=False)}
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}
