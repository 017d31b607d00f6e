"""The filters of one run, in transformers' order, and the record of what each one removed."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from . import filters
from .sampling import Sampling

Histories = Sequence[Sequence[int]]  # For each row: the prompt and the tokens so far.
Filter = Callable[[np.ndarray, Histories], np.ndarray]  # It takes and returns scores, [rows, vocabulary].


class Stage(NamedTuple):
    """The scores after one filter."""

    filter_name: str
    scores: np.ndarray


def _each_row(function: Callable[[filters.Scores, Sequence[int]], filters.Scores]) -> Filter:
    def apply(scores: np.ndarray, histories: Histories) -> np.ndarray:
        if len(histories) == 1:  # Stacking would copy the scores.
            return function(scores[0], histories[0])[None]
        return np.stack([function(row, history) for row, history in zip(scores, histories, strict=True)])

    return apply


def _name_of(processor: Any) -> str:
    processor = getattr(processor, "func", processor)  # A functools.partial has the name of its function.
    return getattr(processor, "__name__", type(processor).__name__)


@torch.no_grad()
def _call_processor(processor: Any, width: int, scores: np.ndarray, histories: Histories) -> np.ndarray:
    """Call it as transformers does: on tensors that it may change, with a row for each beam from the first step."""
    rows = [row % len(scores) for row in range(width)]
    with torch.autocast("cpu", enabled=False):  # In the engine, this thread may belong to another caller.
        result = processor(torch.tensor([histories[row] for row in rows]), torch.from_numpy(scores[rows]))
    if not torch.is_tensor(result) or result.shape != (width, scores.shape[1]):
        raise ValueError(f"The logits processor {_name_of(processor)} must return a tensor of the shape of its scores.")
    processed = result[: len(scores)].float().cpu().numpy()
    if np.isnan(peak := processed.max()) or peak == -np.inf:
        raise ValueError(f"The logits processor {_name_of(processor)} left no token to choose, or gave NaN.")
    return processed.clip(max=1e30)  # A score of +inf forces a token, but the softmax would turn it into NaN.


def build_chain(
    sampling: Sampling,
    prompt_length: int,
    end_tokens: Collection[int],
    grammar: Any = None,
    built_in_only: bool = False,
) -> Iterator[tuple[str, Filter]]:
    """Yield the name and the filter of each setting that is on. `grammar` is the compiled constraint."""

    def forbid_early_end(scores: filters.Scores, history: Sequence[int]) -> filters.Scores:
        return filters.ban(scores, end_tokens) if len(history) - prompt_length < sampling.min_new_tokens else scores

    if sampling.repetition_penalty != 1:
        yield "repetition_penalty", _each_row(partial(filters.repetition_penalty, penalty=sampling.repetition_penalty))
    if sampling.no_repeat_ngram_size:
        yield "no_repeat_ngram_size", _each_row(partial(filters.no_repeat_ngram, size=sampling.no_repeat_ngram_size))
    if sampling.min_new_tokens:
        yield "min_new_tokens", _each_row(forbid_early_end)
    for processor in () if built_in_only else sampling.logits_processors:
        yield _name_of(processor), partial(_call_processor, processor, sampling.num_beams)
    if sampling.constraint and grammar is not None:
        from .constraints import Constraint  # Only a constraint needs llguidance, which is slow to import.

        yield sampling.constraint, _each_row(Constraint(grammar, prompt_length))
    if sampling.num_beams > 1 or sampling.temperature == 0:  # These draw nothing, so the filters below do not apply.
        return
    if sampling.temperature != 1:
        yield "temperature", _each_row(lambda scores, _: filters.temperature(scores, sampling.temperature))
    if sampling.top_k:
        yield "top_k", _each_row(lambda scores, _: filters.top_k(scores, sampling.top_k))
    if sampling.top_p < 1:
        yield "top_p", _each_row(lambda scores, _: filters.top_p(scores, sampling.top_p))
    if sampling.min_p:
        yield "min_p", _each_row(lambda scores, _: filters.min_p(scores, sampling.min_p))


def apply_chain(chain: Sequence[tuple[str, Filter]], scores: np.ndarray, histories: Histories) -> list[Stage]:
    """Apply the filters in order. The first stage holds the scores before any filter."""
    stages = [Stage("", scores)]
    for name, apply in chain:
        stages.append(Stage(name, apply(stages[-1].scores, histories)))
    return stages


def removed_by(stages: list[Stage], row: int, token: int) -> str | None:
    """Return the name of the filter that ruled this token out, or None if the token can still be drawn."""
    remover = None
    for name, scores in reversed(stages):
        if scores.item(row, token) > -np.inf:
            break
        remover = name
    return remover
