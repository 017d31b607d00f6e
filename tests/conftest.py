import os
import time
from types import SimpleNamespace

import pytest
import torch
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
    scheduler = models.load(str(chat_folder))._scheduler
    app, forward = SimpleNamespace(models=models, gates=gates, scheduler=scheduler), scheduler.backend.forward
    scheduler.backend.forward = lambda feeds: time.sleep(app.pause) or forward(feeds)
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
