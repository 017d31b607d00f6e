import json

import pytest
from pydantic import ValidationError

from gpt_decoder.server.bodies import ChatBody, CompletionBody
from gpt_decoder.server.responses_body import ResponsesBody

MANY = 10_000
CHAT = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}
UNKNOWN = {f"x{number}": 1 for number in range(MANY)}


def parse(kind, body):
    return kind.parse(json.dumps(body).encode())


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (CompletionBody, {"model": "m", "prompt": [1, "a"] * MANY}),
        (CompletionBody, {"model": "m", "prompt": [["a"] * 100] * 100}),
        (ChatBody, CHAT | {"messages": [1] * MANY}),
        (ChatBody, CHAT | {"choices": [1] * MANY, "stop": [1] * MANY, "tools": [1] * MANY}),
        (ChatBody, CHAT | {"logit_bias": UNKNOWN}),
        (ChatBody, CHAT | UNKNOWN),
        (ChatBody, CHAT | {"response_format": {"type": "json_schema", "json_schema": UNKNOWN}}),
        (ResponsesBody, {"model": "m", "input": [1] * MANY, "include": [1] * MANY, "text": UNKNOWN}),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_many_faults_make_few_errors(kind, body):
    with pytest.raises(ValidationError) as refusal:
        parse(kind, body)
    assert refusal.value.error_count() <= 4


def test_fields_that_need_change_nothing_are_accepted():
    inert = {
        "prediction": {"type": "content", "content": "Hi"},
        "prompt_cache_options": {"ttl": "30m"},
        "verbosity": "low",
        "stream_options": {"include_usage": None, "include_obfuscation": False},
        "audio": None,
    }
    assert parse(ChatBody, CHAT | inert).model_dump() == parse(ChatBody, CHAT).model_dump()
