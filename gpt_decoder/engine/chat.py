"""A conversation that may have outgrown the context, and the reply to it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..decoding.sampling import Sampling
from .engine import Engine
from .live import follow, place_in_line
from .prompts import Message, Prompt, encode_prompt, message_text


class MessageTooLong(ValueError):
    def __init__(self, tokens: int, limit: int) -> None:
        super().__init__(tokens, limit)
        self.tokens, self.limit = tokens, limit

    def __str__(self) -> str:
        return f"The prompt is too long: the newest message alone makes {self.tokens} tokens, and {self.limit} fit."


@dataclass(frozen=True)
class Reply:
    """The reply so far."""

    text: str
    tokens: int
    tokens_per_second: float
    cache_bytes: int
    dropped_messages: int
    finish_reason: str
    place: int  # above 0 while it waits for cache memory


def fit_conversation(engine: Engine, messages: Sequence[Message], limit: int) -> tuple[Prompt, int]:
    """Drop the oldest turns, never the system prompt, until `limit` tokens hold the rest. Also says how many went."""
    system, turns = (messages[:1], messages[1:]) if messages[0].get("role") == "system" else ([], messages)

    def prompt_from(start: int) -> Prompt:
        # A model with no chat template holds no conversation: it continues the newest text.
        return [*system, *turns[start:]] if engine.tokenizer.chat_template else message_text(turns[-1])

    def length_from(start: int) -> int:
        return len(encode_prompt(engine.tokenizer, prompt_from(start), engine.config.vocab_size))

    if length_from(0) <= limit:
        return prompt_from(0), 0
    starts = [index for index, message in enumerate(turns) if message["role"] == "user"]
    first_that_fits = bisect_left(starts, True, key=lambda start: length_from(start) <= limit)
    if first_that_fits == len(starts):
        raise MessageTooLong(length_from(starts[-1]), limit)
    return prompt_from(starts[first_that_fits]), starts[first_that_fits]


def reply_to(engine: Engine, messages: Sequence[Message], sampling: Sampling, context: int) -> Iterator[Reply]:
    """Yields the growing reply. The conversation and the reply together take at most about `context` tokens."""
    context = min(context, engine.config.max_position_embeddings)
    prompt, dropped = fit_conversation(engine, messages, context - min(sampling.max_new_tokens, context // 2))
    request = engine._request(prompt, sampling)
    token_bytes = engine._scheduler.token_bytes[request.cache_kind] * sampling.num_beams
    for _ in follow(engine, [request]):
        done = request.completion()
        cache_bytes = (len(request.prompt) + len(done.steps) - 1) * token_bytes
        speed, place = request.tokens_per_second, place_in_line(engine, [request])
        yield Reply(done.text, len(done.steps), speed, cache_bytes, dropped, done.finish_reason, place)
