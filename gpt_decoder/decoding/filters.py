"""Small functions from scores to scores, each [vocabulary]. A token that is ruled out scores -inf.

They are NumPy rather than PyTorch, whose thread pool would compete with the kernels at every token.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

Scores = np.ndarray
BLOCKS = 512


def softmax(scores: Scores) -> Scores:
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def log_softmax(scores: Scores) -> Scores:
    shifted = scores - scores.max()
    return shifted - np.log(np.exp(shifted).sum())


def log_total(scores: Scores) -> float:
    """What log_softmax takes from every score, for when only a few tokens' log-probabilities are wanted."""
    if len(scores) == 1:
        return float(scores[0])
    peak = scores.max()
    shifted = scores - peak
    return float(peak) + math.log(np.exp(shifted, out=shifted).sum())


def best_tokens(scores: Scores, count: int) -> np.ndarray:
    """The ids of the `count` highest scores, best first, without sorting the vocabulary."""
    contenders = np.flatnonzero(scores >= _floor_for(scores, count))
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def _floor_for(scores: Scores, count: int) -> float:
    """A score that at least `count` tokens reach, and usually few more."""
    if count > BLOCKS // 2 or len(scores) < 2 * BLOCKS:
        return np.partition(scores, -min(count, len(scores)))[-min(count, len(scores))]
    block_maxima = scores[: len(scores) // BLOCKS * BLOCKS].reshape(-1, BLOCKS).max(axis=0)
    return np.partition(block_maxima, -count)[-count]


def _keep(scores: Scores, tokens: np.ndarray) -> Scores:
    kept = np.full_like(scores, -np.inf)
    kept[tokens] = scores[tokens]
    return kept


def ban(scores: Scores, tokens: Collection[int]) -> Scores:
    """Rule these tokens out, unless that would leave none."""
    banned = scores.copy()
    banned[list(tokens)] = -np.inf
    return banned if banned.max() > -np.inf else scores


def repetition_penalty(scores: Scores, history: Sequence[int], penalty: float) -> Scores:
    """Make every token already seen less likely, whichever the sign of its score."""
    seen, penalised = np.array(history), scores.copy()
    penalised[seen] = np.where(scores[seen] < 0, scores[seen] * penalty, scores[seen] / penalty)
    return penalised


def no_repeat_ngram(scores: Scores, history: Sequence[int], size: int) -> Scores:
    """Rule out any token that would complete a run of `size` tokens for a second time."""
    if len(history) < size:
        return scores
    ngrams = np.lib.stride_tricks.sliding_window_view(np.array(history), size)
    same_start = (ngrams[:, :-1] == ngrams[-1, 1:]).all(axis=1)
    return ban(scores, ngrams[same_start, -1])


def temperature(scores: Scores, value: float) -> Scores:
    """Below 1 sharpens the distribution, and above 1 flattens it. At 0 only the best token is left."""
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
    # Tokens below this floor cannot hold 1 - p even all together, so only the others need sorting.
    contenders = np.flatnonzero(probabilities > 0.5 * (1 - p) / len(scores))
    chances = probabilities[contenders]
    ranked = np.sort(chances)[::-1]
    reached = ranked.cumsum(dtype=np.float64)
    count = min(int(np.searchsorted(reached, p - 1e-7)) + 1, len(ranked))  # less float32's rounding of an exact sum
    above, tied = chances > ranked[count - 1], chances == ranked[count - 1]
    return _keep(scores, np.concatenate((contenders[above], contenders[tied][above.sum() - count :])))


def min_p(scores: Scores, share: float) -> Scores:
    """Keep the tokens that are at least `share` times as likely as the best one."""
    return _keep(scores, np.flatnonzero(np.exp(scores - scores.max()) >= share))
