"""Tool calls, in the format of Granite and SmolLM3: <tool_call>{"name": …, "arguments": {…}}</tool_call>."""

import contextlib
import json
from typing import Any

from .prompts import message_text

OPENING, CLOSING = "<tool_call>", "</tool_call>"


def messages_for(template: str, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenAI's messages as templates expect them. One that ignores tool_calls gets them in the content."""
    converted = []
    for message in messages:
        message = message | ({"role": "system"} if message.get("role") == "developer" else {})
        if calls := parsed_calls(message.pop("tool_calls", None) or ()):
            if "tool_calls" in template:
                message["tool_calls"] = calls
            else:
                written = (
                    f"{OPENING}\n{json.dumps(call['function'], ensure_ascii=False)}\n{CLOSING}" for call in calls
                )
                message["content"] = "\n".join(filter(None, [message_text({"content": None} | message), *written]))
        converted.append(message)
    return converted


def parsed_calls(calls: Any) -> list[dict[str, Any]]:
    """OpenAI sends each call's arguments as a string of JSON, and templates expect an object."""
    parsed = []
    try:
        for call in calls:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            with contextlib.suppress(ValueError, TypeError):
                arguments = json.loads(arguments)
            parsed.append(call | {"function": {"name": name, "arguments": arguments}})
    except (KeyError, TypeError) as error:
        raise ValueError("tool_calls must be a list, and each needs a function with its name and arguments.") from error
    return parsed
