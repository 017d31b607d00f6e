"""The generation loop: greedy decoding, with a cache and without."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ...display.language import say
from .examine import Exercise, Made, examine, random_ids
from .failures import written_result
from .verdict import Verdict

LOOP_MISTAKES = [
    ("prompt_returned",),
    ("one_too_many", "one_too_few", "prompt_counted"),
    ("first_position", "least_likely"),
    ("token_not_fed", "context_lost", "context_lost/after_prompt"),
    ("prompt_changed",),
]
# Each is (the prompt's length, count, vocabulary, the place in the reply of the end token, if it comes).
RUNS = [(1, 1, 9, None), (2, 1, 9, None), (1, 2, 9, None), (2, 3, 20, None), (1, 4, 20, 1), (3, 4, 30, 0)]
RUNS += [(5, 9, 50, 6), (2, 0, 9, None), (17, 45, 500, None)]
SPARE_CALLS = 100  # a loop that calls the model this many times too often will never end


def generate(model: Any, prompt: list[int], count: int, end: int | None, made: Made = ()) -> list[int]:
    count += ("one_too_many" in made) - ("one_too_few" in made) - len(prompt) * ("prompt_counted" in made)
    cache, text, unread = model.new_cache(), list(prompt), list(prompt)
    for _ in range(count):
        if "context_lost" in made:
            cache, unread = model.new_cache(), text[-1:]
        elif "context_lost/after_prompt" in made or "token_not_fed" in made:
            cache, unread = model.new_cache(), prompt if "token_not_fed" in made else unread
        logits = model(torch.tensor([unread]), cache)[0, 0 if "first_position" in made else -1]
        if "first_position/reread" in made:
            logits = model(torch.tensor([text]), model.new_cache())[0, 0]
        token = int(logits.argmin() if "least_likely" in made else logits.argmax())
        if token == end and "end_dropped" in made:
            break
        text.append(token)
        if token == end and "end_ignored" not in made:
            break
        unread = text if "read_twice" in made else prompt if "token_not_fed/cached" in made else [token]
    result = text if "prompt_returned" in made else text[len(prompt) :]
    if "prompt_changed" in made:
        prompt[:] = text
    return result


class StandInModel:
    """Its logits are drawn from all the tokens that it has read, so a token read twice or never changes them."""

    def __init__(self, vocabulary: int, most_calls: int) -> None:
        self.vocabulary, self.calls_left, self.tokens_read = vocabulary, most_calls, 0

    def new_cache(self) -> list[int]:
        return []

    def __call__(self, token_ids: Tensor, cache: list[int] | None = None) -> Tensor:
        if not torch.is_tensor(token_ids) or token_ids.ndim != 2 or len(token_ids) != 1 or not token_ids.numel():
            raise ValueError("model(token_ids, cache): token_ids.shape == [1, length]")
        self.calls_left -= 1
        if self.calls_left < 0:
            raise RuntimeError("endless loop")
        self.tokens_read += token_ids.numel()
        read, rows = [] if cache is None else cache, []
        for token in token_ids[0].tolist():
            read.append(int(token))
            generator = torch.Generator().manual_seed(zlib.crc32(repr(read).encode()))
            rows.append(torch.randperm(self.vocabulary, generator=generator) * 4 / self.vocabulary)
        return torch.stack(rows)[None]


def check_generation(mine: Callable[..., Any]) -> Verdict:
    """mine(model, prompt, count, end) returns at most `count` new ids, greedily. It stops once it has written `end`.

    cache = model.new_cache(), and model(token_ids [1, length], cache) is logits [1, length, vocabulary].
    """
    reread = []

    def written_by(
        loop: Callable[..., Any], prompt: list[int], count: int, end: int, vocabulary: int
    ) -> dict[str, Any]:
        model, most_read = StandInModel(vocabulary, 2 * (len(prompt) + count) + SPARE_CALLS), len(prompt) + count
        result = written_result(loop(model, prompt, count, end))
        reread.append(loop is mine and model.tokens_read > most_read)
        return {"result": result, "prompt": prompt}

    def solution(*arguments: Any, made: Made = ()) -> dict[str, Any]:
        return written_by(partial(generate, made=made), *arguments)

    cases = []
    for seed, (length, count, vocabulary, place) in enumerate(RUNS):
        prompt = random_ids(vocabulary, length, seed=seed).tolist()
        reply = solution(prompt, count + 1, None, vocabulary)["result"]
        end = min(set(range(vocabulary)) - set(reply)) if place is None else reply[place]
        cases.append({"prompt": prompt, "count": count, "end": end, "vocabulary": vocabulary})
    own = [("read_twice", "token_not_fed/cached", "first_position/reread"), ("end_ignored", "end_dropped")]
    exercise = Exercise("generation", cases, solution, [*LOOP_MISTAKES, *own], needed=("count",))
    verdict = examine(exercise, partial(written_by, mine))
    return replace(verdict, explanation=(say("check.reread"),)) if verdict and any(reread) else verdict


class Rereading:
    """A transformers model as `generate` needs it. Its cache holds only the tokens, which it reads again each time."""

    def __init__(self, logits_of: Callable[[Tensor], Tensor]) -> None:
        self.logits_of = logits_of

    def new_cache(self) -> list[Tensor]:
        return []

    def __call__(self, token_ids: Tensor, cache: list[Tensor] | None = None) -> Tensor:
        cache = [] if cache is None else cache
        cache.append(token_ids)
        return self.logits_of(torch.cat(cache, dim=1))[:, -token_ids.shape[1] :]


def check_greedy(mine: Callable[..., Any], model: Any) -> Verdict:
    """mine(token_ids, count) returns the `count` ids that `model` writes greedily after this list of ids."""
    known: dict[str, Tensor] = {}  # the search for mistakes reads the same texts many times

    @torch.no_grad()
    def logits_of(token_ids: Tensor) -> Tensor:
        if (key := str(token_ids.tolist())) not in known:
            known[key] = model(token_ids.to(model.device)).logits
        return known[key]

    def written_by(loop: Callable[..., Any], token_ids: list[int], count: int) -> dict[str, Any]:
        return {"result": written_result(loop(token_ids, count)), "token_ids": token_ids}

    def solution(token_ids: list[int], count: int, made: Made = ()) -> dict[str, Any]:
        made = ["first_position/reread" if mistake == "first_position" else mistake for mistake in made]
        return written_by(partial(generate, Rereading(logits_of), end=None, made=made), token_ids, count)

    cases = [
        {"token_ids": random_ids(model.config.vocab_size, length, seed=length).tolist(), "count": count}
        for length, count in ((1, 1), (2, 2), (3, 5), (9, 3), (6, 14))
    ]
    return examine(Exercise("greedy", cases, solution, LOOP_MISTAKES, needed=("count",)), partial(written_by, mine))
