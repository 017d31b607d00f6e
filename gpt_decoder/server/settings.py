"""From a request's fields to the engine's settings."""

from functools import partial

import numpy as np
import torch

from ..decoding.constraints import check_constraint
from ..decoding.sampling import Sampling
from ..engine.allocator import OverBudget
from ..engine.engine import Engine
from .bodies import Body
from .errors import ApiError
from .schemas import answer_schema

SAME_NAME = {"temperature", "top_p", "min_p", "stop", "repetition_penalty", "num_beams", "length_penalty"}


def constraint_of(body: Body) -> dict:
    """The constraint, as an argument of Sampling, or nothing. It is checked once, for all the choices."""
    constraint = body.model_dump(include={"regex", "choices"}, exclude_none=True)
    if wanted := body.response_format.wanted_schema():
        constraint["json_schema"] = answer_schema(wanted)
    if constraint:
        check_constraint(Sampling(**constraint))
    return constraint


def room_after(engine: Engine, prompt_length: int, num_beams: int) -> int:
    """The number of new tokens that fit in both the context and the cache."""
    return engine.capacity(prompt_length, num_beams) - prompt_length


def samplings(
    engine: Engine, body: Body, constraint: dict, prompt_length: int, max_tokens: int | None
) -> list[Sampling]:
    """One for each of the n choices. With no max_tokens, or one that is too large, a reply may fill the room."""
    if any(not 0 <= token < engine.config.vocab_size for token in body.logit_bias):
        raise ApiError(400, f"logit_bias has a token outside 0 to {engine.config.vocab_size - 1}.", "logit_bias")
    if max_tokens and body.min_tokens > max_tokens:
        raise ApiError(400, f"min_tokens ({body.min_tokens}) is above max_tokens ({max_tokens}).", "min_tokens")
    if (room := room_after(engine, prompt_length, body.num_beams)) < 1:
        raise OverBudget
    most = min(max_tokens or room, room)
    bias = np.array(list(body.logit_bias), int), np.array(list(body.logit_bias.values()))
    is_penalised = body.logit_bias or body.presence_penalty or body.frequency_penalty
    return Sampling(
        **body.model_dump(include=SAME_NAME),
        **constraint,
        top_k=max(0, body.top_k),
        seed=None if body.seed is None else body.seed % 2**64,
        min_new_tokens=min(body.min_tokens, most),
        max_new_tokens=most,
        logits_processors=[partial(_penalise, body, *bias, prompt_length)] if is_penalised else [],
    ).variants(body.n)


def _penalise(
    body: Body,
    biased: np.ndarray,
    biases: np.ndarray,
    prompt_length: int,
    input_ids: torch.Tensor,
    scores: torch.Tensor,
) -> torch.Tensor:
    """Apply OpenAI's logit_bias, and its penalties, which count only the reply's tokens."""
    for row, tokens in zip(scores.numpy(), input_ids.numpy(), strict=True):
        seen, counts = np.unique(tokens[prompt_length:], return_counts=True)
        row[seen] -= body.presence_penalty + body.frequency_penalty * counts
        row[biased] += biases
    return scores
