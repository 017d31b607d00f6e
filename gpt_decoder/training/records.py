"""The usual shapes of a line of training data."""

import json
from typing import Any, NamedTuple

from ..text.prompts import check_unicode, is_chat, standard_message
from ..text.tool_calls import parsed_calls

OTHER_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool"}
SHAPES = '"messages", "conversations", "prompt" with "completion", or "text"'


class Chat(NamedTuple):
    messages: list[dict[str, Any]]
    tools: Any = None
    first_taught: int = 1  # the assistant's turns before this message are only context


class PromptCompletion(NamedTuple):
    prompt: str
    completion: str


Record = str | Chat | PromptCompletion


def is_taught(message: dict[str, Any]) -> bool:
    """In OpenAI's files, a weight of 0 makes a turn context only."""
    return message["role"] == "assistant" and message.get("weight") != 0


def _message(turn: Any) -> dict[str, Any]:
    if turn.get("from") == "function_call":  # "from" and "value" are ShareGPT's keys
        turn = {
            "role": "assistant",
            "tool_calls": [{"type": "function", "function": json.loads(str(turn.get("value")))}],
        }
    elif "from" in turn:
        turn = {"role": turn["from"], "content": turn.get("value", ...), "weight": turn.get("weight")}
    turn = turn | {"role": OTHER_ROLES.get(str(turn.get("role")), turn.get("role"))}
    parsed_calls(turn.get("tool_calls") or ())  # so that a bad one is refused with its line
    # A data set's exporter writes null for each key that only other messages have.
    return {key: value for key, value in standard_message(turn).items() if value is not None}


def _chat(messages: Any, tools: Any = None, first_taught: int = 1) -> Chat:
    if not is_chat(messages):
        raise ValueError("a conversation is a list of objects, each with a role and a content.")
    checked, tools = list(map(_message, messages)), json.loads(tools) if tools and isinstance(tools, str) else tools
    if tools and not is_chat(tools):
        raise ValueError("tools is a list of objects.")
    if not any(map(is_taught, checked[first_taught:])):
        raise ValueError("it has no reply of the assistant to learn from.")
    return Chat(checked, tools or None, first_taught)


def parse_record(line: Any) -> Record:
    if not isinstance(line, dict):
        return _chat(line)
    if messages := line.get("messages") or line.get("conversations"):
        return _chat(messages, line.get("tools"))
    prompt, completion = line.get("prompt"), line.get("completion")
    if isinstance(prompt, list) and isinstance(completion, list):
        return _chat(prompt + completion, line.get("tools"), max(1, len(prompt)))
    if isinstance(prompt, str) and isinstance(completion, str):
        return PromptCompletion(check_unicode(prompt), check_unicode(completion))
    if isinstance(line.get("text"), str):
        return check_unicode(line["text"])
    raise ValueError(f"it needs {SHAPES}. It has {', '.join(line) or 'no key'}.")
