"""A reply's stages, on a model that follows a script."""

import json

import openai
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from serving import call, record, scripted_engine, serving, tool

from gpt_decoder.server.chat import REMINDER

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [tool("weather", record(city={"type": "string"})), tool("clock", record(zone={"enum": ["UTC"]}))]
LYON, UTC = ("weather", {"city": "Lyon"}), ("clock", {"zone": "UTC"})
TWO_CALLS = f"{call('weather', city='Lyon')}\n{call('clock', zone='UTC')}"
VERDICT = {"type": "json_schema", "json_schema": {"name": "v", "strict": True, "schema": record(ok={"const": True})}}


@pytest.fixture(scope="module")
def served(tokenizer):
    with serving(scripted_engine(tokenizer)) as served:
        yield served


def reply(served, *scripts, **fields):
    """The content, the thinking, the calls and the finish reason, which a stream must give too."""
    served.engine.scripts, fields = scripts, {"model": "m", "messages": HELLO, "temperature": 0} | fields
    choice = ChatCompletion.model_validate(served.chat(**fields).to_dict()).choices[0]
    message, calls = choice.message, [each.function.to_dict() for each in choice.message.tool_calls or ()]
    whole = message.content or "", getattr(message, "reasoning_content", ""), calls, choice.finish_reason

    chunks = [
        ChatCompletionChunk.model_validate(each.to_dict()).choices[0] for each in served.chat(**fields, stream=True)
    ]
    texts = (
        "".join(getattr(each.delta, name, "") or "" for each in chunks) for name in ("content", "reasoning_content")
    )
    streamed_calls = [each for chunk in chunks for each in chunk.delta.tool_calls or ()]
    assert (*texts, [each.function.to_dict() for each in streamed_calls], chunks[-1].finish_reason) == whole
    assert [each.index for each in streamed_calls] == list(range(len(calls)))
    return *whole[:2], [(each["name"], json.loads(each["arguments"])) for each in calls], whole[3]


def test_several_calls_only_on_request(served):
    script = f"One moment. {TWO_CALLS} Done."
    assert reply(served, script, tools=TOOLS) == ("One moment. ", "", [LYON], "tool_calls")
    assert reply(served, script, tools=TOOLS, parallel_tool_calls=True) == (
        "One moment. ",
        "",
        [LYON, UTC],
        "tool_calls",
    )


@pytest.mark.parametrize(("max_tokens", "calls"), [(8, []), (14, []), (30, []), (60, []), (110, [LYON])])
def test_a_call_that_is_cut_short_leaks_nothing(served, max_tokens, calls):
    fields = {"tools": TOOLS, "parallel_tool_calls": True, "max_tokens": max_tokens}
    assert reply(served, f"Hm.{TWO_CALLS}", **fields) == ("Hm.", "", calls, "length")
    assert served.chat(model="m", messages=HELLO, **fields).usage.completion_tokens == max_tokens


def test_with_tools_and_a_schema_the_model_calls_or_answers(served):
    fields = {"tools": TOOLS, "response_format": VERDICT}
    assert reply(served, f"Let me see. {TWO_CALLS}", **fields) == ("", "", [LYON], "tool_calls")
    assert reply(served, "All is well.", **fields) == ('{"ok": true}', "", [], "stop")


def test_a_model_that_must_call_but_wants_to_answer_is_told_to_give_its_answer_to_a_function(served):
    fields = {"tools": TOOLS, "tool_choice": "required", "messages": [*HELLO, {"role": "tool", "content": "Noon"}]}
    assert reply(served, "It is noon.", call("clock", zone="UTC"), **fields) == ("", "", [UTC], "tool_calls")
    assert "It is noon." in served.engine.prompts[-1].partition(REMINDER)[0].partition("Noon")[2]
    assert REMINDER in served.engine.prompts[-1]
    assert reply(served, TWO_CALLS, **fields)[2] == [LYON]
    assert REMINDER not in served.engine.prompts[-1]


def test_arguments_may_be_a_string_or_in_another_order(served):
    pair = tool("add", record(a={"type": "integer"}, b={"type": "integer"}))
    for arguments in ({"b": 2, "a": 1}, '{"a":1,"b":2}'):
        script = f"<tool_call>\n{json.dumps({'name': 'add', 'arguments': arguments})}\n</tool_call>"
        assert reply(served, script, tools=[pair])[2] == [("add", {"a": 1, "b": 2})]


def test_a_call_is_made_to_fit_its_function(served):
    assert reply(served, call("clock", zone="Mars"), tools=TOOLS)[2] == [UTC]
    assert reply(served, call("clack"), tools=TOOLS)[2] == [UTC]


def test_allowed_tools(served):
    def allowing(mode, name):
        allowed = {"mode": mode, "tools": [{"type": "function", "function": {"name": name}}]}
        return {"tools": TOOLS, "tool_choice": {"type": "allowed_tools", "allowed_tools": allowed}}

    assert reply(served, TWO_CALLS, **allowing("auto", "clock"))[2] == [UTC]
    assert reply(served, "Hi.", **allowing("auto", "clock")) == ("Hi.", "", [], "stop")
    assert reply(served, "Hi.", **allowing("required", "clock")) == ("", "", [UTC], "tool_calls")
    with pytest.raises(openai.BadRequestError, match="'moon', which is not among"):
        reply(served, **allowing("auto", "moon"))


def test_a_template_with_no_tools_has_them_described(tokenizer):
    earlier = {"id": "1", "type": "function", "function": {"name": "clock", "arguments": '{"zone": "UTC"}'}}
    messages = [{"role": "system", "content": "Be kind."}, *HELLO, {"role": "assistant", "tool_calls": [earlier]}]
    with serving(scripted_engine(tokenizer, knows_tools=False)) as served:
        assert reply(served, "Hi.", tools=TOOLS) == ("Hi.", "", [], "stop")
        messages.append({"role": "tool", "content": "Noon"})
        assert reply(served, call("clock", zone="Mars"), tools=TOOLS, messages=messages)[2] == [UTC]
    system, _, rest = served.engine.prompts[-1].partition("<|im_end|>")
    assert "Be kind." in system and json.dumps(TOOLS[0]["function"]) in system
    assert call("clock", zone="UTC") in rest and "Noon" in rest


def test_thinking_is_apart_only_with_reasoning_effort(served):
    script = "<think>\nIs it <tool_call>? No. \n</think>\n\nYes."
    assert reply(served, script) == (script, "", [], "stop")
    assert reply(served, script, reasoning_effort="low", tools=TOOLS, stop="?") == (
        "Yes.",
        "Is it <tool_call>? No.",
        [],
        "stop",
    )
    assert reply(served, script, reasoning_effort="low", max_tokens=13) == ("", "Is it", [], "length")
    assert reply(served, script, reasoning_effort="high", response_format=VERDICT)[:2] == (
        '{"ok": true}',
        "Is it <tool_call>? No.",
    )
    assert reply(served, "<b>Yes.", reasoning_effort="low") == ("<b>Yes.", "", [], "stop")
    assert reply(served, "Yes.", reasoning_effort="none") == ("Yes.", "", [], "stop")
    assert served.engine.prompts[-1].endswith("<think></think>")


def test_a_schema_beside_json_object_is_enforced(served):
    wanted = {"type": "json_object", "schema": record(ok={"const": True})}
    assert reply(served, '{"no": 1}', response_format=wanted)[0] == '{"ok": true}'


def test_a_schema_that_cannot_be_enforced_falls_back_unless_it_is_strict(served):
    schema = record(ok={"const": True}, tags={"type": "array", "uniqueItems": True})
    script = '{"ok": true, "tags": [1, 1]}'

    def wanted(strict):
        return {"type": "json_schema", "json_schema": {"name": "v", "schema": schema, "strict": strict}}

    assert reply(served, '{"no": 1}', script, response_format=wanted(False))[0] == script
    assert reply(served, call("tag", ok=True, tags=[1, 1]), tools=[tool("tag", schema)])[2] == [
        ("tag", json.loads(script))
    ]
    for fields in ({"response_format": wanted(True)}, {"tools": [tool("tag", schema, strict=True)]}):
        with pytest.raises(openai.BadRequestError, match="#/properties/tags: .*uniqueItems"):
            reply(served, **fields)
