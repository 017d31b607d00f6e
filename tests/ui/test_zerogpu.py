"""The published Space, started under the real `spaces` package. CUDA is stubbed, and every service is on loopback."""

import json
import re
import sys
from pathlib import Path
from time import sleep

import httpx2
import pytest
from fake_zerogpu import FakeZeroGPU
from gradio_client import Client, handle_file
from support import ROOT, served

from gpt_decoder import Engine, Sampling
from gpt_decoder.ui.compare.handlers import DEFAULTS

MODEL, PROMPT = "me/chat", "Le chat dort."
ASKED = [{"role": "user", "content": PROMPT}]
CHAT = {"model": MODEL, "messages": ASKED, "language": "fr", "strategy": "greedy", "max_new_tokens": 12}
COMPARE = DEFAULTS | {"model": MODEL, "prompt": PROMPT, "max_new_tokens": 4}
CALCULATE = {"model": MODEL, "preset": "this_model", "sequences": 1, "precision": "int8"}
DATES = {"max_year": 2039}
TABLE = ("dates.csv", "date\n3 mars 2021\n")
ATTACHED, NOTES = {"key": "a-key-of-the-notes", "name": "notes.md"}, ("notes.md", "Le chat dort sur le tapis rouge.")
ON_NOTES = {"documents": [ATTACHED["key"]], "messages": [{"role": "user", "content": "Où dort le chat ?"}]}

# The cases run in order. Each has a panel (or None), a route, a request, a file to upload, and words of the result.
CASES = [
    (None, "on_reply", CHAT, None, '"ending": "length"'),
    (None, "on_attach", ATTACHED, NOTES, '"unread": 0'),
    (None, "on_reply", CHAT | ON_NOTES, None, '"ending": "length"'),  # Its logits processor must reach the GPU.
    (None, "on_detach", ATTACHED, None, "{}"),
    (None, "on_render", {"texts": ["**gras**"]}, None, "<strong>gras"),
    ("about", "on_model", CHAT, None, '"chats": true'),
    ("columns", "on_compare", COMPARE, None, "Top-p"),
    ("branch", "on_branch", COMPARE | {"strategy": "greedy", "forced": [66], "position": 0}, None, "Greedy"),
    ("mask", "on_study", COMPARE | {"study": "mask", "layer": 1, "head": 1}, None, "passed"),
    ("cache", "on_study", COMPARE | {"study": "cache"}, None, "<table"),
    ("drafts", "on_study", COMPARE | {"study": "drafts"}, None, "came from a draft"),
    ("forget", "on_forget", {}, None, "<table"),
    (
        "calculator",
        "on_calculate",
        CALCULATE,
        None,
        "<table",
    ),
    ("tokens", "on_look", COMPARE | {"look": "tokens"}, None, "13"),
    ("surprise", "on_look", COMPARE | {"look": "surprise"}, None, "Perplexity: "),
    ("layers", "on_look", COMPARE | {"look": "layers"}, None, "<table"),
    ("verdict", "on_date", DATES | {"text": "le 3 mars 2021"}, None, "2021-03-03"),
    ("header", "on_file", DATES, TABLE, "3 mars 2021"),
    ("preview", "on_convert", DATES | {"columns": [0]}, TABLE, "2021-03-03"),
    ("found", "on_find", DATES, ("lettre.txt", "Paris, le 3 mars 2021."), "2021-03-03"),
    (None, "on_check_corrections", {"corrections": [["Noël 21", "2021-12-25"]]}, None, '"unusable": 0'),
    (None, "on_load_corrections", {}, ("fixes.csv", "text,iso\nNoël 21,2021-12-25\n"), "2021-12-25"),
]
PUBLIC_ROUTES = {"chat", "compare", "translate_date"}


def test_every_panel_and_route_has_a_case(app):
    config = httpx2.get(f"{app.url}config").json()
    page = "".join(str(component["props"].get("value")) for component in config["components"])
    assert set(re.findall(r'class="panel" id="([^"]+)"', page)) == {panel for panel, *_ in CASES if panel}
    routes = {route["api_name"] for route in config["dependencies"] if route["backend_fn"]}
    assert routes == {route for _, route, *_ in CASES} | PUBLIC_ROUTES


@pytest.fixture
def service():
    with FakeZeroGPU() as service:
        yield service
        service.shutdown()


@pytest.fixture
def space(command, hub, service, chat_folder, tmp_path, monkeypatch):
    """The chat model comes from the Hub's cache, where `spaces` deletes the files of memory-mapped weights."""
    command("publish", "model", chat_folder, MODEL)
    command("publish", "space", "me/app", "--model", MODEL, "--hardware", "zerogpu")
    copy = hub.check_out("me/app", tmp_path / "copy")
    monkeypatch.setattr("time.sleep", sleep)  # `hub` disabled it, and Gradio's client would then poll without a pause.
    environment = {
        "SPACES_ZERO_GPU": "true",
        "SPACES_ZERO_DEVICE_API_URL": service.url,
        "ZEROGPU_OFFLOAD_DIR": str(tmp_path / "offloaded"),
        "ZEROGPU_MMAP_AUTOPRUNE_PATTERN": str(tmp_path / "home/hub/models--*/blobs/*"),
    }
    with served(ROOT / "tests/helpers/cuda_stub.py", "app.py", cwd=copy, **environment) as url:
        yield Client(url, verbose=False, download_files=tmp_path / "downloads")


def last_update(space, route, request, upload=None):
    arguments = [request]
    if upload:
        Path(upload[0]).write_text(upload[1], encoding="utf-8")
        arguments.append(handle_file(upload[0]))
    return json.dumps(space.predict(*arguments, api_name=f"/{route}"), ensure_ascii=False)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="ZeroGPU runs on Linux.")
def test_the_whole_page_works_on_zerogpu(space, service, chat_folder, tmp_path, monkeypatch, subtests):
    monkeypatch.chdir(tmp_path)
    assert service.requests == [("/startup-report", {})] and any((tmp_path / "offloaded").iterdir())
    for panel, route, request, upload, words in CASES:
        with subtests.test(panel or route):
            shown = last_update(space, route, request, upload)
            assert '"error"' not in shown and "Aucun GPU" not in shown and words in shown
    assert len(space.predict(PROMPT, MODEL, 4, api_name="/compare")["top_p"]["token_ids"]) == 4
    assert space.predict("le 3 mars 2021", api_name="/translate_date")["iso"] == "2021-03-03"

    # After all that, the GPU still answers, and with the right weights.
    service.requests.clear()
    expected = Engine.from_pretrained(chat_folder, "float32").generate(ASKED, Sampling(0, max_new_tokens=12)).text
    assert space.predict(PROMPT, strategy="greedy", max_new_tokens=12, api_name="/chat") == expected
    (_, schedule), release = service.requests[0], service.requests[-1]
    assert int(schedule["durationSeconds"]) < 10 and release == ("/release", {"allowToken": "token", "fail": "false"})

    for service.answer, reason in (("over quota", "quota de GPU"), ("no GPU", "Aucun GPU")):
        reply = space.predict(CHAT, api_name="/on_reply")["reply"]
        assert reply["ending"] == "length" and reason in reply["figures"]["fr"]
