"""The visitor's prompt, as each panel of the comparison tab gives it to a model."""

from typing import Any

from ...chat.language import with_system_prompt
from ...chat.replies import NO_THINKING, end_of_text
from ...display.language import Words, say
from ...display.markup import Markup, notice, tag
from ...engine.engine import Engine
from ...text.prompts import Prompt, TemplateOptions, encode_prompt
from .. import limits
from ..errors import Refusal


def template_options(engine: Engine) -> TemplateOptions:
    return NO_THINKING if "enable_thinking" in str(engine.tokenizer.chat_template) else None


def _token_limit(engine: Engine) -> int:
    return min(limits.PROMPT_TOKENS, engine.config.max_position_embeddings - 2)


def text_for(engine: Engine, text: Any) -> str:
    """A base model is given only the end of a text that is too long, with half of its context left to write in."""
    text, config = limits.checked_text(text, limits.PROMPT_CHARACTERS), engine.config
    if engine.tokenizer.chat_template:
        return text
    if len(encode_prompt(engine.tokenizer, text, config.vocab_size)) <= _token_limit(engine):
        return text
    return end_of_text(engine, text, min(limits.PROMPT_TOKENS, config.max_position_embeddings // 2))


def cut_remark(engine: Engine, text: str) -> Words | None:
    kept = text_for(engine, text)
    return None if kept == text else say("base_model.compare", count=len(kept), text=kept)


def with_remark(remark: Words | None, drawing: Markup) -> Markup:
    return tag("div", notice(remark), drawing) if remark else drawing


def prompt_for(engine: Engine, text: Any) -> tuple[Prompt, list[int]]:
    """A chat model answers the text, and any other continues it."""
    text = text_for(engine, text)
    prompt: Prompt = text
    if engine.tokenizer.chat_template:
        prompt = with_system_prompt(engine.files.name if engine.files else "", [{"role": "user", "content": text}])
    token_ids = encode_prompt(engine.tokenizer, prompt, engine.config.vocab_size, template_options(engine))
    if len(token_ids) > _token_limit(engine):
        raise Refusal("error.too_many_tokens", count=len(token_ids), limit=_token_limit(engine))
    return prompt, token_ids
