"""The optional constraint of a comparison, from what a visitor typed to an argument of Sampling."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...decoding.constraints import check_constraint
from ...decoding.sampling import Sampling
from ...display.language import say
from ...engine.allocator import OverBudget
from ...text.prompts import Prompt
from .. import limits
from ..errors import Refusal
from .schemas import check_schema

CONSTRAINTS = ("choices", "regex", "json_schema")
# The reasons of llguidance are written for its own developers. Each pattern leads to a phrase of ours.
REASONS = {
    r"lookarounds not supported yet; Word": "boundary",
    r"lookarounds not supported": "anchor",
    r"look-around|backreferences": "lookaround",
    r"error: unclosed|error: unopened": "unclosed",
    r'Unimplemented keys: \["(?P<name>\w+)': "unsupported",
    r"Unknown format: (?P<name>.{1,40})": "unsupported",
    r"Unsatisfiable": "unsatisfiable",
}


def typed_constraint(kind: Any, text: Any) -> dict[str, Any]:
    """The page has one box for all three: a choice on each line, a pattern, or JSON."""
    if limits.checked_choice(say("constraint.title"), kind or "none", ("none", *CONSTRAINTS)) == "none" or not kind:
        return {}
    if not limits.checked_text(text, limits.CONSTRAINT_CHARACTERS, may_be_empty=True).strip():
        raise Refusal("constraint.empty")
    if kind == "choices":
        return {kind: [line for line in text.splitlines() if line.strip()]}
    if kind == "regex":
        return {kind: text}
    try:
        schema = json.loads(text)
        check_schema(schema)
    except (ValueError, RecursionError):
        raise Refusal("constraint.not_json") from None
    return {kind: schema}


def with_leading_space(constraint: dict[str, Any], prompt: Prompt) -> dict[str, Any]:
    """A word's token holds the space before it, so "Paris" alone would rule out "␣Paris" after "the city of"."""
    if not isinstance(prompt, str) or prompt[-1:].isspace():
        return constraint
    if choices := constraint.get("choices"):
        spaced = (each for choice in choices for each in (choice, choice if choice[0].isspace() else f" {choice}"))
        return {"choices": list(dict.fromkeys(spaced))}
    if pattern := constraint.get("regex"):
        check_constraint(Sampling(regex=pattern))  # A fault is reported in the visitor's own pattern.
        # The whole text must match anyway, and llguidance takes anchors only at the very ends.
        unanchored = re.sub(r"^(?:\^|\\A)|(?<!\\)(?:\$|\\z)$", "", pattern)
        return constraint if unanchored.startswith(" ") else {"regex": f" ?(?:{unanchored})"}
    return constraint


def given_constraint(**given: Any) -> dict[str, Any]:
    """The API has an argument for each."""
    constraint = {kind: value for kind, value in given.items() if value not in (None, "")}
    if not isinstance(constraint.get("json_schema", {}), dict):
        raise Refusal("constraint.not_an_object")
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
        for pattern, key in REASONS.items():
            if found := re.search(pattern, str(error)):
                raise Refusal("constraint.cannot", reason=say(f"constraint.{key}", **found.groupdict())) from None
        raise Refusal("constraint.invalid", reason=str(error).rpartition("\nerror: ")[2][:300]) from None
