"""What we enforce of a client's JSON schema."""

import re
from contextlib import suppress

from ..decoding.constraint_limits import ConstraintTooCostly
from ..decoding.constraints import check_constraint
from ..decoding.sampling import Sampling
from .bodies import Function, Json, JsonSchema
from .errors import ApiError

LENIENT = {"x-guidance": {"lenient": True, "coerce_one_of": True}}  # llguidance then skips the keywords that it lacks.
# These are llguidance's words for a schema that is wrong, as opposed to one that it does not support.
MALFORMED = re.compile("Invalid type|must be an? |Expected |Unsatisfiable|does not exist")


def _checked(schema: Json) -> Json:
    check_constraint(Sampling(json_schema=schema))
    return schema


def _loosened(schema: Json) -> Json:
    """The keywords that can be enforced, or else only the type."""
    with suppress(ValueError):
        return _checked(schema | LENIENT)
    return {"type": schema["type"] if schema.get("type") in ("array", "string", "number", "integer") else "object"}


def answer_schema(wanted: JsonSchema) -> Json:
    schema = Sampling(json_schema=wanted.content).json_schema  # A schema that is too long is refused here.
    try:
        return _checked(schema)
    except ValueError as error:
        if wanted.strict or isinstance(error, ConstraintTooCostly) or MALFORMED.search(str(error)):
            raise ApiError(400, str(error), "response_format") from error
    return _loosened(schema)


def arguments_schema(function: Function) -> Json:
    """One bad tool among many must not block a chat, so only a strict one is refused."""
    schema = {"type": "object"} | (function.parameters or {"additionalProperties": False})
    try:
        return _checked(schema)
    except ValueError as error:
        if function.strict:
            raise ApiError(400, f"The parameters of {function.name}: {error}", "tools") from error
    return _loosened(schema)
