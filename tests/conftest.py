import gc
import os
import shutil
import time
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import httpx2
import numpy as np
import pytest
import torch
from browsing import open_tab, ready
from fake_hub import TOKEN, FakeHub
from huggingface_hub import constants
from hypothesis import HealthCheck, settings
from playwright.sync_api import Error, sync_playwright
from serving import serving
from support import FAMILIES, byte_tokenizer, require_download, tiny_model, tiny_reference, unavailable

from gpt_decoder import DateTranslator, Engine, GPTDecoderForCausalLM
from gpt_decoder.chat.catalog import GRANITE
from gpt_decoder.chat.replies import reply_to
from gpt_decoder.cli import main
from gpt_decoder.study.comparison import branching
from gpt_decoder.ui.app import build, serve
from gpt_decoder.ui.gates import Gates
from gpt_decoder.ui.models import Models

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def quick_collections():
    """Packing a model ends with a collection of garbage, which would walk every object of every library again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny models gain nothing from more, and stall if the machine is busy."""
    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def repeatable_sampling(monkeypatch):
    """Runs with no seed still differ from each other, but a test draws the same texts every time."""
    seeds, sequence = count(1_000_000), np.random.SeedSequence
    monkeypatch.setattr(np.random, "SeedSequence", lambda seed: sequence(next(seeds) if seed is None else seed))
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def tokenizer():
    return byte_tokenizer(chat=True)


@pytest.fixture
def model():
    return tiny_model()


@pytest.fixture
def engine(model, tokenizer):
    return Engine(model, tokenizer)


@pytest.fixture(params=["float32", "int8"])
def either_engine(request, model, tokenizer):
    return Engine(model, tokenizer, weights=request.param)


@pytest.fixture(scope="session", params=FAMILIES)
def pair(request, tmp_path_factory):
    """Our model and transformers', with the same random weights."""
    folder, reference = tmp_path_factory.mktemp(request.param), tiny_reference(request.param)
    reference.save_pretrained(folder)
    return GPTDecoderForCausalLM.from_pretrained(folder), reference


@pytest.fixture(scope="session")
def chat_folder(tmp_path_factory, tokenizer):
    """A chat model that never ends its turn by itself."""
    folder = tmp_path_factory.mktemp("models") / "tiny-chat"
    tiny_model(max_position_embeddings=2048, eos_token_id=None).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def granite():
    require_download(GRANITE)
    with serving(Engine.from_pretrained(GRANITE)) as served:
        yield served


@pytest.fixture(scope="session")
def translator():
    return DateTranslator.from_pretrained()


@pytest.fixture(scope="session")
def running_app(chat_folder, tmp_path_factory):
    os.environ["GRADIO_TEMP_DIR"] = str(tmp_path_factory.mktemp("uploads"))
    models, gates = Models([str(chat_folder), "french-tiny"]), Gates()
    engine = models.load(str(chat_folder))
    app = SimpleNamespace(models=models, gates=gates, scheduler=engine.scheduler, pause=0)
    forward = engine.backend.forward
    # The backend is slowed, because a study makes other engines from it.
    engine.backend.forward = lambda batch, storage: time.sleep(app.pause) or forward(batch, storage)
    engine.scheduler.forward = lambda batch: engine.backend.forward(batch, engine.storage)
    blocks = build(models, gates)
    serve(blocks, gates, prevent_thread_lock=True, quiet=True)
    app.url, app.sessions = blocks.local_url, blocks.state_holder
    yield app
    blocks.close()


@pytest.fixture
def app(running_app):
    """The real app, in this process. Setting `pause` slows each step, so that a test can interrupt a reply."""
    yield running_app
    running_app.pause = 0


@pytest.fixture
def script(app, monkeypatch):
    """Makes the chat model write `script.text` and stop. `script.asked` lists what it was given.

    While `script.stalls_after` is in the reply, it goes no further, so a test can interrupt it on any machine.
    """
    script = SimpleNamespace(text="Yes.", asked=[], stalls_after=None)

    def reply(name, messages, sampling, options, context=0):
        script.asked.append(SimpleNamespace(messages=messages, sampling=sampling, options=options))
        engine = app.models.engines[app.models.names[0]]
        begun = messages[-1]["content"] if messages[-1]["role"] == "assistant" else ""
        rest = engine.tokenizer.encode(f"{script.text.removeprefix(begun)}\0")
        forced = branching(replace(sampling, stop=["\0"]), len(engine.encode(messages, options)), rest)
        app.pause = 0.02 if script.stalls_after else 0
        for so_far in reply_to(engine, messages, forced, 2048, options):
            yield so_far
            while script.stalls_after and script.stalls_after in so_far.text:
                app.pause = 0
                time.sleep(0.1)
                yield so_far

    monkeypatch.setattr(app.models, "reply", reply)
    return script


@pytest.fixture(scope="module")
def browser():
    """For one module, since Playwright keeps an event loop running in this thread."""
    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=installed)
        except Error as error:
            unavailable(f"Chromium does not start: {error}")
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, app):
    """Opens the page. The test fails if a script throws or opens a dialog, or if another address is asked for."""
    errors, contexts = [], []

    def open_page(tab="chat", language="en", size=(1280, 900), url=app.url, **options):
        viewport, permissions = {"width": size[0], "height": size[1]}, ["clipboard-read", "clipboard-write"]
        contexts.append(browser.new_context(locale=language, viewport=viewport, permissions=permissions, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.on("request", lambda request: request.url.startswith((url, "blob:", "data:")) or errors.append(request))
        page.goto(url)
        ready(page)
        open_tab(page, tab, language)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def command(capsys):
    """Runs gpt-decoder. Gives what it printed or, with fails=True, its complaint."""

    def run(*arguments, fails=False):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert status == int(fails), printed.err
        return printed.err if fails else printed.out

    return run


def send_to_loopback_only(client, request, send=httpx2.Client.send, **options):
    assert request.url.host == "127.0.0.1", f"A test tried to reach {request.url.host}."
    return send(client, request, **options)


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with FakeHub() as hub:
        environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": TOKEN, "HF_HOME": tmp_path / "home", "HF_HUB_DISABLE_XET": 1}
        for name, value in (environment | {"HF_HUB_CACHE": tmp_path / "home" / "hub"}).items():
            monkeypatch.setenv(name, str(value))
        # This process read the environment when it imported the client.
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", hub.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "no-token"))
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub.url)
        monkeypatch.setattr("transformers.utils.hub._hf_api", None)  # it keeps the endpoint of its first use
        monkeypatch.setattr(httpx2.Client, "send", send_to_loopback_only)
        monkeypatch.setattr("huggingface_hub.utils._http.time.sleep", lambda _: None)
        yield hub
        hub.shutdown()
