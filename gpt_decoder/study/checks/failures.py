"""Explaining why a student's code gave no result: it is not written yet, or it raised an exception."""

import traceback
from pathlib import Path
from typing import Any

import torch

from ...display.language import Words, say

LIBRARIES = (Path(__file__).parents[2], Path(torch.__file__).parent)
# Words of an error message, and the key of the advice that it calls for.
ADVICE = {
    "endless loop": "endless",
    "view size is not compatible": "view",
    "NoneType": "none",
    "positional argument": "arguments",
    "is not defined": "undefined",
    "not callable": "not_callable",
    "does not require grad": "no_gradient",
    "attribute 'backward'": "no_gradient",
    "boolean": "boolean",
    "dtype": "dtype",
    "out of bounds": "index",
    "out of range": "index",
    "size": "shapes",
    "shape": "shapes",
    "dimension": "shapes",
}


class NotWritten(Exception):
    """The student's code returned `...` or nothing. The argument is a key of [check]."""


def written_result(value: Any) -> Any:
    if value is ... or value is None:
        raise NotWritten("blank" if value is ... else "no_return")
    return value


def is_missing(error: Exception) -> bool:
    """An exercise that is still blank returns `...`, and the code that calls it then fails on an ellipsis."""
    met_ellipsis = isinstance(error, TypeError | AttributeError) and "ellipsis" in str(error)
    return met_ellipsis or "dtype of ellipsis" in str(error) or isinstance(error, NotWritten | NotImplementedError)


def explained(error: Exception) -> tuple[Words, ...]:
    if is_missing(error):
        return (say(f"check.{error.args[0] if isinstance(error, NotWritten) else 'blank'}"),)
    message = f"{type(error).__name__}: {error}"
    sentences = [say("check.error", error=message.splitlines()[0][:300])]
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not any(map(Path(frame.filename).is_relative_to, LIBRARIES))]
    if own and own[-1].line:
        sentences.append(say("check.line", number=own[-1].lineno, function=own[-1].name, code=own[-1].line))
    advice = next((key for words, key in ADVICE.items() if words in message), None)
    return (*sentences, *([say(f"advice.{advice}")] if advice else []))
