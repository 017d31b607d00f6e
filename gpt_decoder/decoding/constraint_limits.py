"""Limits on a constraint that are checked before llguidance sees it.

llguidance follows a schema's references by recursion, so a long chain of them overflows its stack and kills the
process. It also spells out all the text that a constraint forces, and a short pattern can force gigabytes.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

MAX_DEPTH = 200  # schemas inside one another, where a reference counts as one level
MAX_REQUIRED_CHARACTERS = 100_000
MAX_PATTERN_OPERATORS = 2000  # A row of optional items costs the square of their number, in the middle of a reply.
NOT_SUBSCHEMAS = {"$defs", "definitions", "const", "enum", "default", "examples"}
NAMED_SUBSCHEMAS = {"properties", "patternProperties"}
PATTERN_PART = re.compile(
    r"""\{\s*(?P<times>\d+)[\d\s,]*\}   # a counted repetition
    | (?P<opening>\((?:\?P?<\w+>|\?[\w-]*:)?)
    | \[\^?\]?(?:\\.|[^\]\\])*\]?       # a class of characters
    | \\[pPxuU]\{\w*\} | \\. | .""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)


class ConstraintTooCostly(ValueError):
    """The constraint is past one of our limits."""


def required_length(kind: str, constraint: Any) -> int:
    """An estimate of the most characters that the constraint can oblige the model to write."""
    if kind == "json_schema":
        length = _SchemaWalk(constraint).length(constraint, depth=1)
    else:
        length = _pattern_length(constraint) if kind == "regex" else max(map(len, constraint))
    if length > MAX_REQUIRED_CHARACTERS:
        raise ConstraintTooCostly(
            f"{kind} can require a text past the limit of {MAX_REQUIRED_CHARACTERS:,} characters."
        )
    return length


def _pattern_length(pattern: str) -> int:
    """The length of the longest alternative, with each repetition written out its lowest number of times, or once."""
    parts, outer_groups = list(PATTERN_PART.finditer(pattern)), []
    if sum(part[0][0] in "({*+?" for part in parts) > MAX_PATTERN_OPERATORS:
        raise ConstraintTooCostly(f"A pattern is past the limit of {MAX_PATTERN_OPERATORS:,} groups and repetitions.")
    longest = length = last = 0  # in this group: its earlier alternatives, this alternative, and its last item
    for part in parts:
        if part["times"]:
            repeated = min(last * max(1, int(part["times"][:10])), MAX_REQUIRED_CHARACTERS + 1)
            length, last = length - last + repeated, repeated
        elif part["opening"]:
            outer_groups.append((longest, length))
            longest = length = last = 0
        elif part[0] == ")" and outer_groups:
            last = max(longest, length)
            longest, length = outer_groups.pop()
            length += last
        elif part[0] == "|":
            longest, length, last = max(longest, length), 0, 0
        elif part[0] not in "*+?":
            length, last = length + 1, 1
    return max(longest, length)


def _subschemas(schema: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The schemas directly inside this one, apart from its definitions, each with its relative JSON pointer."""
    for keyword, value in schema.items():
        if keyword in NAMED_SUBSCHEMAS and isinstance(value, dict):
            yield from ((f"{keyword}/{name}", part) for name, part in value.items())
        elif keyword not in NOT_SUBSCHEMAS and isinstance(value, dict):
            yield keyword, value
        elif keyword not in NOT_SUBSCHEMAS and isinstance(value, list):
            yield from ((f"{keyword}/{index}", part) for index, part in enumerate(value) if isinstance(part, dict))


def _of_type(schema: dict[str, Any], keyword: str, kind: Any) -> Any:
    """The keyword's value, or an empty one if it has the wrong type. llguidance reports that fault later."""
    return value if isinstance(value := schema.get(keyword), kind) else kind()


class _SchemaWalk:
    """Like llguidance, it visits each part once, however many references lead there."""

    def __init__(self, root: dict[str, Any]) -> None:
        self.root = root
        self.lengths: dict[int, int] = {}

    def length(self, schema: Any, depth: int) -> int:
        if not isinstance(schema, dict):
            return 1
        if id(schema) in self.lengths:
            return self.lengths[id(schema)]
        if depth > MAX_DEPTH:
            raise ConstraintTooCostly(
                f"json_schema is nested past the limit of {MAX_DEPTH} levels, with its references."
            )
        self.lengths[id(schema)] = 1  # A recursive schema finds this value when it comes back here.
        required = {f"properties/{name}" for name in _of_type(schema, "required", list)}
        together, alternatives = 0, [1, _of_type(schema, "minLength", int)]
        for place, part in [*_subschemas(schema), ("$ref", self._target(_of_type(schema, "$ref", str)))]:
            length = self.length(part, depth + 1)
            if place in required or place.startswith("prefixItems/"):
                together += len(place) + length
            else:
                alternatives.append(length * (_of_type(schema, "minItems", int) or 1) if place == "items" else length)
        patterns = [_of_type(schema, "pattern", str), _of_type(schema, "whitespace_pattern", str)]
        alternatives += map(_pattern_length, [*patterns, *_of_type(schema, "patternProperties", dict)])
        alternatives += (len(str(value)) for value in [schema.get("const", ""), *_of_type(schema, "enum", list)])
        self.lengths[id(schema)] = together + max(alternatives)
        return self.lengths[id(schema)]

    def _target(self, reference: str) -> Any:
        """The part that a reference such as #/$defs/address points at, or None."""
        if not re.match("#(/|$)", reference):
            return None
        part: Any = self.root
        for key in unquote(reference).split("/")[1:]:
            if isinstance(part, list):
                part = part[int(key)] if re.fullmatch("[0-9]{1,6}", key) and int(key) < len(part) else None
            else:
                part = part.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(part, dict) else None
        return part
