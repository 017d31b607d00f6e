"""Tools and structured output, with real templates and weights."""

import copy
import json

import numpy as np
import pydantic
import pytest
from langchain_openai import ChatOpenAI
from openai.types.chat import ChatCompletion
from serving import serving
from support import require_download, tiny_model

from gpt_decoder import Engine
from gpt_decoder.chat.catalog import SMOLLM3
from gpt_decoder.loading.model_files import ModelFiles

HELLO = [{"role": "user", "content": "Hello"}]
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
WEATHER = {
    "type": "function",
    "function": {"name": "get_weather", "description": "Today's weather in a city.", "parameters": CITY},
}


class Person(pydantic.BaseModel):
    name: str
    age: int


@pytest.mark.slow
def test_structured_output_with_openai_and_langchain(granite):
    question = "Extract the person: Marie is 31 years old."
    parsed = granite.client.chat.completions.parse(
        model="m", messages=[{"role": "user", "content": question}], response_format=Person, temperature=0
    )
    model = ChatOpenAI(model="m", base_url=f"{granite.url}/v1", api_key="key", temperature=0)
    assert (
        parsed.choices[0].message.parsed
        == model.with_structured_output(Person).invoke(question)
        == Person(name="Marie", age=31)
    )


@pytest.mark.slow
def test_a_tool_call_and_its_follow_up(granite):
    settings = {"model": "m", "tools": [WEATHER], "temperature": 0, "max_tokens": 40}
    messages = [{"role": "user", "content": "What is the weather in Lyon?"}]
    choice = ChatCompletion.model_validate(granite.chat(messages=messages, **settings).to_dict()).choices[0]
    (call,) = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name, json.loads(call.function.arguments)) == (
        "tool_calls",
        "get_weather",
        {"city": "Lyon"},
    )
    with granite.client.chat.completions.stream(messages=messages, tool_choice="required", **settings) as stream:
        assert (
            stream.get_final_completion().choices[0].message.tool_calls[0].function.arguments == call.function.arguments
        )
    messages += [choice.message, {"role": "tool", "tool_call_id": call.id, "content": "17 degrees and rain"}]
    assert "17" in granite.chat(messages=messages, **settings).choices[0].message.content


def test_smollm3s_template_gets_earlier_calls_in_the_content():
    require_download(SMOLLM3)
    tokenizer = ModelFiles(SMOLLM3).tokenizer()
    engine, read = Engine(tiny_model(vocab_size=len(tokenizer), max_position_embeddings=2048), tokenizer), []
    engine.scheduler.forward = lambda batch: (
        read.extend(batch.token_ids) or np.zeros((len(batch.wanted), len(tokenizer)), np.float32)
    )
    call = {"id": "1", "type": "function", "function": {"name": "get_weather", "arguments": '{"city": "Lyon"}'}}
    messages = [
        *HELLO,
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "Rain"},
    ]
    with serving(engine) as served:
        served.chat(model="m", messages=messages, tools=[WEATHER], max_tokens=1)
    assert '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Lyon"}}\n</tool_call>' in tokenizer.decode(read)


def test_a_call_that_does_not_fit_its_schema_is_written_again_under_it(tokenizer):
    calling = copy.deepcopy(tokenizer)
    calling.chat_template = "{% if tools %}<tool_call>{% endif %}" + tokenizer.chat_template
    unit = {"$ref": "#/$defs/unit"}
    parameters = CITY | {"properties": {"city": unit}, "$defs": {"unit": {"enum": ["Lyon", "Nîmes"]}}}
    tools = [WEATHER, {"type": "function", "function": {"name": "visit", "parameters": parameters}}]
    settings = {
        "model": "m",
        "messages": HELLO,
        "tools": tools,
        "tool_choice": {"type": "function", "function": {"name": "visit"}},
    }
    with serving(Engine(tiny_model(), calling)) as served:  # its random weights write no call by themselves
        (call,) = served.chat(**settings, max_tokens=60).choices[0].message.tool_calls
        assert served.chat(**settings, max_tokens=5).choices[0].finish_reason == "length"
    assert call.function.name == "visit" and json.loads(call.function.arguments)["city"] in ("Lyon", "Nîmes")
