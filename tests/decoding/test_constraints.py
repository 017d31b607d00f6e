import json
import re
from typing import Literal

import jsonschema
import pydantic
import pytest
from support import tiny_model

from gpt_decoder import Engine, Sampling
from gpt_decoder.training.tokenizer import train_tokenizer


class Pet(pydantic.BaseModel, extra="forbid"):
    kind: Literal["chat", "chèvre"]
    age: int = pydantic.Field(ge=0, le=30)
    tame: bool


STRATEGIES = [{"temperature": 0}, {"seed": 1, "top_k": 3}, {"num_beams": 3}, {"seed": 2, "no_repeat_ngram_size": 1}]


@pytest.mark.parametrize("settings", STRATEGIES, ids=str)
def test_every_strategy_keeps_to_every_kind(either_engine, settings):
    def text(**constraint):
        done = either_engine.generate("Hi", Sampling(max_new_tokens=80, **settings, **constraint))
        assert done.finish_reason == "eos"
        assert set(constraint) <= {each.removed_by for step in done.steps for each in step.candidates}
        return done.text

    Pet.model_validate_json(text(json_schema=Pet))
    schema = {"type": "array", "items": {"enum": [1, None, "é"]}, "minItems": 1, "maxItems": 3}
    jsonschema.validate(json.loads(text(json_schema=schema)), schema)
    assert re.fullmatch("[0-9]{4}-(0[1-9]|1[0-2])", text(regex="[0-9]{4}-(0[1-9]|1[0-2])"))
    assert text(choices=["oui", 'o"u\\i.*', "ouï\n🦊"]) in ["oui", 'o"u\\i.*', "ouï\n🦊"]


def test_a_value_cut_short_says_so(engine):
    assert engine.generate("Hi", Sampling(json_schema=Pet, max_new_tokens=5)).finish_reason == "length"


def test_a_tokenizer_of_characters():
    tokenizer = train_tokenizer(["abcé 0123"], "characters", 0)
    engine = Engine(tiny_model(vocab_size=len(tokenizer)), tokenizer)
    assert re.fullmatch("é [0-9]{3}", engine.generate("a", Sampling(regex="é [0-9]{3}", seed=0)).text)


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ({"regex": "ab(c"}, r"(?s)ab\(c.*\^.*unclosed group"),
        ({"regex": r"(a)\1"}, "backreferences"),
        ({"json_schema": {"properties": {"a": {"items": {"type": "word"}}}}}, "at #/properties/a/items: .*word"),
        (
            {"json_schema": {"properties": {"a": {"type": "array", "uniqueItems": True}}}},
            "at #/properties/a: .*uniqueItems",
        ),
        ({"json_schema": {"type": "integer", "minimum": 3, "maximum": 1}}, "minimum"),
        ({"json_schema": "{}"}, "must be a dict"),
        ({"json_schema": {"const": "x" * 100_000}}, "limit"),
        ({"choices": []}, "choices must be"),
        ({"choices": "oui"}, "choices must be"),
        ({"choices": ["a"], "regex": "a"}, "only one"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_constraint_is_refused_before_any_token(engine, constraint, cause):
    with pytest.raises(ValueError, match=cause):
        engine.stream("Hi", Sampling(**constraint))


def test_a_control_tokens_text_is_written_as_text(engine):
    for constraint in (
        {"json_schema": {"const": "a<|im_end|>b"}},
        {"regex": r'"a<\|im_end\|>b"'},
        {"choices": ['"a<|im_end|>b"']},
    ):
        done = engine.generate("Hi", Sampling(temperature=0, **constraint))
        assert (done.text, done.finish_reason) == ('"a<|im_end|>b"', "eos")


def test_a_property_that_is_no_schema_is_pointed_at(engine):
    with pytest.raises(ValueError, match="at #/properties/a:"):
        engine.generate("Hi", Sampling(json_schema={"type": "object", "properties": {"a": "string"}}))


def chain_of_references(length, link="#/$defs/{}"):
    links = {
        f"d{i}": {"$anchor": f"d{i}", "properties": {"a": {"$ref": link.format(f"d{i + 1}")}}} for i in range(length)
    }
    return {"$ref": link.format("d0"), "$defs": links | {f"d{length}": {"$anchor": f"d{length}"}}}


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ({"json_schema": chain_of_references(1000)}, "limit of 200 levels"),
        ({"json_schema": chain_of_references(1000, "#{}")}, "too complex"),  # only the child process catches this one
        ({"regex": "((a{1000}){1000}){1000}"}, "limit of 100,000"),
        ({"regex": "b|[xy](?:ab{400}c){400}"}, "limit of 100,000"),
        ({"json_schema": {"items": {"minItems": 400, "items": {"pattern": "a{400}"}}}}, "limit of 100,000"),
        ({"regex": "[xy]" + "a?" * 40_000}, "limit of 2,000"),
        ({"json_schema": {"patternProperties": {f"^a{i}x": {} for i in range(5000)}}}, "too complex"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_costly_constraint_is_refused(engine, constraint, cause):
    with pytest.raises(ValueError, match=cause):
        engine.stream("Hi", Sampling(**constraint))


def test_large_constraints_within_the_limits_are_enforced(engine):
    def text(**constraint):
        return engine.generate("Hi", Sampling(temperature=0, max_new_tokens=12, **constraint)).text

    towns = [f"ville {number}" for number in range(3000)]
    assert text(choices=towns) in towns
    assert text(regex="(a{300}){300}") == "a" * 12
    assert text(json_schema=chain_of_references(90) | {"type": "object"}).startswith("{")


def test_the_fault_of_a_large_schema_is_pointed_at(engine):
    properties = {f"p{i}": {"$ref": f"#/$defs/d{i}"} for i in range(1500)} | {"last": {"uniqueItems": True}}
    schema = {"$defs": {f"d{i}": {"type": "string"} for i in range(1500)}, "properties": properties}
    with pytest.raises(ValueError, match="at #/properties/last: .*uniqueItems"):
        engine.stream("Hi", Sampling(json_schema=schema))
