"""The optional constraint of a comparison, from what a visitor typed to an argument of Sampling."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...display.language import say
from ...engine.allocator import OverBudget
from .. import limits
from ..errors import Refusal

CONSTRAINTS = ("choices", "regex", "json_schema")


def typed_constraint(kind: Any, text: Any) -> dict[str, Any]:
    """The page has one box for all three: a choice on each line, a pattern, or JSON."""
    if limits.checked_choice(say("constraint.title"), kind or "none", ("none", *CONSTRAINTS)) == "none" or not kind:
        return {}
    if not limits.checked_text(text, limits.CONSTRAINT_CHARACTERS, may_be_empty=True).strip():
        raise Refusal("constraint.empty")
    if kind == "choices":
        return {kind: [line for line in text.splitlines() if line.strip()]}
    try:
        value = json.loads(text) if kind == "json_schema" else text
    except (ValueError, RecursionError):
        raise Refusal("constraint.not_json") from None
    if value is None:
        raise Refusal("constraint.empty")
    return {kind: value}


def given_constraint(**given: Any) -> dict[str, Any]:
    """The API has an argument for each."""
    constraint = {kind: value for kind, value in given.items() if value not in (None, "")}
    for value in constraint.values():
        written = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        limits.checked_text(written, limits.CONSTRAINT_CHARACTERS, may_be_empty=True)
    return constraint


@contextmanager
def refusing_invalid(constraint: dict[str, Any]) -> Iterator[None]:
    """Around the making of a run whose other settings have been checked."""
    try:
        yield
    except ValueError as error:
        if not constraint or isinstance(error, OverBudget):
            raise
        raise Refusal("constraint.invalid", reason=str(error)[:300]) from None
