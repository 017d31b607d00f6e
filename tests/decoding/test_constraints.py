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
