"""Two exercises on probabilities: the top-p filter, and the probability of a whole sequence."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .examine import Exercise, Made, examine, random_ids, random_tensor
from .failures import written_result
from .verdict import Verdict

# No sum of the likeliest tokens equals p, where rounding would decide.
NUCLEI = [
    ([0.3, 0.5, 0.2], 0.6),
    ([0.1, 0.9], 0.5),
    ([0.6, 0.4], 0.75),
    ([0.2, 0.4, 0.1, 0.3], 0.5),
    ([0.2, 0.4, 0.1, 0.3], 0.8),
    ([0.15, 0.04, 0.3, 0.08, 0.25, 0.18], 0.2),
    ([0.15, 0.04, 0.3, 0.08, 0.25, 0.18], 0.9),
    ([(1 + 37 * index % 100) / 5050 for index in range(100)], 0.95),
]
TOP_P_MISTAKES = [
    ("crossing_dropped", "crossing_dropped/best_kept", "one_token_more", "each_against_p", "nothing_removed"),
    ("not_sorted", "sorted_upwards", "order_lost", "order_lost/mask"),
    ("removed_with_zero", "kept_inverted", "probabilities_returned"),
]
SEQUENCES = [(1, 3), (2, 3), (3, 3), (4, 9), (11, 20), (6, 200)]  # each is (length, vocabulary)


def top_p(input_ids: Tensor, scores: Tensor, p: float, made: Made = ()) -> Tensor:
    probabilities, order = scores.softmax(-1).sort(descending="sorted_upwards" not in made)
    if "not_sorted" in made:
        probabilities, order = scores.softmax(-1), torch.arange(scores.shape[1])[None]
    total, rank = probabilities.cumsum(-1), torch.arange(scores.shape[1])
    right = total - probabilities >= p
    forms = {
        "crossing_dropped": total > p,
        "crossing_dropped/best_kept": (total > p) & (rank > 0),
        "one_token_more": rank > (~right).sum()[None, None],
        "each_against_p": probabilities < p,
        "nothing_removed": torch.zeros_like(right),
    }
    removed = next((forms[mistake] for mistake in made if mistake in forms), right)
    if "order_lost" in made:
        scores = scores.gather(-1, order)
    elif "order_lost/mask" not in made:
        removed = removed.scatter(-1, order, removed)
    if "probabilities_returned" in made:
        scores = scores.softmax(-1)
    removed = ~removed if "kept_inverted" in made else removed
    return scores.masked_fill(removed, 0 if "removed_with_zero" in made else -torch.inf)


def _drawn_from(top_p_filter: Callable[..., Any], probabilities: Tensor, p: float, **options: Any) -> Any:
    """The probabilities that the filter leaves. Like a model's logits, its scores are not normalised."""
    scores = written_result(top_p_filter(torch.tensor([[0]]), probabilities.log() + 2, p, **options))
    is_scores = torch.is_tensor(scores) and scores.is_floating_point()
    return scores.softmax(-1).nan_to_num() if is_scores else scores


def check_top_p(mine: Callable[..., Any]) -> Verdict:
    """mine(input_ids, scores, p) keeps the fewest tokens whose probability reaches p, and gives the others -inf.

    scores and the result are [1, vocabulary].
    """
    cases = [{"probabilities": torch.tensor([probabilities]), "p": p} for probabilities, p in NUCLEI]
    exercise = Exercise("top_p", cases, partial(_drawn_from, top_p), TOP_P_MISTAKES, needed=("probabilities", "p"))
    return examine(exercise, partial(_drawn_from, mine))


def confidence(logits: Tensor, token_ids: Tensor, made: Made = ()) -> Tensor:
    if "needless_shift" in made:
        logits, token_ids = logits[:-1], token_ids[1:]
    probabilities = logits if "raw_logits" in made else logits.softmax(0 if "vocabulary_axis" in made else -1)
    chosen = probabilities.amax(-1) if "best_tokens" in made else probabilities.gather(-1, token_ids[:, None])
    forms: dict[str, Callable[[], Tensor]] = {
        "not_multiplied": chosen.sum,
        "not_multiplied/mean": chosen.mean,
        "not_multiplied/geometric_mean": lambda: chosen.log().mean().exp(),
        "not_multiplied/last": lambda: chosen[-1].sum(),
        "logarithm_returned": lambda: chosen.log().sum(),
    }
    return next((forms[mistake] for mistake in made if mistake in forms), chosen.prod)()


def check_confidence(mine: Callable[..., Any]) -> Verdict:
    """mine(logits, token_ids) is the probability of the whole sequence. Row i of logits is about token i."""
    cases = [
        {"logits": random_tensor(length, size, seed=length), "token_ids": random_ids(size, length, seed=size)}
        for length, size in SEQUENCES
    ]
    sums = ("not_multiplied", *(f"not_multiplied/{form}" for form in ("mean", "geometric_mean", "last")))
    mistakes = [("best_tokens",), ("needless_shift",), ("raw_logits", "vocabulary_axis"), (*sums, "logarithm_returned")]
    needed = ("logits", "token_ids")
    return examine(Exercise("confidence", cases, confidence, mistakes, needed, absolute_tolerance=0), mine)
