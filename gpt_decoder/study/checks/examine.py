"""Running an answer on an exercise's cases, and naming its mistakes.

A solution can make each known mistake on demand. An answer has made a mistake if, on every case, it gives what the
solution gives with that mistake. So a mistake is recognised by its results, however the code is written.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from numbers import Real
from typing import Any

import torch
from torch import Tensor

from ...display.language import STRINGS, Words, say
from .failures import explained, is_missing, written_result
from .verdict import MOST_NUMBERS, Verdict, written

Case = dict[str, Any]  # arguments by name, in the order of the call
Made = Collection[str]  # the mistakes that a solution is asked to make
MOST_MISTAKES = 3  # in one answer


@dataclass(frozen=True)
class Exercise:
    name: str
    cases: Sequence[Case]  # the smallest first
    solution: Callable[..., Any]  # takes a case's values, and `made`; returns a value, or a dict of values
    # The mistakes of one group exclude each other. "name/form" is another form of the mistake "name".
    mistakes: Sequence[Sequence[str]]
    needed: Sequence[str] = ()  # arguments that an answer may have ignored
    absolute_tolerance: float = 1e-4
    relative_tolerance: float = 1e-4


def random_tensor(*shape: int, seed: int = 0) -> Tensor:
    """It has one decimal, so that a student can follow a small case by hand."""
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).round(decimals=1) + 0.0


def random_ids(vocabulary: int, *shape: int, seed: int = 0) -> Tensor:
    return torch.randint(vocabulary, shape, generator=torch.Generator().manual_seed(seed))


def _copied(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_copied, value))
    return value.clone() if torch.is_tensor(value) else value


def _outcome(function: Callable[..., Any], case: Case, **options: Any) -> Any:
    """The result or the exception. The arguments are copies, since an answer may change them in place."""
    try:
        return written_result(function(*map(_copied, case.values()), **options))
    except Exception as error:
        return error


def _numbers(value: Any, like: Any) -> Tensor | None:
    """None unless the value is of the same kind as `like`: a number, a tensor, or a list of numbers."""
    if isinstance(like, list):
        value = value.tolist() if torch.is_tensor(value) else value
        if not isinstance(value, list | tuple | range):
            return None
        items = [_numbers(item, 0) for item in value]
        return None if any(item is None or item.ndim for item in items) else torch.tensor(items, dtype=torch.float64)
    is_number = not torch.is_tensor(like) or like.ndim == 0
    if torch.is_tensor(value):
        numbers = value.detach().double().cpu()
        return numbers.reshape(()) if is_number and numbers.numel() == 1 else numbers
    return torch.tensor(float(value), dtype=torch.float64) if is_number and isinstance(value, Real) else None


def _difference(exercise: Exercise, came: Any, expected: Any) -> tuple[str, dict[str, Any]] | None:
    """The first way in which two results differ, as a key of [check] and its values. None if they agree."""
    if isinstance(came, Exception) or isinstance(expected, Exception):
        return "raised", {}
    if isinstance(expected, dict):
        return next(filter(None, (_difference(exercise, came[name], item) for name, item in expected.items())), None)
    mine, right = _numbers(came, expected), _numbers(expected, expected)
    if mine is None or right is None:
        kind = "list" if isinstance(expected, list) else "tensor" if right is not None and right.ndim else "number"
        return f"not_a_{kind}", {"kind": type(came).__name__}
    if mine.shape != right.shape:
        key = "length" if isinstance(expected, list) else "shape"
        return key, {"came": str(list(mine.shape)), "expected": str(list(right.shape))}
    close = mine.isclose(right, exercise.relative_tolerance, exercise.absolute_tolerance, equal_nan=True)
    if close.all():
        return None
    place = tuple((~close).nonzero()[0].tolist())
    values = {"place": str(list(place)), "came": written(mine[place]), "expected": written(right[place])}
    return "not_finite" if not mine[place].isfinite() else "place" if right.numel() > MOST_NUMBERS // 4 else "", values


def _suspects(exercise: Exercise) -> Iterator[tuple[str, ...]]:
    """Every set of known mistakes, the smallest first."""
    for count in range(1, MOST_MISTAKES + 1):
        for groups in combinations(exercise.mistakes, count):
            yield from product(*groups)


def _known_mistakes(exercise: Exercise, failed: Case, results: list[tuple[Case, Any]]) -> tuple[str, ...]:
    results = sorted(results, key=lambda pair: pair[0] is not failed)  # that case rules out most suspects at once
    for made in _suspects(exercise):
        if not any(_difference(exercise, came, _outcome(exercise.solution, case, made=made)) for case, came in results):
            return tuple(mistake.partition("/")[0] for mistake in made)
    return ()


def _another(value: Any) -> Any:
    if torch.is_tensor(value):
        return value.flip(-1) * 2 if value.is_floating_point() else (value + 1) % (value.max() + 1)
    return not value if isinstance(value, bool) else 2 * value + 1 if isinstance(value, int) else value / 2


def _ignores(exercise: Exercise, answer: Callable[..., Any], name: str, results: list[tuple[Case, Any]]) -> bool:
    """Whether the answer's result stays the same each time that another value of this argument should change it."""
    unchanged = []
    for case, came in results:
        other = case | {name: _another(case[name])}
        if _difference(exercise, _outcome(exercise.solution, other), _outcome(exercise.solution, case)):
            unchanged.append(not _difference(exercise, _outcome(answer, other), came))
    return len(unchanged) > 1 and all(unchanged)


@torch.enable_grad()  # an earlier cell may have switched gradients off
def examine(exercise: Exercise, answer: Callable[..., Any]) -> Verdict:
    results, failures = [], []
    for case in exercise.cases:
        came, expected = _outcome(answer, case), exercise.solution(*map(_copied, case.values()))
        if isinstance(came, Exception) and is_missing(came):
            return Verdict(exercise.name, "missing", explanation=explained(came))
        if not isinstance(came, Exception):
            results.append((case, came))
        if difference := _difference(exercise, came, expected):
            failures.append((case, expected, came, difference))
    if not failures:
        return Verdict(exercise.name, "right")

    case, expected, came, (key, values) = failures[0]
    passed = len(exercise.cases) - len(failures)
    hard_coded = [say("check.partly", passed=passed, count=len(exercise.cases))] if passed else []
    # Some cases are not the function's own arguments, so a sentence says how to read them.
    setup = [say(f"setup.{exercise.name}")] if exercise.name in STRINGS["setup"] else []
    if isinstance(came, Exception):
        return Verdict(exercise.name, "raised", (), (*explained(came), *hard_coded, *setup), case, expected)
    mistakes = _known_mistakes(exercise, case, results)
    sentences: list[Words] = [say(f"mistake.{mistake}") for mistake in mistakes]
    if not mistakes and (ignored := [name for name in exercise.needed if _ignores(exercise, answer, name, results)]):
        mistakes, sentences = ("ignored",), [say("mistake.ignored", name=", ".join(ignored))]
    sentences += [say(f"check.{key}", **values)] if key else []
    if not mistakes:
        sentences += [say("check.unknown"), *hard_coded]
    if isinstance(expected, dict):  # only the values that differ are shown
        names = [name for name in expected if _difference(exercise, came[name], expected[name])]
        expected, came = ({name: result[name] for name in names} for result in (expected, came))
    return Verdict(exercise.name, "wrong", mistakes, (*sentences, *setup), case, expected, came)


def examine_all(name: str, *answers: tuple[Exercise, Callable[..., Any]]) -> Verdict:
    """The verdict on the first answer that is not right. `name` is that of the whole."""
    verdicts = (examine(exercise, answer) for exercise, answer in answers)
    return next((verdict for verdict in verdicts if not verdict), Verdict(name, "right"))
