"""Loading by name, from a stand-in for the Hub on loopback."""

import pytest
from support import wait_until

from gpt_decoder import Engine, GPTDecoderForCausalLM
from gpt_decoder.loading import memory
from gpt_decoder.loading.model_files import ModelFiles

LOGIN_PAGE = b"<html><body>Bienvenue sur le Wi-Fi du campus</body></html>"
OTHER_ANSWERS = [LOGIN_PAGE, b"{}", b"[]", b"null", b"", b"\xe9t\xe9", b'{"id": "portal"}']


@pytest.fixture
def files(hub, chat_folder, monkeypatch):
    monkeypatch.setattr("gpt_decoder.loading.downloads.SECONDS_WITH_A_COPY", 0.3)
    hub.settings["me/model"] = {}
    hub.files["me/model"] = {file.name: file.read_bytes() for file in chat_folder.iterdir()}
    return hub.files["me/model"]


def test_progress_is_reported(files):
    reports = []
    Engine.from_pretrained("me/model", "int8", on_progress=lambda *report: reports.append(report))
    assert reports.index(("downloading", 1)) < reports.index(("packing", 1))


@pytest.mark.parametrize("fault", [429, 500, "hang", "trickle", None, *OTHER_ANSWERS], ids=str)
def test_a_copy_on_disk_starts_after_one_failed_request(hub, files, fault):
    ModelFiles("me/model").fetch_weights()
    hub.faults["*"], hub.requests = fault, 0
    assert Engine.from_pretrained("me/model", "float32").tokenizer.chat_template
    wait_until(lambda: hub.requests)  # On a busy machine, the deadline can pass before the request arrives.
    assert hub.requests == 1


@pytest.mark.parametrize(
    "faults", [{"*/resolve/*": "trickle"}, {"*.jinja": "trickle"}, {"*/tree/*": LOGIN_PAGE}], ids=str
)
def test_a_copy_on_disk_starts_when_a_newer_revision_cannot_be_fetched(hub, files, faults):
    (old := ModelFiles("me/model")).fetch_weights()
    hub.commit, hub.faults = "b" * 40, faults
    assert Engine.from_pretrained("me/model", "float32").files.folder == old.folder


def test_a_newer_revision_replaces_the_copy(hub, files, monkeypatch):
    monkeypatch.setattr("gpt_decoder.loading.downloads.SECONDS_WITH_A_COPY", 60)
    ModelFiles("me/model").fetch_weights()
    hub.commit, files["chat_template.jinja"] = "b" * 40, b"new"
    assert Engine.from_pretrained("me/model", "float32").tokenizer.chat_template == "new"
    hub.faults["*"] = LOGIN_PAGE
    assert ModelFiles("me/model").tokenizer().chat_template == "new"


@pytest.mark.parametrize("answer", [LOGIN_PAGE, b"{}"])
def test_the_plain_model_loads_from_the_cache_behind_a_login_page(hub, files, answer):
    ModelFiles("me/model").fetch_weights()
    hub.faults["*"] = answer
    assert GPTDecoderForCausalLM.from_pretrained("me/model").config.max_position_embeddings == 2048


@pytest.mark.parametrize(
    ("name", "faults", "cause"),
    [
        ("me/model", {"*/resolve/*": "gated"}, "gated.*hf auth login"),
        ("me/model", {"*": "gated"}, "gated.*hf auth login"),
        ("me/modle", {}, "no model of that name.*spelling"),
        ("no/such/folder", {}, "not a folder"),
        ("me/model", {"*": None}, "cannot be reached.*offline"),
        ("me/model", {"*": 429}, "answered 429"),
        ("me/model", {"*": LOGIN_PAGE}, "login page"),
        ("me/model", {"*": b"{}"}, "login page"),
    ],
)
def test_each_failure_has_its_own_message(hub, files, name, faults, cause):
    hub.faults |= faults
    with pytest.raises(OSError, match=cause):
        Engine.from_pretrained(name)


def test_a_repository_that_holds_no_model(files):
    del files["config.json"]
    with pytest.raises(OSError, match="lacks config.json"):
        Engine.from_pretrained("me/model")


def test_only_pickles(files):
    files["pytorch_model.bin"] = files.pop("model.safetensors")
    with pytest.raises(OSError, match="only .bin weights"):
        Engine.from_pretrained("me/model")


def test_a_model_that_cannot_fit_is_not_downloaded(files, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "free_memory", lambda: 1000)
    with pytest.raises(memory.NotEnoughMemory):
        Engine.from_pretrained("me/model", device="cpu")
    assert list(tmp_path.rglob("config.json")) and not list(tmp_path.rglob("*.safetensors"))


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CGROUPS", {tmp_path: memory.CGROUPS["/sys/fs/cgroup"]})
    for name, text in {"max": "9000\n", "current": "5000\n", "stat": "anon 3000\nfile 2000\n"}.items():
        (tmp_path / f"memory.{name}").write_text(text)
    assert memory.free_memory() == 6000
