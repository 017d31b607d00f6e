"""The server, through the real clients."""

import asyncio
import signal
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import httpx2
import openai
import pytest
from openai.types import Completion
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from prometheus_client.parser import text_string_to_metric_families
from serving import posted, serving
from support import tiny_model, wait_until

from gpt_decoder import Engine, Sampling
from gpt_decoder.server import bodies
from gpt_decoder.server.app import check_address

HELLO = [{"role": "user", "content": "Hello"}]
CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}


@pytest.fixture(scope="module")
def tiny(tokenizer):
    with serving(Engine(tiny_model(), tokenizer, weights="int8")) as served:
        yield served


@contextmanager
def held_up(engine):
    """No step ends inside this block."""
    forward, released = engine.scheduler.forward, threading.Event()
    engine.scheduler.forward = lambda batch: released.wait() and forward(batch)
    try:
        yield
    finally:
        engine.scheduler.forward = forward
        released.set()


def test_a_chat_plain_streamed_and_async(tiny):
    settings = {
        "model": "m",
        "messages": HELLO,
        "seed": 3,
        "n": 2,
        "max_tokens": 9,
        "logprobs": True,
        "top_logprobs": 20,
    }
    expected = tiny.engine.sample(HELLO, 2, Sampling(seed=3, max_new_tokens=9))
    whole = ChatCompletion.model_validate(tiny.chat(**settings).to_dict())
    assert [choice.message.content for choice in whole.choices] == [done.text for done in expected]
    assert [entry.logprob for entry in whole.choices[1].logprobs.content] == expected[1].logprobs
    assert len(whole.choices[0].logprobs.content[0].top_logprobs) == 20
    assert (
        whole.usage.prompt_tokens,
        whole.usage.completion_tokens,
        whole.usage.prompt_tokens_details.cached_tokens,
    ) == (24, 18, 16)

    async def streamed():
        async with openai.AsyncOpenAI(base_url=f"{tiny.url}/v1", api_key="key") as client:
            chunks = await client.chat.completions.create(
                **settings, stream=True, stream_options={"include_usage": True}
            )
            return [ChatCompletionChunk.model_validate(chunk.to_dict()) async for chunk in chunks]

    *chunks, last = asyncio.run(streamed())
    parts = [chunk.choices[0] for chunk in chunks if chunk.choices[0].index == 1]
    assert "".join(part.delta.content for part in parts) == expected[1].text
    assert (parts[0].delta.role, parts[-1].finish_reason, last.usage) == ("assistant", "length", whole.usage)


def test_with_no_max_tokens_a_reply_may_fill_the_context_or_else_the_cache(tiny):
    settings = {"model": "m", "messages": HELLO, "logit_bias": {"0": -100}}
    assert tiny.chat(**settings).usage.total_tokens == 256
    with serving(tiny.engine.with_cache("float", 64 * tiny.engine.storage.token_bytes)) as small:
        assert small.chat(**settings).usage.total_tokens == 65
        assert small.chat(**settings, max_tokens=8000).usage.total_tokens == 65
        with pytest.raises(openai.BadRequestError, match="--cache-budget") as refusal:
            small.chat(model="m", messages=[{"role": "user", "content": "a" * 100}], max_tokens=1)
        assert refusal.value.code == "context_length_exceeded"


def test_completions_echo_and_score_token_ids(tiny):
    prompts = [[5, 6, 7, 8], [9, 10]]
    answer = tiny.client.completions.create(
        model="m", prompt=prompts, max_tokens=1, temperature=0, echo=True, logprobs=1
    )
    for choice, prompt in zip(answer.choices, prompts, strict=True):
        done = tiny.engine.generate(prompt, Sampling(0, max_new_tokens=1))
        assert choice.text == tiny.engine.tokenizer.decode(prompt) + done.text
        assert choice.logprobs.token_logprobs == [
            None,
            *tiny.engine.score(prompt[:1], [prompt[1:]])[0].logprobs,
            *done.logprobs,
        ]
        assert choice.logprobs.text_offset == list(range(len(prompt) + 1))
    assert tiny.client.completions.create(model="m", prompt="Hi", max_tokens=0, echo=True).choices[0].text == "Hi"
    plain = Completion.model_validate(tiny.client.completions.create(model="m", prompt="Hi", seed=1).to_dict())
    chunks = tiny.client.completions.create(model="m", prompt="Hi", seed=1, stream=True)
    assert "".join(chunk.choices[0].text for chunk in chunks) == plain.choices[0].text
    assert plain.usage.completion_tokens == 16


def test_bias_penalties_stop_and_our_own_settings(tiny):
    def text(**settings):
        a, b = tiny.engine.tokenizer.encode("ab")
        return (
            tiny.client.completions.create(model="m", prompt="a", temperature=0, logit_bias={a: 100, b: 85}, **settings)
            .choices[0]
            .text
        )

    assert text() == "a" * 16
    assert "b" in text(frequency_penalty=2)
    assert text(stop="aaa") == ""
    assert text(extra_body={"choices": ["bc", "d"], "num_beams": 2}) == "bc"
    expected = tiny.engine.generate(HELLO, Sampling(seed=1, top_k=3, min_p=0.2, max_new_tokens=9)).text
    answer = tiny.chat(
        model="m", messages=HELLO, seed=1, max_completion_tokens=9, extra_body={"top_k": 3, "min_p": 0.2}
    )
    assert answer.choices[0].message.content == expected


def test_a_last_assistant_message_is_continued_only_on_request(tiny):
    messages = [*HELLO, {"role": "assistant", "content": "Well,"}]
    for asked in ({}, {"continue_final_message": True}):
        expected = tiny.engine.tokenizer.apply_chat_template(messages, **asked or {"add_generation_prompt": True})
        assert tiny.chat(model="m", messages=messages, max_tokens=1, extra_body=asked).usage.prompt_tokens == len(
            expected.input_ids
        )


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"model": "gpt-4"}, 404, "model_not_found"),
        ({"messages": [{"role": "user", "content": "a" * 300}]}, 400, "context_length_exceeded"),
        ({"messages": []}, 400, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, 400, "text"),
        ({"web_search_options": {}}, 400, "web_search_options is not implemented"),
        ({"stream_options": {"include_usage": "maybe"}}, 400, "include_usage"),
        ({"metadata": [[]] * 200_000}, 400, "brackets"),
        ({"n": 17}, 400, "n: "),
        ({"temperature": "hot"}, 400, "temperature"),
        ({"top_p": 2}, 400, "top_p"),
        ({"logit_bias": {"999": 1}}, 400, "logit_bias"),
        ({"tool_choice": "required"}, 400, "needs tools"),
        ({"chat_template_kwargs": {"chat_template": "{{ 1 }}"}}, 400, "cannot replace"),
        (
            {"response_format": {"type": "json_schema", "json_schema": {"schema": {"items": {"type": "x"}}}}},
            400,
            "#/items",
        ),
        ({"regex": "a" * 100_001}, 400, "limit"),
        ({"user": "a" * 4_000_000}, 413, "limit"),
    ],
    ids=lambda value: str(value)[:25],
)
@pytest.mark.parametrize("stream", [False, True])
def test_a_bad_request_is_refused_before_any_token(tiny, changes, status, cause, stream):
    before = tiny.engine.scheduler.steps_run
    with pytest.raises(openai.APIStatusError) as refusal:
        tiny.chat(model="m", messages=HELLO, stream=stream, extra_body=changes)
    assert cause in str(refusal.value.body)
    assert (refusal.value.status_code, refusal.value.type) == (status, "invalid_request_error")
    assert tiny.engine.scheduler.steps_run == before


@pytest.mark.parametrize("stream", [False, True])
def test_a_full_queue_refuses_and_a_client_that_leaves_frees_it(tiny, monkeypatch, stream):
    monkeypatch.setattr(bodies, "MAX_QUEUED_CHOICES", 2)
    with held_up(tiny.engine):
        with posted(tiny.url, "/v1/chat/completions", {"model": "m", "messages": HELLO, "n": 2, "stream": stream}):
            wait_until(lambda: tiny.engine.scheduler.active == 2)
            with pytest.raises(openai.RateLimitError):
                tiny.chat(model="m", messages=HELLO)
        wait_until(lambda: not tiny.engine.scheduler.active)
    assert tiny.chat(model="m", messages=HELLO, n=2, max_tokens=1).choices


def test_the_key_the_origin_and_the_other_routes(tiny):
    assert httpx2.get(f"{tiny.url}/v1/models", headers={"Origin": "http://other.test"}).status_code == 403
    with serving(tiny.engine, api_key="key", origins=["http://mine.test"]) as locked:
        assert [model.id for model in locked.client.models.list()] == ["m"]
        with pytest.raises(openai.AuthenticationError):
            locked.client.with_options(api_key="wrong").models.list()
        health = httpx2.get(f"{locked.url}/health", headers={"Origin": "http://mine.test"})
        assert (health.status_code, health.headers["access-control-allow-origin"]) == (200, "http://mine.test")
        locked.client.completions.create(model="m", prompt="Hi", max_tokens=3, seed=1)

        def tokens():
            text = httpx2.get(f"{locked.url}/metrics", headers={"Authorization": "Bearer key"}).text
            samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
            return {each.labels["kind"]: each.value for each in samples if each.name == "gpt_decoder_tokens_total"}

        wait_until(lambda: tokens() == {"prompt": 2, "cached": 0, "completion": 3})


def test_a_route_that_we_lack_is_named_in_openais_shape(tiny):
    with pytest.raises(openai.NotFoundError, match="does not implement POST /v1/embeddings") as refusal:
        tiny.client.embeddings.create(model="m", input="Hi")
    assert refusal.value.type == "invalid_request_error"


def test_a_cache_budget_without_its_unit_is_refused(command, chat_folder):
    assert "4GB" in command("serve", "--model", chat_folder, "--port", 0, "--cache-budget", 4, fails=True)


def test_an_open_address_with_no_key_is_warned_of(monkeypatch):
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: socket.socket())
    with pytest.warns(UserWarning, match="--api-key"):
        check_address("0.0.0.0", 8000, None)


def test_a_failure_logs_no_prompt(tiny, monkeypatch, caplog):
    def failing(batch):
        raise RuntimeError(secret)

    secret = "my private diary"
    monkeypatch.setattr(tiny.engine.scheduler, "forward", failing)
    with pytest.raises(openai.InternalServerError):
        tiny.client.completions.create(model="m", prompt=secret)
    assert "RuntimeError" in caplog.text and secret not in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="SIGTERM ends a process at once there")
@pytest.mark.slow
def test_the_command_lets_a_reply_finish_after_sigterm(chat_folder):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ready():
        assert process.poll() is None
        with suppress(httpx2.TransportError):
            return httpx2.get(f"http://127.0.0.1:{port}/health").is_success

    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "gpt_decoder",
            "serve",
            "--model",
            chat_folder,
            "--cache-budget",
            "0.5GB",
            "--port",
            str(port),
        ]
    ) as process:
        try:
            wait_until(ready, seconds=240)
            client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="none")
            stream = client.chat.completions.create(model="tiny-chat", messages=HELLO, max_tokens=1500, stream=True)
            next(stream)
            process.send_signal(signal.SIGTERM)
            assert [chunk.choices[0].finish_reason for chunk in stream] == [None] * 1499 + ["length"]
            process.wait(60)
        finally:
            process.kill()


def test_an_echo_is_the_prompt_as_given_and_offsets_point_at_tokens(tiny):
    create = tiny.client.completions.create
    choice = create(model="m", prompt="é<|im_end|>b", echo=True, logprobs=1, max_tokens=0).choices[0]
    assert (choice.text, choice.logprobs.text_offset[-2:]) == ("é<|im_end|>b", [1, 11])
    held_back = create(model="m", prompt="a", logprobs=1, stop=["xyz!"], extra_body={"choices": ["xyz"]}).choices[0]
    assert held_back.logprobs.text_offset[:3] == [0, 1, 2]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"response_format": {"type": "json_schema", "json_schema": CITY}}, "json_schema.schema"),
        ({"messages": [*HELLO, {"role": "assistant", "tool_calls": 5}]}, "tool_calls must be a list"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "images"),
        ({"max_tokens": 2, "extra_body": {"min_tokens": 3}}, "min_tokens .3. is above max_tokens"),
    ],
    ids=["a misplaced schema", "calls", "an image", "lengths"],
)
def test_common_mistakes_are_named(tiny, fields, cause):
    with pytest.raises(openai.BadRequestError, match=cause):
        tiny.chat(**{"model": "m", "messages": HELLO} | fields)
