"""From a prompt (text, token ids or chat messages) to token ids."""

import copy
import json
import math
import re
import secrets
import weakref
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any

from jinja2 import TemplateError

from .roles import Messages, with_nothing_lost

Message = Mapping[str, Any]
Prompt = str | Sequence[int] | Sequence[Message]
TemplateOptions = Mapping[str, Any] | None
ROLES = ("system", "developer", "user", "assistant", "tool")
# These arguments of apply_chat_template shape its result, which we need as plain text.
NOT_TEMPLATE_OPTIONS = {"conversation", "tokenize", "padding", "truncation", "max_length", "return_tensors"}
CHUNK_CHARACTERS = 2**15

_plain_copies: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


class PromptTooLong(ValueError):
    def __init__(self, tokens: int, context: float, counted_all: bool = True) -> None:
        super().__init__(tokens, context, counted_all)

    def __str__(self) -> str:
        tokens, context, counted_all = self.args
        return (
            f"The prompt is too long: it has {'' if counted_all else 'more than '}{tokens} tokens, "
            f"and the model's context of {context} must hold the reply too."
        )


def is_chat(prompt: Prompt) -> bool:
    return isinstance(prompt, Sequence) and len(prompt) > 0 and all(isinstance(part, Mapping) for part in prompt)


def message_text(message: Message) -> str:
    """A message's content, which may be a string, a list of parts, or None. An assistant's refusal is text too."""
    content = message.get("refusal") if message.get("content") is None else message["content"]
    if content is None and ("content" in message or message.get("tool_calls")):
        content = ""
    if isinstance(content, list):
        content = "".join(map(_part_text, content))
    if not isinstance(content, str) or message.get("role") not in ROLES:
        raise ValueError(f"Each message of the prompt needs a role among {', '.join(ROLES)}, and text as its content.")
    return check_unicode(content)


def _part_text(part: Any) -> str:
    text = part.get("text", part.get("refusal")) if isinstance(part, Mapping) else None
    if not isinstance(text, str):
        raise ValueError("A message's content can hold only text parts: images, sound and files are not supported.")
    return text


def standard_message(message: Message) -> dict[str, Any]:
    """A checked copy whose content is a string. "developer" is OpenAI's newer name for the system role."""
    content = message_text(message)
    return {**message, "role": "system" if message["role"] == "developer" else message["role"], "content": content}


def check_unicode(text: str) -> str:
    if re.search("[\ud800-\udfff]", text):
        raise ValueError("The prompt is not valid Unicode: it holds half of a surrogate pair.")
    return text


def continues_text(prompt: Prompt, options: TemplateOptions = None) -> bool:
    """Whether the reply goes on from the prompt's last words, rather than start a turn of its own."""
    if not is_chat(prompt):
        return True
    last: Any = prompt[-1]
    options = options or {}
    by_default = last.get("role") == "assistant" and not last.get("tool_calls")
    return bool(options.get("continue_final_message", by_default and not options.get("add_generation_prompt")))


def encode_prompt(
    tokenizer: Any, prompt: Prompt, vocab_size: int, options: TemplateOptions = None, context: float = math.inf
) -> list[int]:
    if not isinstance(options, Mapping | None) or not all(isinstance(name, str) for name in options or ()):
        raise ValueError(f"chat_template_kwargs must be a dict of the template's options, not {options!r}.")
    given: Any = prompt.tolist() if hasattr(prompt, "tolist") else prompt
    if isinstance(given, list | tuple | range) and len(given) >= context:  # Each item is one token or more.
        raise PromptTooLong(len(given), context, counted_all=not is_chat(given))
    if isinstance(given, str):
        _refuse_if_far_too_long(tokenizer, check_unicode(given), context)
        token_ids = tokenizer.encode(given, verbose=False) if given else []
    elif is_chat(given):
        continued = continues_text(given, options)
        ending = {"continue_final_message": continued, "add_generation_prompt": not continued}
        token_ids = encode_chat(tokenizer, given, ending | dict(options or {}), context)
        if not any(message_text(message).strip() or message.get("tool_calls") for message in given):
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
    if len(token_ids) >= context:
        raise PromptTooLong(len(token_ids), context)
    return token_ids


def encode_continuation(tokenizer: Any, given: Any, context: list[int], vocab_size: int, room: int) -> list[int]:
    """The tokens of a text that follows `context`. The prompt's own tokens stay as they are."""
    if isinstance(given, str):
        _refuse_if_far_too_long(tokenizer, check_unicode(given), room)
        # Some tokenizers put a space before a text's first word, and a continuation has no first word.
        lead = tokenizer.encode("\n", add_special_tokens=False) if context else []
        alone, after = (tokenizer.encode(each + given, add_special_tokens=False, verbose=False) for each in ("", "\n"))
        given = after[len(lead) :] if lead and after[: len(lead)] == lead and len(lead) > 1 else alone
    if not hasattr(given, "__len__") or not len(given) or is_chat(given):
        raise ValueError("Each continuation must be a text or a list of token ids, and not empty.")
    if len(given) > room:
        raise ValueError(
            f"A continuation is too long: it has {len(given)} tokens, and the context has room for {room}."
        )
    return encode_prompt(tokenizer, given, vocab_size)


def _refuse_if_far_too_long(tokenizer: Any, text: str, context: float) -> None:
    """Tokenizing takes 150 bytes a character, so the tokens of a long text are first counted in chunks."""
    count = 0
    for start in range(0, len(text) - CHUNK_CHARACTERS, CHUNK_CHARACTERS) if context < math.inf else ():
        count += len(tokenizer.encode(text[start : start + CHUNK_CHARACTERS], verbose=False))
        if count > 2 * context:  # The margin covers the few tokens that each cut adds.
            raise PromptTooLong(int(context), context, counted_all=False)


def _each_string(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(check_unicode(value))
    if isinstance(value, Mapping):
        return {_each_string(key, change): _each_string(item, change) for key, item in value.items()}
    return [_each_string(item, change) for item in value] if isinstance(value, list | tuple) else value


def control_tokens(tokenizer: Any) -> list[str]:
    return [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]


def encode_chat(
    tokenizer: Any, messages: Sequence[Message], options: Mapping[str, Any], context: float = math.inf
) -> list[int]:
    """Apply the chat template. A control token typed in a message, a tool or a document stays text."""
    if not tokenizer.chat_template and not options.get("chat_template"):
        raise ValueError("The prompt is a list of messages, but this model has no chat template. Give it a string.")
    if refused := NOT_TEMPLATE_OPTIONS & options.keys():
        raise ValueError(f"chat_template_kwargs cannot set {', '.join(sorted(refused))}.")
    controls = control_tokens(tokenizer)
    control = re.compile(f"({'|'.join(map(re.escape, sorted(controls, key=len, reverse=True))) or '(?!)'})")
    mark = secrets.token_hex(8)  # It goes inside typed control tokens, to tell them from the template's.

    def disguise(value: Any) -> Any:
        return _each_string(value, lambda text: control.sub(lambda typed: mark.join(typed[0]), text))

    def render(conversation: Messages) -> str:
        return tokenizer.apply_chat_template(conversation, tokenize=False, **options)

    try:
        conversation = disguise(list(map(standard_message, messages)))
        options = {name: value if name == "chat_template" else disguise(value) for name, value in options.items()}
        # Templates join tools and documents in quadratic time, so their size is checked before they are rendered.
        _refuse_if_far_too_long(tokenizer, json.dumps(options, ensure_ascii=False, default=repr), context)
        text = render(with_nothing_lost(conversation, render))
    except (TemplateError, TypeError, RecursionError) as error:
        raise ValueError(f"The model's chat template refuses this prompt: {error}") from error
    _refuse_if_far_too_long(tokenizer, text.replace(mark, ""), context)
    if mark not in text:
        return tokenizer.encode(text, add_special_tokens=False, verbose=False)
    plain = without_control_tokens(tokenizer)
    token_ids = []
    for index, piece in enumerate(control.split(text)):
        reader = tokenizer if index % 2 else plain
        token_ids += reader.encode(piece.replace(mark, ""), add_special_tokens=False, verbose=False)
    return token_ids


def without_control_tokens(tokenizer: Any) -> Any:
    """A tokenizer that reads control tokens as text. It is a copy, since other threads would see a changed setting."""
    if tokenizer not in _plain_copies:
        plain = copy.deepcopy(tokenizer)
        plain.split_special_tokens = True
        _plain_copies[tokenizer] = plain
    return _plain_copies[tokenizer]
