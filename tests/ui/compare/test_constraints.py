"""From what a visitor typed to a constraint, or to a message that a beginner can act on."""

import json

import pytest

from gpt_decoder import Sampling
from gpt_decoder.decoding.constraints import check_constraint
from gpt_decoder.ui.compare.constraints import refusing_invalid, typed_constraint, with_leading_space
from gpt_decoder.ui.errors import Refusal, describe


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("json_schema", '{"name": "string"}', '"required": ["name"]'),
        ("json_schema", '{"type": "array", "items": {"age": "integer"}}', "“age” is no keyword"),
        ("json_schema", '{"type": "object", "properties": {"a": "string"}}', "each of its properties"),
        ("json_schema", '["a"]', "A schema is a JSON object"),
        ("json_schema", '{"title": "string"}', "almost any JSON"),
        ("json_schema", '{"type": "str"}', "“str” is no type"),
        ("json_schema", '{"type": "array", "uniqueItems": true}', "“uniqueItems” is not supported"),
        ("regex", r"\bchat\b", r"cannot have \b"),
        ("regex", "a^b", "only at its two ends"),
        ("regex", "a)|(b", "has no partner"),
        ("regex", r"(a)\1", "refer back"),
    ],
)
def test_a_mistake_is_named_in_plain_words(kind, text, message):
    with pytest.raises(Refusal) as refusal:
        constraint = typed_constraint(kind, text)
        with refusing_invalid(constraint):
            check_constraint(Sampling(**with_leading_space(constraint, "Il dit")))
    assert message in describe(refusal.value)["en"]


def test_a_right_schema_passes_whatever_its_fields_are_called():
    fields = {"name": {"type": ["string", "null"], "x-note": 1}, "type": {"enum": [{"any": 1}]}, "free": True}
    schema = {"title": "A", "type": "object", "properties": fields, "additionalProperties": False}
    assert typed_constraint("json_schema", json.dumps(schema)) == {"json_schema": schema}


def test_only_a_text_that_is_continued_may_get_a_space():
    choices = {"choices": ["Paris", " Rome"]}
    assert with_leading_space(choices, "The city of") == {"choices": ["Paris", " Paris", " Rome"]}
    assert with_leading_space({"regex": "^a|b$"}, "It is") == {"regex": " ?(?:a|b)"}
    for prompt in ("The city of ", "Cities:\n", [{"role": "user", "content": "Which city?"}]):
        assert with_leading_space(choices, prompt) == choices
