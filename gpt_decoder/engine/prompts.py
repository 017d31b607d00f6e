"""From a prompt (text, token ids or chat messages) to token ids."""

import copy
import re
import secrets
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

from jinja2 import TemplateError

Message = Mapping[str, Any]
Prompt = str | Sequence[int] | Sequence[Message]
ROLES = ("system", "user", "assistant", "tool")


def is_chat(prompt: Prompt) -> bool:
    return isinstance(prompt, Sequence) and len(prompt) > 0 and all(isinstance(part, Mapping) for part in prompt)


def message_text(message: Message) -> str:
    """A message's content, which may be a string or a list of {"type": "text", "text": ...} parts."""
    content = message.get("content")
    if isinstance(content, list) and all(
        isinstance(part, Mapping) and isinstance(part.get("text"), str) for part in content
    ):
        content = "".join(part["text"] for part in content)
    if not isinstance(content, str) or message.get("role") not in ROLES:
        raise ValueError(f"Each message of the prompt needs a role among {', '.join(ROLES)}, and text as its content.")
    return check_unicode(content)


def check_unicode(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("The prompt is not valid Unicode: it holds half of a surrogate pair.")
    return text


def encode_prompt(tokenizer: Any, prompt: Prompt, vocab_size: int) -> list[int]:
    given: Any = prompt.tolist() if hasattr(prompt, "tolist") else prompt
    if isinstance(given, str):
        token_ids = tokenizer.encode(check_unicode(given), verbose=False) if given else []
    elif is_chat(given):
        token_ids = encode_chat(tokenizer, given)
        if not any(message_text(message).strip() for message in given):
            token_ids = []
    elif isinstance(given, list | tuple | range) and all(
        isinstance(part, Integral) and not isinstance(part, bool) for part in given
    ):
        token_ids = [int(token) for token in given]
    else:
        raise ValueError("prompt must be a string, a list of token ids, or a list of chat messages.")
    if not token_ids:
        raise ValueError("The prompt is empty.")
    for token in (min(token_ids), max(token_ids)):
        if not 0 <= token < vocab_size:
            raise ValueError(f"The prompt holds the token id {token}, which is out of range: 0 to {vocab_size - 1}.")
    return token_ids


def encode_chat(tokenizer: Any, messages: Sequence[Message], add_generation_prompt: bool = True) -> list[int]:
    """Apply the chat template. A control token typed in a message stays text, and cannot end the turn."""
    if not tokenizer.chat_template:
        raise ValueError("The prompt is a list of messages, but this model has no chat template. Give it a string.")
    controls = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    control = re.compile(f"({'|'.join(map(re.escape, sorted(controls, key=len, reverse=True))) or '(?!)'})")
    mark = secrets.token_hex(8)  # slipped into a typed control token, so that it differs from the template's own

    def disguise(message: Message) -> dict[str, Any]:
        return {**message, "content": control.sub(lambda typed: mark.join(typed[0]), message_text(message))}

    try:
        text = tokenizer.apply_chat_template(
            [disguise(message) for message in messages], tokenize=False, add_generation_prompt=add_generation_prompt
        )
    except TemplateError as error:
        raise ValueError(f"The model's chat template refuses this prompt: {error}") from error
    if mark not in text:
        return tokenizer.encode(text, add_special_tokens=False, verbose=False)
    plain = _without_control_tokens(tokenizer)
    token_ids = []
    for index, piece in enumerate(control.split(text)):
        reader = tokenizer if index % 2 else plain
        token_ids += reader.encode(piece.replace(mark, ""), add_special_tokens=False, verbose=False)
    return token_ids


def _without_control_tokens(tokenizer: Any) -> Any:
    """A copy, because the setting is state that other threads would see. It is made once, when first needed."""
    if "_plain_copy" not in vars(tokenizer):
        plain = copy.deepcopy(tokenizer)
        plain.split_special_tokens = True
        tokenizer._plain_copy = plain
    return tokenizer._plain_copy
