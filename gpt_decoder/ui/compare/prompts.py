"""The visitor's prompt, as each panel of the comparison tab gives it to a model."""

from typing import Any

from ...chat.replies import NO_THINKING
from ...engine.engine import Engine
from ...text.prompts import Prompt, TemplateOptions, encode_prompt
from .. import limits
from ..errors import Refusal


def template_options(engine: Engine) -> TemplateOptions:
    return NO_THINKING if "enable_thinking" in str(engine.tokenizer.chat_template) else None


def prompt_for(engine: Engine, text: Any) -> tuple[Prompt, list[int]]:
    """A chat model answers the text, and any other continues it."""
    text = limits.checked_text(text, limits.PROMPT_CHARACTERS)
    prompt: Prompt = [{"role": "user", "content": text}] if engine.tokenizer.chat_template else text
    token_ids = encode_prompt(engine.tokenizer, prompt, engine.config.vocab_size, template_options(engine))
    limit = min(limits.PROMPT_TOKENS, engine.config.max_position_embeddings - 2)
    if len(token_ids) > limit:
        raise Refusal("error.too_many_tokens", count=len(token_ids), limit=limit)
    return prompt, token_ids
