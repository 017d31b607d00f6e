"""Which functions a reply may call, and whether a call fits them."""

import json
import secrets
from typing import Any

from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.prompts import without_control_tokens
from ..text.tool_calls import OPENING
from .bodies import ChatBody, Function, Tool
from .errors import ApiError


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


def valid_call(engine: Engine, text: str, schema: dict[str, Any], enforced: bool) -> dict[str, Any] | None:
    """The call that `text` holds, in OpenAI's shape, if it fits the schema or was written under it."""
    try:
        call = json.loads(text)
        name, arguments = call["name"], call["arguments"]
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments  # as Granite writes them
        plain = json.dumps({"name": name, "arguments": arguments}, ensure_ascii=False)
        tokens = without_control_tokens(engine.tokenizer).encode(plain, add_special_tokens=False)
    except (ValueError, KeyError, TypeError):
        return None
    if not enforced and engine.compile_constraint(Sampling(json_schema=schema)).validate_tokens(tokens) < len(tokens):
        return None
    function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}
