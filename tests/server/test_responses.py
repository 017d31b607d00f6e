"""/v1/responses, through the openai package, on a model that follows a script."""

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from serving import call, record, scripted_engine, serving

WEATHER = {"type": "function", "name": "weather", "parameters": record(city={"type": "string"}), "strict": True}
EVENT = pydantic.TypeAdapter(ResponseStreamEvent)


class Verdict(pydantic.BaseModel):
    ok: bool


@pytest.fixture(scope="module")
def served(tokenizer):
    with serving(scripted_engine(tokenizer)) as served:
        yield served


def respond(served, script, **fields):
    """The response, once it is checked that a stream's events are valid and add up to the same output."""
    served.engine.scripts, fields = [script], {"model": "m", "input": "Hello", "temperature": 0} | fields
    whole = Response.model_validate(served.client.responses.create(**fields).to_dict())
    events = [EVENT.validate_python(each.to_dict()) for each in served.client.responses.create(**fields, stream=True)]
    assert [each.sequence_number for each in events] == list(range(len(events)))
    assert (events[0].type, events[-1].type) == ("response.created", f"response.{whole.status}")
    assert [each.item for each in events if each.type == "response.output_item.done"] == events[-1].response.output
    for index, item in enumerate(whole.output):
        deltas = (each.delta for each in events if each.type.endswith(".delta") and each.output_index == index)
        assert "".join(deltas) == (item.arguments if item.type == "function_call" else item.content[0].text)
    return whole


def test_text_is_what_chat_gives(served):
    response = respond(served, "Good day.", instructions="Be kind.", top_logprobs=2)
    messages = [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hello"}]
    chat = served.chat(model="m", messages=messages)
    assert (response.output_text, response.status) == (chat.choices[0].message.content, "completed")
    assert (response.usage.input_tokens, response.usage.output_tokens) == (chat.usage.prompt_tokens, 10)
    assert "".join(each.token for each in response.output[0].content[0].logprobs) == "Good day."


def test_a_reply_that_is_cut_short_is_incomplete(served):
    response = respond(served, "Good day.", max_output_tokens=4)
    assert (response.output_text, response.status, response.output[0].status) == ("Good", "incomplete", "incomplete")
    assert response.incomplete_details.reason == "max_output_tokens"


def test_thinking_several_calls_and_their_outputs(served):
    calls = [call("weather", city="Lyon"), call("weather", city="Nice")]
    response = respond(served, "<think>Two towns.</think>\nWait." + "\n".join(calls), tools=[WEATHER])
    assert [item.type for item in response.output] == ["reasoning", "message", "function_call", "function_call"]
    assert response.usage.output_tokens_details.reasoning_tokens == len("<think>Two towns.</think>")
    outputs = [
        {"type": "function_call_output", "call_id": item.call_id, "output": text}
        for item, text in zip(response.output[2:], ["Rain", [{"type": "input_text", "text": "Sun"}]], strict=True)
    ]
    history = [{"role": "user", "content": "Hello"}, *response.output, *outputs]
    assert respond(served, "Mixed.", input=history, tools=[WEATHER]).output_text == "Mixed."
    prompt = served.engine.prompts[-1]
    assert "\n".join(["Wait.", *calls]) in prompt and prompt.index("Rain") < prompt.index("Sun")
    assert len(respond(served, "\n".join(calls), tools=[WEATHER], parallel_tool_calls=False).output) == 1


@pytest.mark.parametrize(
    "choice",
    [
        "required",
        {"type": "function", "name": "weather"},
        {"type": "allowed_tools", "mode": "required", "tools": [{"type": "function", "name": "weather"}]},
    ],
)
def test_a_forced_call(served, choice):
    assert [item.name for item in respond(served, "No.", tools=[WEATHER], tool_choice=choice).output] == ["weather"]


def test_structured_output_whole_and_streamed(served):
    served.engine.scripts = ["Yes.", '{"ok": true}']
    fields = {"model": "m", "input": "Hello", "text_format": Verdict, "tools": [WEATHER]}
    with served.client.responses.stream(**fields) as stream:
        assert stream.get_final_response().output_parsed == Verdict(ok=True)
    assert served.client.responses.parse(**fields).output_parsed == Verdict(ok=True)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"previous_response_id": "resp_1"}, "previous_response_id needs stored state"),
        ({"conversation": "conv_1"}, "conversation needs stored state"),
        ({"background": True}, "background needs stored state"),
        ({"input": [{"id": "msg_1"}]}, "item_reference needs stored state"),
        ({"tools": [{"type": "web_search"}]}, "web_search"),
        ({"tool_choice": {"type": "file_search"}}, "file_search"),
        ({"input": [{"type": "computer_call_output"}]}, "computer_call_output"),
        ({"input": [{"role": "user", "content": [{"type": "input_image", "image_url": "x"}]}]}, "images"),
        ({"truncation": "auto"}, "truncation"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_what_we_lack_is_named(served, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        respond(served, "", **fields)


def test_a_response_cannot_be_fetched_again(served):
    with pytest.raises(openai.BadRequestError, match="stored state"):
        served.client.responses.retrieve(respond(served, "Hi.").id)


def test_a_failure_in_a_stream_reaches_the_client(served, monkeypatch):
    monkeypatch.setattr(served.engine.scheduler, "forward", lambda batch: 1 / 0)
    with pytest.raises(openai.APIError, match="failed to answer"):
        list(served.client.responses.create(model="m", input="Hello", stream=True))
