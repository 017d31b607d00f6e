import os
import time
from types import SimpleNamespace

import httpx2
import pytest
import torch
from fake_hub import TOKEN, FakeHub
from huggingface_hub import constants
from hypothesis import HealthCheck, settings
from support import FAMILIES, byte_tokenizer, tiny_model, tiny_reference

from gpt_decoder import DateTranslator, Engine, GPTDecoderForCausalLM
from gpt_decoder.cli import main
from gpt_decoder.ui.app import build, serve
from gpt_decoder.ui.gates import Gates
from gpt_decoder.ui.models import Models

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def one_thread():
    """Tiny models gain nothing from more, and stall if the machine is busy."""
    torch.set_num_threads(1)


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


@pytest.fixture(scope="session")
def translator():
    return DateTranslator.from_pretrained()


@pytest.fixture(scope="session")
def running_app(chat_folder, tmp_path_factory):
    os.environ["GRADIO_TEMP_DIR"] = str(tmp_path_factory.mktemp("uploads"))
    models, gates = Models([str(chat_folder), "french-tiny"]), Gates()
    scheduler = models.load(str(chat_folder)).scheduler
    app, forward = SimpleNamespace(models=models, gates=gates, scheduler=scheduler), scheduler.forward
    scheduler.forward = lambda batch: time.sleep(app.pause) or forward(batch)
    blocks = build(models, gates)
    serve(blocks, gates, prevent_thread_lock=True, quiet=True)
    app.url, app.sessions = blocks.local_url, blocks.state_holder
    yield app
    blocks.close()


@pytest.fixture
def app(running_app):
    """The real app, in this process. Setting `pause` slows each step, so that a test can interrupt a reply."""
    running_app.pause = 0
    return running_app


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
