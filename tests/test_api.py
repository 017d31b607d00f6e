"""The app through its HTTP routes."""

import json
import string
import time
import uuid
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from types import SimpleNamespace

import httpx2
import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError
from support import wait_until

from gpt_decoder import Engine, Sampling
from gpt_decoder.dates.tables import MAX_FILE_BYTES, MESSAGES
from gpt_decoder.ui import limits
from gpt_decoder.ui.app import load_models
from gpt_decoder.ui.errors import Refusal
from gpt_decoder.ui.gates import Gate
from gpt_decoder.ui.language import STRINGS
from gpt_decoder.ui.replies import reply_to

SHORT = {"max_new_tokens": 12, "strategy": "greedy", "api_name": "/chat"}


@pytest.fixture
def client(app):
    return Client(app.url, verbose=False)


@pytest.fixture(scope="module")
def expected_reply(chat_folder):
    engine = Engine.from_pretrained(chat_folder)

    def reply(*texts):
        messages = [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(texts)]
        return engine.generate(messages, Sampling(temperature=0, max_new_tokens=12)).text

    return reply


@contextmanager
def dropped_at_the_end(app, name, data):
    """Start a request as the page does, and hang up without a word."""
    config, session = httpx2.get(f"{app.url}config").json(), uuid.uuid4().hex
    route = next(each for each in config["dependencies"] if each["api_name"] == name)
    defaults = {each["id"]: each["props"].get("value") for each in config["components"]}
    data = [*data, *(defaults[each] for each in route["inputs"][len(data) :])]
    httpx2.post(
        f"{app.url}gradio_api/queue/join", json={"data": data, "fn_index": route["id"], "session_hash": session}
    )
    with httpx2.stream("GET", f"{app.url}gradio_api/queue/data", params={"session_hash": session}):
        yield


def test_a_clients_calls_make_one_conversation(client, expected_reply):
    first = client.predict("Hello", **SHORT)
    assert first == expected_reply("Hello")
    with pytest.raises(AppError, match="empty"):
        client.predict(" ", **SHORT)
    assert client.predict("More", **SHORT) == expected_reply("Hello", first, "More")


def test_visitors_get_their_own_replies(app, expected_reply):
    app.pause, messages = 0.01, [f"I am visitor {letter * 5}" for letter in "abcdef"]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda message: Client(app.url, verbose=False).predict(message, **SHORT), messages))
    assert replies == [expected_reply(message) for message in messages]
    assert len(set(replies)) > 1


def test_two_calls_of_one_client_get_their_own_replies(app, client, expected_reply):
    app.pause, before = 0.05, app.scheduler.steps_run
    first = client.submit("Hello", **SHORT)
    wait_until(lambda: app.scheduler.steps_run > before)
    client.predict("Something else", **SHORT)
    assert first.result() == expected_reply("Hello")


@pytest.mark.parametrize("wait", ["a turn", "memory"])
def test_messages_stopped_as_they_wait_leave_no_trace(app, client, expected_reply, wait):
    with pytest.MonkeyPatch.context() as crowd:
        if wait == "a turn":
            crowd.setattr(app.gates.chat, "running", 0)
        else:
            crowd.setattr(app.scheduler.allocator, "admit", lambda _: time.sleep(0.01))
        jobs = []
        for message in ("Never mind", "Nor this"):
            jobs.append(client.submit(message, **SHORT))
            wait_until(lambda: len(jobs[-1].outputs()) > 1)
        for job in jobs:
            job.cancel()
        wait_until(lambda: not app.gates.chat.line)
    assert client.predict("Hello", **SHORT) == expected_reply("Hello")


def test_compare_and_translate_date(client):
    columns = client.predict("Il était", model="french-tiny", max_new_tokens=6, api_name="/compare")
    assert list(columns) == ["greedy", "beam", "temperature", "top_k", "top_p"]
    assert all(column["text"] and column["perplexity"] >= 1 for column in columns.values())
    assert client.predict("04/05/2021", api_name="/translate_date")["status"] == "ambiguous"
    assert client.predict("04/05/2021", "MDY", api_name="/translate_date")["iso"] == "2021-04-05"


@pytest.mark.parametrize("route", ["chat", "compare"])
@pytest.mark.parametrize("how", ["cancel", "hang up"])
def test_generation_stops_with_its_visitor(app, client, route, how):
    app.pause, before = 0.1, app.scheduler.steps_run
    with ExitStack() as connection:
        if how == "cancel":
            job = client.submit("Hello", api_name=f"/{route}")
            connection.callback(job.cancel)
            wait_until(job.outputs)
        else:
            connection.enter_context(dropped_at_the_end(app, route, ["Hello"]))
        wait_until(lambda: app.scheduler.steps_run > before + 2)
    wait_until(lambda: not app.scheduler.active and not getattr(app.gates, route).line)
    assert app.scheduler.steps_run - before < 40  # left alone, it would run 64 steps or more


@pytest.mark.parametrize(
    ("route", "text", "settings", "cause"),
    [
        ("/chat", "x" * 8001, {}, "limit is 8,000"),
        ("/chat", ["Hi"], {}, "text"),
        ("/chat", "x" * 7000, {}, "too long for the context"),
        ("/chat", "Hi", {"system_prompt": "x" * 8001}, "limit is 8,000"),
        ("/chat", "Hi", {"max_new_tokens": 513}, "512"),
        ("/chat", "Hi", {"num_beams": 2.5}, "Beams must be a whole number"),
        ("/chat", "Hi", {"temperature": -1}, "Temperature must be"),
        ("/chat", "Hi", {"seed": "lucky"}, "seed"),
        ("/chat", "Hi", {"model": "/etc"}, "does not offer"),
        ("/chat", "Hi", {"model": None}, "does not offer"),
        ("/compare", "x" * 2001, {}, "limit is 2,000"),
        ("/compare", "x" * 300, {}, "limit is 256"),
        ("/compare", "Hi", {"num_beams": 9}, "8"),
        ("/compare", "Hi", {"max_new_tokens": 129}, "128"),
        ("/translate_date", "x" * 201, {}, "limit is 200"),
        ("/translate_date", "Hi", {"order": "DYM"}, "order"),
        ("/translate_date", "Hi", {"max_year": 39}, "max_year"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_limits_hold_through_the_api(app, client, route, text, settings, cause):
    before = app.scheduler.steps_run
    with pytest.raises(AppError, match=cause):
        client.predict(text, **settings, api_name=route)
    assert app.scheduler.steps_run == before
    assert set(app.models.engines) <= set(app.models.names)


def test_oversized_requests_and_a_full_disk_are_refused(app, monkeypatch):
    upload = f"{app.url}gradio_api/upload"
    assert httpx2.post(f"{app.url}gradio_api/queue/join", json={"data": ["x" * 2_000_000]}).status_code == 413
    assert httpx2.post(upload, files={"files": ("a.csv", bytes(MAX_FILE_BYTES + 1))}, timeout=60).status_code == 413
    assert httpx2.post(upload, files={"files": ("a.csv", b"date\n")}).status_code == 200
    monkeypatch.setattr(limits, "STORED_FILES_BYTES", 100)
    assert httpx2.post(upload, files={"files": ("a.csv", bytes(200))}).status_code == 507


def test_a_visitor_cannot_have_their_page_written_to_disk(app, client):
    client.predict("Hello", **SHORT)
    assert httpx2.get(f"{app.url}gradio_api/deep_link", params={"session_hash": client.session_hash}).status_code == 404


def test_past_the_budget_the_conversation_least_recently_used_goes(app, expected_reply, monkeypatch):
    monkeypatch.setattr(app.sessions, "session_data", OrderedDict())
    assert app.sessions.capacity == limits.SESSIONS
    old, recent = Client(app.url, verbose=False), Client(app.url, verbose=False)
    replies = [each.predict("Hello", **SHORT) for each in (old, recent)]
    for visitor in range(limits.SESSIONS - 1):
        app.sessions[str(visitor)]
    assert recent.predict("More", **SHORT) == expected_reply("Hello", replies[1], "More")
    assert old.predict("More", **SHORT) == expected_reply("More")


def test_a_visitor_cannot_read_the_servers_files(app, tmp_path):
    secret, session = tmp_path / "secret.csv", uuid.uuid4().hex
    secret.write_text("classified_header\n1\n")
    assert httpx2.get(f"{app.url}gradio_api/file={secret}").status_code == 403
    config = httpx2.get(f"{app.url}config").json()
    route = next(each for each in config["dependencies"] if each["api_name"] == "on_file")
    data = [{"path": str(secret), "meta": {"_type": "gradio.FileData"}}, "en"]
    httpx2.post(
        f"{app.url}gradio_api/queue/join", json={"data": data, "fn_index": route["id"], "session_hash": session}
    )
    answer = httpx2.get(f"{app.url}gradio_api/queue/data", params={"session_hash": session}).text
    assert '"success":false' in answer and "classified_header" not in answer


def test_a_full_queue_refuses_its_own_kind_of_work_only(app, client):
    with ExitStack() as crowd:
        for _ in range(app.gates.compare.capacity):
            crowd.enter_context(app.gates.compare.ticket())
        with pytest.raises(AppError, match="queue is full"):
            client.predict("Hi", api_name="/compare")
        assert client.predict("Hi", **SHORT)


def test_a_gate_gives_each_their_place():
    gate, first = Gate(running=1, waiting=2), ExitStack()
    assert list(first.enter_context(gate.ticket())) == []
    with gate.ticket() as second, gate.ticket() as third:
        assert (next(second), next(third)) == (1, 2)
        with pytest.raises(Refusal), gate.ticket():
            pass
        first.close()
        assert (list(second), next(third)) == ([], 1)


def test_a_chat_that_waits_for_memory_is_told_its_place(engine, monkeypatch):
    sampling, messages = Sampling(min_new_tokens=200, max_new_tokens=200), [{"role": "user", "content": "Hi"}]
    engine = engine.with_cache("float", 224 * engine.storage.token_bytes)
    monkeypatch.setattr("gpt_decoder.study.live.time", SimpleNamespace(monotonic=count(step=0.02).__next__))
    first, second = (
        engine.new_run("a" * 200, Sampling(min_new_tokens=24, max_new_tokens=24)),
        reply_to(engine, messages, sampling, 256),
    )
    first.start()
    assert next(second).place == 1
    first.cancel()
    assert list(second)[-1].tokens == 200


def test_logs_hold_no_visitors_text(app, client, monkeypatch, caplog, capfd):
    def failing(feeds):
        raise RuntimeError(f"could not read {message}")

    message = "my private diary"
    monkeypatch.setattr(app.scheduler, "forward", failing)
    for settings in ({}, {"model": message}, {"strategy": message}, {"temperature": message}):
        with pytest.raises(AppError):
            client.predict(message, api_name="/chat", **settings)
    assert "RuntimeError" in caplog.text
    assert message not in caplog.text + "".join(capfd.readouterr())


def test_with_no_network_the_shipped_model_stands_in(monkeypatch, capsys):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("gpt_decoder.ui.app.app_model", lambda _: "nobody/nothing")
    monkeypatch.delenv("GPT_DECODER_MODEL", raising=False)
    models, offline = load_models(None, None)
    assert (models.names, offline) == (["french-tiny"], True)
    assert "connect once" in capsys.readouterr().err
    monkeypatch.setenv("GPT_DECODER_MODEL", "nobody/mistyped")
    with pytest.raises(OSError, match="nobody/mistyped"):
        load_models(None, None)


def test_every_string_is_in_both_languages():
    for section in STRINGS.values():
        for entry in section.values():
            english, french = (
                {field for _, field, *_ in string.Formatter().parse(entry[code]) if field} for code in ("en", "fr")
            )
            assert english == french, json.dumps(entry)
    assert set(STRINGS["table"]) == set(MESSAGES)
