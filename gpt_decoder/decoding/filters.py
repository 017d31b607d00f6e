"""Small functions from scores to scores, each [vocabulary]. A token that is ruled out scores -inf.

They use NumPy, because PyTorch's threads would compete with those of the CPU kernels at every token.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

Scores = np.ndarray
GROUPS = 512  # To find the best tokens quickly, we first split the vocabulary into this many groups.


def highest(scores: np.ndarray) -> float:
    """This equals scores.max(). A step is quicker if it uses fewer NumPy functions, and it needs argmax anyway."""
    return scores.item(scores.argmax())


def check_finite(logits: np.ndarray) -> None:
    if not math.isfinite(highest(logits)):
        raise ValueError(
            "The model gave scores that are not finite numbers: its weights are damaged, or a change made NaN."
        )


def softmax(scores: Scores) -> Scores:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def log_softmax(scores: Scores) -> Scores:
    shifted = scores - scores.max()
    return shifted - np.log(np.exp(shifted).sum())


def log_sum_exp(scores: Scores) -> float:
    """Return log(sum(exp(scores))). A token's log-probability is its score minus this number."""
    if len(scores) == 1:
        return float(scores[0])
    peak = highest(scores)
    shifted = scores - peak
    return peak + math.log(np.exp(shifted, out=shifted).sum())


def best_tokens(scores: Scores, count: int) -> np.ndarray:
    """Return the ids of the `count` highest scores, best first, without sorting the vocabulary."""
    if count == 0 or len(scores) == 0:
        return np.empty(0, np.int64)
    contenders = np.flatnonzero(scores >= _floor_for(scores, count))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _floor_for(scores: Scores, count: int) -> float:
    """Return a score that at least `count` tokens reach: `count` groups each have a token that reaches it."""
    if count > GROUPS // 2 or len(scores) < 2 * GROUPS:
        return np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]
    group_maxima = scores[: len(scores) // GROUPS * GROUPS].reshape(-1, GROUPS).max(axis=0)
    return np.partition(group_maxima, -count)[-count]


def _copy(scores: Scores) -> Scores:
    """On some AMD CPUs, scores.copy() is ten times slower when the copy lies just after the original in memory."""
    return scores * 1


def _keep(scores: Scores, tokens: np.ndarray) -> Scores:
    kept = np.full_like(scores, -np.inf)
    kept[tokens] = scores[tokens]
    return kept


def ban(scores: Scores, tokens: Collection[int]) -> Scores:
    """Rule these tokens out, unless that would leave none."""
    banned = _copy(scores)
    for token in tokens:
        banned[token] = -np.inf
    return banned if highest(banned) > -np.inf else scores


def repetition_penalty(scores: Scores, history: Sequence[int], penalty: float) -> Scores:
    """Make every token already seen less likely, whichever the sign of its score."""
    seen, penalised = np.array(history), _copy(scores)
    penalised[seen] = np.where(scores[seen] < 0, scores[seen] * penalty, scores[seen] / penalty)
    return penalised


def no_repeat_ngram(scores: Scores, history: Sequence[int], size: int) -> Scores:
    """Rule out any token that would repeat an n-gram of `size` tokens."""
    if len(history) < size:
        return scores
    ngrams = np.lib.stride_tricks.sliding_window_view(np.array(history), size)
    same_start = (ngrams[:, :-1] == ngrams[-1, 1:]).all(axis=1)
    return ban(scores, ngrams[same_start, -1])


def temperature(scores: Scores, value: float) -> Scores:
    """A value below 1 sharpens the distribution, and one above 1 flattens it. At 0 only the best token is left."""
    if value < 1e-30:
        return _keep(scores, np.array([scores.argmax()]))
    with np.errstate(over="ignore"):
        return (scores - scores.max()) / min(value, 1e30)


def top_k(scores: Scores, k: int) -> Scores:
    """Keep the k best tokens, and any that tie with the last of them."""
    return _keep(scores, np.flatnonzero(scores >= scores[best_tokens(scores, k)[-1]]))


def top_p(scores: Scores, p: float) -> Scores:
    """Keep the smallest set of best tokens whose probability reaches p: the one that crosses it stays."""
    probabilities = softmax(scores)
    # The tokens below this floor have less than 1 - p all together. They are never kept, so we do not sort them.
    contenders = np.flatnonzero(probabilities > 0.5 * (1 - p) / len(scores))
    chances = probabilities[contenders]
    ranked = np.sort(chances)[::-1]
    reached = ranked.cumsum(dtype=np.float64)
    crossing = int(np.searchsorted(reached, p - 1e-7))  # In float32, a sum of exactly p may be a little below it.
    count = min(crossing + 1, len(ranked))
    # Several tokens may tie with the last one. We keep just enough of them, from the highest id, as transformers does.
    above, tied = contenders[chances > ranked[count - 1]], contenders[chances == ranked[count - 1]]
    return _keep(scores, np.concatenate((above, tied[len(above) - count :])))


def min_p(scores: Scores, share: float) -> Scores:
    """Keep the tokens that are at least `share` times as likely as the best one."""
    return _keep(scores, np.flatnonzero(np.exp(scores - scores.max()) >= share))
