"""Sampled JSON under varied schemas: whether every finished output is valid, and what the constraint costs."""

import json
from typing import Any

import jsonschema
from measuring import SMOLLM2, machine

from gpt_decoder import Engine, Sampling

TEXT, WHOLE, FLAG = {"type": "string", "maxLength": 24}, {"type": "integer"}, {"type": "boolean"}


def record(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def array(items: Any, **limits: Any) -> dict[str, Any]:
    return {"type": "array", "items": items, "minItems": 1, "maxItems": 3} | limits


SCHEMAS = {
    "a person": record(name={"type": "string"}, age=WHOLE | {"minimum": 0, "maximum": 120}),
    "an invoice": record(
        number=WHOLE, lines=array(record(label=TEXT, price={"type": "number", "minimum": 0}), maxItems=2)
    ),
    "a review's sentiment": record(label={"enum": ["positif", "négatif", "neutre"]}, sure=FLAG),
    "three colours": array(TEXT, minItems=3),
    "a birthday": record(day={"type": "string", "format": "date"}),
    "a contact": record(email={"type": "string", "format": "email", "maxLength": 30}),
    "a French postcode": record(code={"type": "string", "pattern": "^[0-9]{5}$"}, town=TEXT),
    "a point": {"type": "array", "prefixItems": [{"type": "number"}] * 2, "items": False, "minItems": 2},
    "a matrix of digits": array(array(WHOLE | {"minimum": 0, "maximum": 9})),
    "a result or an error": {"anyOf": [record(result=WHOLE), record(error=TEXT)]},
    "a cat or a dog": {
        "oneOf": [record(kind={"const": "cat"}, lives=WHOLE), record(kind={"const": "dog"}, breed=TEXT)]
    },
    "a linked list": record(value=WHOLE, next={"anyOf": [{"type": "null"}, {"$ref": "#"}]}),
    "a trip": record(start={"$ref": "#/$defs/place"}, end={"$ref": "#/$defs/place"})
    | {"$defs": {"place": record(city=TEXT)}},
    "scores by name": {"type": "object", "additionalProperties": WHOLE, "maxProperties": 3},
    "a book, perhaps with its year": record(title=TEXT, year=WHOLE) | {"required": ["title"]},
    "a nullable nickname": record(nickname={"type": ["string", "null"], "minLength": 2, "maxLength": 12}),
    "a multiple of five": record(number=WHOLE | {"multipleOf": 5, "minimum": -50, "maximum": 500}),
    "a probability": record(p={"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1}),
    "a labelled item": {"allOf": [{"type": "object", "required": ["id"]}, record(id=WHOLE, étiquette=TEXT)]},
    "any settings": {"type": "object"},
}

if __name__ == "__main__":
    engine, finished, valid = Engine.from_pretrained(SMOLLM2, draft="off"), 0, 0
    tokens, seconds = [0, 0], [0.0, 0.0]
    for subject, schema in SCHEMAS.items():
        prompt = [{"role": "user", "content": f"Write {subject} as JSON."}]
        results = engine.sample(prompt, 10, Sampling(temperature=0.8, seed=0, max_new_tokens=96, json_schema=schema))
        for done in (done for done in results if done.finish_reason == "eos"):
            finished += 1
            validator = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
            valid += validator.is_valid(json.loads(done.text))
        # One stream, and then as many tokens with no constraint.
        count = len(results[0].steps)
        for index, settings in enumerate(({"json_schema": schema}, {"min_new_tokens": count})):
            run = engine.new_run(prompt, Sampling(temperature=0.8, seed=0, max_new_tokens=count, **settings))
            tokens[index] += len(list(run.stream())) - 1
            seconds[index] += run.times[-1] - run.times[0]
    print(machine())
    constrained, free = (count / time for count, time in zip(tokens, seconds, strict=True))
    print(f"Of {10 * len(SCHEMAS)} outputs over {len(SCHEMAS)} schemas, {finished} finished, and {valid} are valid.")
    print(f"{constrained:.0f} tokens/s with the constraint, and {free:.0f} without: {constrained / free:.2f}.")
