"""Keeping every message in the prompt. A chat template may silently skip a role, or all system messages but one."""

import re
from collections.abc import Callable
from itertools import groupby
from typing import Any

from jinja2 import TemplateError

Messages = list[dict[str, Any]]


def with_nothing_lost(messages: Messages, render: Callable[[Messages], str]) -> Messages:
    """The messages as they are if the template writes them all. Otherwise, their text under roles that it writes."""
    lost = _lost_roles(messages, render)
    for role, rewrite in (("system", with_one_system_message), ("tool", _results_as_user), ("system", _system_as_user)):
        if lost is None or role in lost:
            messages = rewrite(messages)
            lost = _lost_roles(messages, render)
    if lost:
        raise ValueError(f"The model's chat template would leave out a message whose role is {min(lost)}.")
    return messages


def _lost_roles(messages: Messages, render: Callable[[Messages], str]) -> set[str] | None:
    """Render a number in place of each text, and see which numbers are missing. None if the template refuses."""
    try:
        text = render([message | {"content": f"<{index:09}>"} for index, message in enumerate(messages)])
    except (TemplateError, TypeError):
        return None
    written = set(map(int, re.findall("<([0-9]{9})>", text)))
    # Some templates write an assistant's calls in place of its text. That message is not lost.
    return {
        message["role"]
        for index, message in enumerate(messages)
        if index not in written and message["content"] and not message.get("tool_calls")
    }


def with_one_system_message(messages: Messages) -> Messages:
    """All the system messages become one, at the start."""
    instructions = [message["content"] for message in messages if message["role"] == "system"]
    others = [message for message in messages if message["role"] != "system"]
    return [{"role": "system", "content": "\n\n".join(instructions)}, *others] if instructions else others


def _results_as_user(messages: Messages) -> Messages:
    """The results of one turn's calls make one message, because some templates require the roles to alternate."""
    rewritten: Messages = []
    for role, group in groupby(messages, key=lambda message: message["role"]):
        if role == "tool":
            results = (f"<tool_response>\n{message['content']}\n</tool_response>" for message in group)
            rewritten.append({"role": "user", "content": "\n".join(results)})
        else:
            rewritten += group
    return rewritten


def _system_as_user(messages: Messages) -> Messages:
    first, *others = messages
    if first["role"] != "system":
        return messages
    if others and others[0]["role"] == "user":
        return [others[0] | {"content": f"{first['content']}\n\n{others[0]['content']}"}, *others[1:]]
    return [first | {"role": "user"}, *others]
