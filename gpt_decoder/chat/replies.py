"""A conversation that may have outgrown the context, and the reply to it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.prompts import Message, Prompt, TemplateOptions, encode_prompt, message_text
from ..text.stream import decode
from .live import follow, place_in_line

NO_THINKING = {"enable_thinking": False}
UPDATE_SECONDS = 0.25  # on a laptop, the browser takes a core from the model to draw each update


class MessageTooLong(ValueError):
    def __init__(self, tokens: int, limit: int) -> None:
        super().__init__(tokens, limit)
        self.tokens, self.limit = tokens, limit

    def __str__(self) -> str:
        return f"The prompt is too long: the newest message alone makes {self.tokens} tokens, and {self.limit} fit."


class ContextFull(ValueError):
    """A reply cannot be continued."""


@dataclass(frozen=True)
class Reply:
    """The reply so far. If it continues an earlier one, the text has both, and the figures are for the new part."""

    text: str
    tokens: int
    tokens_per_second: float
    cache_bytes: int
    dropped_messages: int
    finish_reason: str
    place: int  # above 0 while it waits for cache memory
    gpu_refused: str = ""  # on ZeroGPU, why the CPU wrote it: "quota" or "unavailable"
    last_characters: int = 0  # above 0 if a base model was given only this many characters, from the end of the text


def end_of_text(engine: Engine, text: str, limit: int) -> str:
    """Return the longest end of the text that `limit` tokens hold. A base model can continue from it."""

    def length_from(start: int) -> int:
        return len(encode_prompt(engine.tokenizer, text[start:], engine.config.vocab_size))

    start = bisect_left(range(len(text)), True, key=lambda start: length_from(start) <= limit)
    if start == len(text):
        raise MessageTooLong(length_from(0), limit)
    return text[start:]


def fit_conversation(
    engine: Engine, messages: Sequence[Message], limit: int, options: TemplateOptions = None
) -> tuple[Prompt, int]:
    """Drop the oldest turns, never the system prompt, until `limit` tokens hold the rest. Also says how many went."""
    system, turns = (messages[:1], messages[1:]) if messages[0].get("role") == "system" else ([], messages)
    starts = [index for index, message in enumerate(turns) if message["role"] == "user"]

    def prompt_from(start: int) -> Prompt:
        # A model with no chat template holds no conversation: it continues the newest text.
        if engine.tokenizer.chat_template:
            return [*system, *turns[start:]]
        return "".join(map(message_text, turns[starts[-1] :]))

    def length_from(start: int) -> int:
        return len(encode_prompt(engine.tokenizer, prompt_from(start), engine.config.vocab_size, options))

    if length_from(0) <= limit:
        return prompt_from(0), 0
    first_that_fits = bisect_left(starts, True, key=lambda start: length_from(start) <= limit)
    if first_that_fits == len(starts):
        raise MessageTooLong(length_from(starts[-1]), limit)
    return prompt_from(starts[first_that_fits]), starts[first_that_fits]


def reply_to(
    engine: Engine, messages: Sequence[Message], sampling: Sampling, context: int, options: TemplateOptions = None
) -> Iterator[Reply]:
    """Yields the growing reply. The conversation and the reply together take at most about `context` tokens.

    A last message of the assistant's is continued.
    """
    context = min(context, engine.config.max_position_embeddings)
    begun = message_text(messages[-1]) if messages[-1]["role"] == "assistant" else ""
    room, last_characters = min(sampling.max_new_tokens, context // 2), 0
    try:
        prompt, dropped = fit_conversation(engine, messages, context - room, options)
    except MessageTooLong as error:
        if not engine.tokenizer.chat_template:  # a base model goes on from the end of its text
            text = "".join(map(message_text, messages[-2:] if messages[-1]["role"] == "assistant" else messages[-1:]))
            prompt, dropped = end_of_text(engine, text, error.limit), 0
            last_characters = len(prompt)
        elif not begun:
            raise
        elif error.tokens < context:  # a long reply may go on for as long as the context lasts
            prompt, dropped = fit_conversation(engine, messages, error.tokens, options)
            sampling = replace(sampling, max_new_tokens=context - error.tokens)
        else:
            raise ContextFull("The reply has filled the context.") from error
    (run,) = engine.new_runs([(prompt, sampling)], options, candidates=0)  # A chat shows no candidates.
    if begun and not decode(engine.tokenizer, run.prompt[-4:], special=True)[-1:].isspace():
        begun = begun.rstrip()  # some templates trim a message, and the model then writes the space again
    for _ in follow([run], UPDATE_SECONDS):
        done = run.completion()
        cache_bytes = (len(run.prompt) + sampling.num_beams * (len(done.steps) - 1)) * engine.storage.token_bytes
        speed, place = run.tokens_per_second, place_in_line([run])
        reply = Reply(begun + done.text, len(done.steps), speed, cache_bytes, dropped, done.finish_reason, place)
        yield replace(reply, last_characters=last_characters)


def split_thinking(text: str) -> tuple[str, str]:
    """What a reasoning model wrote for itself, and then its answer."""
    if not text.lstrip().startswith("<think>"):
        return "", text
    thinking, _, answer = text.lstrip().removeprefix("<think>").partition("</think>")
    return thinking.strip(), answer.lstrip()
