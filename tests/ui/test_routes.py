"""The app through its HTTP routes."""

import html
import json
import re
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
from support import ROOT, byte_tokenizer, tiny_model, wait_until

from gpt_decoder import Engine, Sampling
from gpt_decoder.chat.replies import ContextFull, reply_to
from gpt_decoder.dates.tables.limits import MAX_FILE_BYTES, MESSAGES
from gpt_decoder.display.language import STRINGS
from gpt_decoder.ui import limits
from gpt_decoder.ui.app import load_models
from gpt_decoder.ui.compare.layout import DEFAULTS
from gpt_decoder.ui.errors import Refusal
from gpt_decoder.ui.gates import Gate
from gpt_decoder.ui.markdown.rendering import render
from gpt_decoder.ui.models import Models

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


def job(app, name, request):
    """The updates of one of the page's own jobs."""
    route = f"{app.url}gradio_api/call/{name}"
    event = httpx2.post(route, json={"data": [request]}).json()["event_id"]
    events = re.findall("event: generating\ndata: (.*)", httpx2.get(f"{route}/{event}", timeout=60).text)
    return [json.loads(data)[0] for data in events]


def test_the_public_routes_keep_their_arguments(app):
    routes = httpx2.get(f"{app.url}gradio_api/info").json()["named_endpoints"]
    found = {
        name: ", ".join(f"{each['parameter_name']}={each['parameter_default']}" for each in route["parameters"])
        for name, route in routes.items()
    }
    model = app.models.names[0]
    assert found == {
        "/chat": "message=None, system_prompt=, strategy=sampling, temperature=None, top_k=0, top_p=None, min_p=0, "
        f"repetition_penalty=1, num_beams=4, max_new_tokens=256, seed=, model={model}",
        "/compare": f"prompt=None, model={model}, max_new_tokens=64, seed=0, num_beams=4, temperature=0.7, top_k=40, "
        "top_p=0.9, repetition_penalty=1, no_repeat_ngram_size=0, choices=None, regex=None, json_schema=None",
        "/translate_date": "text=None, order=, max_year=2039, partial=False",
    }


ASKED, ANSWERED = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes"}


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("on_reply", {"messages": "Hi"}, "damaged"),
        ("on_reply", {"messages": [ANSWERED]}, "damaged"),
        ("on_reply", {"messages": [{"role": "system", "content": "Hi"}]}, "damaged"),
        ("on_reply", {"messages": [ASKED, ANSWERED] * 50 + [ASKED]}, "damaged"),
        ("on_reply", {"messages": [ASKED | {"content": "x" * 8001}, ANSWERED, ASKED]}, "limit is 8,000"),
        ("on_reply", {"messages": [ASKED, ANSWERED | {"content": "x" * 40_001}, ASKED]}, "limit is 40,000"),
        ("on_reply", {"messages": [ASKED | {"content": 1}]}, "not valid text"),
        ("on_reply", {"max_new_tokens": 513}, "512"),
        ("on_reply", {"temperature": None}, "Temperature must be"),
        ("on_reply", {"model": ["french-tiny"]}, "does not offer"),
        ("on_render", {"texts": ["x"] * 101}, "damaged"),
        ("on_model", {"model": "/etc"}, "does not offer"),
        ("on_calculate", {"preset": "this_model", "model": "/etc"}, "does not offer"),
        ("on_study", {"study": "mask", "model": "/etc"}, "does not offer"),
        ("on_branch", {"forced": [10**6], "position": 0}, "wrong kind"),
        ("on_branch", {"forced": [1] * 65, "position": 0}, "wrong kind"),
        ("on_compare", {"constraint": "json_schema", "constraint_text": "{"}, "not valid JSON"),
        ("on_compare", {"constraint": "choices", "constraint_text": "\n"}, "empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_a_browser_sends_is_checked(app, name, given, cause):
    usual = {"model": app.models.names[0], "language": "en", "strategy": "greedy", "messages": [ASKED], "prompt": "Hi"}
    before = app.scheduler.steps_run
    refusal = job(app, name, usual | (DEFAULTS if name in ("on_compare", "on_branch") else {}) | given)[-1]["error"]
    assert cause in refusal["en"] and refusal["fr"] != refusal["en"]
    assert app.scheduler.steps_run == before


@pytest.mark.parametrize("model", [0, 1], ids=["chat model", "base model"])
def test_a_continued_reply_is_the_one_that_would_have_come(app, model):
    request = {"model": app.models.names[model], "language": "en", "strategy": "greedy"}

    def reply(tokens, *messages):
        return job(app, "on_reply", request | {"messages": messages, "max_new_tokens": tokens})[-1]["reply"]

    engine, question = app.models.load(request["model"]), {"role": "user", "content": "Il était"}
    prompt = "Il était une fois" if model else [question, {"role": "assistant", "content": " une fois"}]
    expected = " une fois" + engine.generate(prompt, Sampling(temperature=0, max_new_tokens=8)).text
    continued = reply(8, question, {"role": "assistant", "content": " une fois"})
    assert (continued["text"], continued["plain"]) == (expected, bool(model))


def test_a_long_reply_is_continued_until_the_context_is_full(engine):
    messages = [ASKED, ANSWERED | {"content": "a" * 200}]
    *_, reply = reply_to(engine, messages, Sampling(temperature=0, max_new_tokens=100), 240)
    assert reply.tokens == 240 - len(engine.encode(messages))
    with pytest.raises(ContextFull):
        next(reply_to(engine, messages, Sampling(), 210))


def test_a_base_model_goes_on_from_the_end_of_a_long_text():
    engine, begun = Engine(tiny_model(eos_token_id=None), byte_tokenizer()), "abc" * 100
    sampling = Sampling(temperature=0, max_new_tokens=10)
    *_, reply = reply_to(engine, [ASKED, ANSWERED | {"content": begun}], sampling, 100)
    assert reply.text == begun + engine.generate(begun[-90:], sampling).text


@pytest.mark.parametrize("language", ["python", "json", "bash", "html", "nonsense", ""])
def test_highlighting_keeps_every_character(language):
    code = '\n\tdef f(a):  \n        return "<b>&amp;é" # \x0c\n\n'
    shown = re.search("<code>(.*)</code>", render(f"```{language}\n{code}\n```"), re.DOTALL)[1]
    assert html.unescape(re.sub("<[^>]*>", "", shown)) == code


def test_a_constraint_holds_for_all_five_strategies(client):
    for constraint in ({"choices": ["oui", "non"]}, {"regex": "oui|non"}, {"json_schema": {"enum": ["oui", "non"]}}):
        columns = client.predict("Il dit", model="french-tiny", **constraint, api_name="/compare")
        assert {column["text"].strip('" ') for column in columns.values()} <= {"oui", "non"}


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
        ("/compare", "Hi", {"regex": "a" * 2001}, "limit is 2,000"),
        ("/compare", "Hi", {"regex": "(a"}, "constraint cannot be used"),
        ("/compare", "Hi", {"regex": "a", "choices": ["b"]}, "constraint cannot be used"),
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
    data = [{}, {"path": str(secret), "meta": {"_type": "gradio.FileData"}}]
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
    monkeypatch.setattr("gpt_decoder.chat.live.time", SimpleNamespace(monotonic=count(step=0.02).__next__))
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


THE_SAME_IN_FRENCH = {"Top-k", "Top-p", "Min-p", "Conversation", "Rival", "Cache", "int8", "Position", "Attention"}
THE_SAME_IN_FRENCH |= {"Dates", "Impossible"}


def test_every_message_that_the_code_names_exists():
    sources = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("gpt_decoder/**/*.[pj][ys]"))
    named = set(re.findall(r'(?:say|Refusal|button|fold)\(\s*"(\w+)\.(\w+)"', sources))
    assert len(named) > 100
    assert {(section, name) for section, name in named if name not in STRINGS[section]} == set()


def test_every_string_is_in_both_languages():
    for section in STRINGS.values():
        for key, entry in section.items():
            english, french = (
                {field for _, field, *_ in string.Formatter().parse(entry[code]) if field} for code in ("en", "fr")
            )
            assert english == french, key
            assert entry["en"] != entry["fr"] or entry["en"] in THE_SAME_IN_FRENCH, key
    assert set(STRINGS["table"]) == set(MESSAGES) - {"no_such_column", "twin_columns"}  # the page has boxes to tick


@pytest.mark.parametrize(
    ("owners", "name", "weights"),
    [
        ({}, "SmolLM3-3B", "int4"),
        ({}, "other", "auto"),
        ({"weights": "int8"}, "SmolLM3-3B", "int8"),
        ({"device": "cuda"}, "SmolLM3-3B", "auto"),
    ],
)
def test_smollm3_is_offered_in_int4_on_a_cpu_unless_the_owner_chooses(owners, name, weights):
    assert Models(["french-tiny"], **{"device": "cpu"} | owners).weights_for(f"HuggingFaceTB/{name}") == weights
