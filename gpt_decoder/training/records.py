"""The usual shapes of a line of training data."""

from typing import Any, NamedTuple

from ..engine.prompts import check_unicode, is_chat, message_text

SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}
SHAPES = '"messages", "conversations", "prompt" with "completion", or "text"'


class Chat(NamedTuple):
    messages: list[dict[str, Any]]
    tools: Any = None
    first_taught: int = 1  # the assistant's turns before this message are only context


class PromptCompletion(NamedTuple):
    prompt: str
    completion: str


Record = str | Chat | PromptCompletion


def _chat(messages: Any, tools: Any = None, first_taught: int = 1) -> Chat:
    if not is_chat(messages):
        raise ValueError("a conversation is a list of objects, each with a role and a content.")
    if "from" in messages[0]:  # ShareGPT
        roles = [SHAREGPT_ROLES.get(str(turn.get("from")), turn.get("from")) for turn in messages]
        messages = [
            {"role": role, "content": turn.get("value", ...)} for role, turn in zip(roles, messages, strict=True)
        ]
    # A data set's exporter writes null for each key that only other messages have.
    checked = [
        {key: value for key, value in each.items() if value is not None} | {"content": message_text(each)}
        for each in messages
    ]
    if not any(message["role"] == "assistant" for message in checked[first_taught:]):
        raise ValueError("it has no reply of the assistant to learn from.")
    return Chat(checked, tools, first_taught)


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
