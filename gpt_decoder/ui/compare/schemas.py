"""A beginner's JSON schema is often valid and allows any JSON, because the standard ignores what it does not know."""

from typing import Any

from ..errors import Refusal

ONE_SCHEMA = {
    "items",
    "additionalProperties",
    "additionalItems",
    "not",
    "contains",
    "propertyNames",
    "if",
    "then",
    "else",
}
SCHEMA_LISTS = {"anyOf", "oneOf", "allOf", "prefixItems"}
SCHEMAS_BY_NAME = {"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}
NOTES = {
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$schema",
    "$id",
    "$comment",
}
VALUES = {
    "type",
    "enum",
    "const",
    "$ref",
    "$anchor",
    "required",
    "dependentRequired",
    "format",
    "pattern",
    "uniqueItems",
}
BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"} | {
    f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")
}
KEYWORDS = ONE_SCHEMA | SCHEMA_LISTS | SCHEMAS_BY_NAME | NOTES | VALUES | BOUNDS | {"discriminator"}
DECIDING = {"type", "enum", "const", "$ref", "anyOf", "oneOf", "allOf"}
TYPES = ("object", "array", "string", "number", "integer", "boolean", "null")


def check_schema(schema: Any) -> None:
    """Refuse a schema that does not say what its author surely meant. An empty one still allows any JSON."""
    if not isinstance(schema, dict):
        raise Refusal("constraint.not_an_object")
    _check_keywords(schema)
    if schema and not DECIDING & schema.keys():
        raise Refusal("constraint.no_type")


def _check_keywords(schema: Any) -> None:
    if isinstance(schema, bool):
        return
    if not isinstance(schema, dict):
        raise Refusal("constraint.not_an_object")
    for key, value in schema.items():
        if key not in KEYWORDS and not key.startswith("x-"):
            raise Refusal("constraint.unknown_keyword", name=key[:40])
        values = value if isinstance(value, list) else [value]
        if key == "type" and (unknown := [each for each in values if each not in TYPES]):
            raise Refusal("constraint.unknown_type", name=str(unknown[0])[:40], types=", ".join(TYPES))
        if key in SCHEMAS_BY_NAME and isinstance(value, dict):
            values = list(value.values())
        if key in ONE_SCHEMA | SCHEMA_LISTS | SCHEMAS_BY_NAME:
            for each in values:
                _check_keywords(each)
