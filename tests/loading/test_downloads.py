"""Loading by name, from a stand-in for the Hub on loopback."""

import pytest

from gpt_decoder import Engine
from gpt_decoder.loading import memory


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


@pytest.mark.parametrize("fault", [429, 500, "hang", None])
def test_a_copy_on_disk_starts_after_one_failed_request(hub, files, fault):
    Engine.from_pretrained("me/model")
    hub.faults["*"], hub.requests = fault, 0
    assert Engine.from_pretrained("me/model").tokenizer.chat_template
    assert hub.requests == 1


@pytest.mark.parametrize(
    ("name", "faults", "cause"),
    [
        ("me/model", {"*/resolve/*": "gated"}, "gated.*hf auth login"),
        ("me/model", {"*": "gated"}, "gated.*hf auth login"),
        ("me/modle", {}, "no model of that name.*spelling"),
        ("no/such/folder", {}, "not a folder"),
        ("me/model", {"*": None}, "cannot be reached.*offline"),
        ("me/model", {"*": 429}, "answered 429"),
    ],
)
def test_each_failure_has_its_own_message(hub, files, name, faults, cause):
    hub.faults |= faults
    with pytest.raises(OSError, match=cause):
        Engine.from_pretrained(name)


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
