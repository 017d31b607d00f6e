"""Tool calls, in the format of Granite and SmolLM3: <tool_call>{"name": …, "arguments": {…}}</tool_call>."""

import contextlib
import json
from typing import Any

from .prompts import standard_message
from .roles import Messages, with_one_system_message

OPENING, CLOSING = "<tool_call>", "</tool_call>"
TOOLS_INSTRUCTION = f"""You can call these functions, each of which is described on one line:

%s

When a function would help, call it in exactly this form, and wait for its result:
{OPENING}
{{"name": "the function's name", "arguments": {{"a parameter": "its value"}}}}
{CLOSING}
When no function is needed, answer in plain words."""


def messages_for(template: str, messages: Messages) -> Messages:
    """OpenAI's messages as templates expect them. A template that ignores tool_calls gets them in the content."""
    converted = []
    for message in map(standard_message, messages):
        if calls := parsed_calls(message.pop("tool_calls", None) or ()):
            if "tool_calls" in template:
                message["tool_calls"] = calls
            else:
                written = (
                    f"{OPENING}\n{json.dumps(call['function'], ensure_ascii=False)}\n{CLOSING}" for call in calls
                )
                message["content"] = "\n".join(filter(None, [message["content"], *written]))
        converted.append(message)
    return converted


def with_tools_described(messages: Messages, tools: list[dict[str, Any]]) -> Messages:
    """For a template that does not know this format: the system message teaches it, and earlier calls are in it."""
    functions = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
    instruction = {"role": "system", "content": TOOLS_INSTRUCTION % functions}
    return with_one_system_message([*messages_for("", messages), instruction])


def parsed_calls(calls: Any) -> list[dict[str, Any]]:
    """OpenAI sends each call's arguments as a string of JSON, and templates expect an object."""
    parsed = []
    try:
        for call in calls:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            with contextlib.suppress(ValueError, TypeError, RecursionError):
                arguments = json.loads(arguments)
            parsed.append(call | {"function": {"name": name, "arguments": arguments}})
    except (KeyError, TypeError) as error:
        raise ValueError("tool_calls must be a list, and each needs a function with its name and arguments.") from error
    return parsed
