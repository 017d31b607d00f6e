import pytest

from gpt_decoder import Sampling


def chain_of_references(length, link="#/$defs/{}"):
    links = {
        f"d{i}": {"$anchor": f"d{i}", "properties": {"a": {"$ref": link.format(f"d{i + 1}")}}} for i in range(length)
    }
    return {"$ref": link.format("d0"), "$defs": links | {f"d{length}": {"$anchor": f"d{length}"}}}


def doubling_references(length):
    links = {f"{i}": {"allOf": [{"$ref": f"#/$defs/{i + 1}"}] * 2} for i in range(length)}
    return {"$ref": "#/$defs/0", "$defs": links | {f"{length}": {"format": "uri"}}}


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ({"json_schema": chain_of_references(1000)}, "limit of 200 levels"),
        ({"json_schema": chain_of_references(1000, "#{}")}, "too complex"),  # only the child process catches this one
        ({"json_schema": doubling_references(20)}, "too complex"),  # It is short, and needs gigabytes.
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
