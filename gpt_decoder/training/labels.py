"""An example's tokens, and labels that ask the model only for its replies."""

import warnings
from collections.abc import Sequence
from typing import Any

from ..text.prompts import encode_chat
from ..text.stream import decode
from ..text.tool_calls import messages_for
from .records import Chat, PromptCompletion, is_taught

IGNORED = -100  # the label that the loss leaves out
STAND_INS = ("0", "z")  # a reply cannot begin, or end, with both

Labelled = tuple[list[int], list[int]]


def plain_tokens(tokenizer: Any, text: str) -> list[int]:
    """A control token in the data stays text."""
    return tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True, verbose=False)


def opening_tokens(tokenizer: Any) -> list[int]:
    """The token that some models, such as Llama, expect before every text."""
    adds_one = tokenizer.bos_token_id is not None and tokenizer.encode("a")[:1] == [tokenizer.bos_token_id]
    return [tokenizer.bos_token_id] * adds_one


def _shared_start(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (one, other) in pairs if one != other), min(len(first), len(second)))


def _reply_span(tokenizer: Any, chat: Chat, index: int, token_ids: list[int]) -> slice:
    """Where a reply stands: at the tokens that change when it is replaced, and up to the token that ends its turn.

    Writing the conversation only as far as that reply would not do: Qwen3's template, among others, writes the
    last turn differently from the earlier ones.
    """
    start, end = len(token_ids), 0
    for stand_in in STAND_INS:
        messages = [*chat.messages[:index], {"role": "assistant", "content": stand_in}, *chat.messages[index + 1 :]]
        other = encode_chat(tokenizer, messages, {"tools": chat.tools})
        shared = _shared_start(token_ids, other)
        start = min(start, shared)
        end = max(end, len(token_ids) - _shared_start(token_ids[shared:][::-1], other[shared:][::-1]))
    while end < len(token_ids) and decode(tokenizer, token_ids[end : end + 1], special=True).isspace():
        end += 1
    ends_turn = end < len(token_ids) and token_ids[end] in tokenizer.added_tokens_decoder
    return slice(start, end + ends_turn)


def chat_tokens(tokenizer: Any, chat: Chat) -> Labelled:
    if not tokenizer.chat_template:
        raise ValueError("The file holds chats, and this model has no chat template to write them with.")
    template = str(tokenizer.chat_template)
    if chat.tools and "tools" not in template:
        warnings.warn("This model's chat template does not write tools, so the model does not see them.", stacklevel=1)
    chat = chat._replace(messages=messages_for(template, chat.messages))
    token_ids = encode_chat(tokenizer, chat.messages, {"tools": chat.tools})
    labels = [IGNORED] * len(token_ids)
    for index, message in enumerate(chat.messages):
        if is_taught(message) and index >= chat.first_taught:
            span = _reply_span(tokenizer, chat, index, token_ids)
            labels[span] = token_ids[span]
    return token_ids, labels


def labelled_tokens(tokenizer: Any, example: Any) -> Labelled:
    """A prompt and its completion are joined as they are, with no chat template, as TRL joins them."""
    if not isinstance(example, PromptCompletion):
        return chat_tokens(tokenizer, example)
    prompt, token_ids = (
        tokenizer.encode(text, split_special_tokens=True, verbose=False) for text in (example.prompt, "".join(example))
    )
    start = _shared_start(prompt, token_ids)  # the completion's first characters may merge with the prompt's last
    if tokenizer.eos_token_id is not None and token_ids[-1:] != [tokenizer.eos_token_id]:
        token_ids.append(tokenizer.eos_token_id)
    return token_ids, [IGNORED] * start + token_ids[start:]
