"""Exporting and publishing. Every request goes to a stand-in on loopback."""

import filecmp
import json

import pytest
import torch
from fake_hub import TOKEN
from gradio_client import Client
from huggingface_hub import ModelCard
from support import ROOT, random_ids, reference_ids, run_python, served, tiny_reference

from gpt_decoder import GPTDecoderForCausalLM
from gpt_decoder.chat.catalog import CATALOG
from gpt_decoder.model.shipped import SHIPPED, locate

WITHOUT_OUR_PACKAGE = """
import json, sys
sys.modules["gpt_decoder"] = None
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

prompt, dates, resaved, *names = sys.argv[1:]
prompt, results = torch.tensor([json.loads(prompt)]), []
for name in [*names, resaved]:
    model = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=True)
    AutoTokenizer.from_pretrained(names[0] if name == resaved else name, trust_remote_code=True)
    assert AutoModel.from_pretrained(name, trust_remote_code=True)(prompt)[0].equal(model.model(prompt)[0])
    written = model.generate(prompt, max_new_tokens=6, do_sample=False)[0, 20:]
    results.append([model(prompt).logits[0, -1].tolist(), written.tolist()])
    if name == names[0]:
        model.save_pretrained(resaved)
model = AutoModelForSeq2SeqLM.from_pretrained(dates, trust_remote_code=True)
tokenizer = AutoTokenizer.from_pretrained(dates, trust_remote_code=True)
date = tokenizer.decode(model.generate(**tokenizer("le 3 mars 2021", return_tensors="pt"))[0], skip_special_tokens=True)
print(json.dumps([date, results]))
"""
pytestmark = pytest.mark.usefixtures("hub")


@pytest.fixture
def source(tmp_path, tokenizer):
    folder = tmp_path / "source"
    tiny_reference("llama").save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    (folder / "README.md").write_text("---\nlicense: apache-2.0\n---\nA model.\n")
    (folder / ".env").write_text("SECRET=1")
    return folder


@pytest.mark.slow
def test_everything_loads_without_our_package(command, source, model, tokenizer, tmp_path):
    command("export", source, tmp_path / "exported")
    command("publish", "model", source, "me/published")
    model.push_to_hub("me/pushed")
    tokenizer.push_to_hub("me/pushed")
    assert ModelCard.load(tmp_path / "exported" / "README.md").data.license == "apache-2.0"

    prompt, reference, french = random_ids(20), tiny_reference("llama"), locate("french-tiny")
    names = ("me/published", tmp_path / "exported", "me/pushed", french)
    printed = run_python("-c", WITHOUT_OUR_PACKAGE, prompt, locate("dates"), tmp_path / "again", *names, cwd=tmp_path)
    date, results = json.loads(printed.splitlines()[-1])
    assert date == "2021-03-03"
    originals = (reference, reference, model, GPTDecoderForCausalLM.from_pretrained(french), reference)
    for (logits, token_ids), original in zip(results, originals, strict=True):
        assert logits == pytest.approx(original(torch.tensor([prompt])).logits[0, -1].tolist(), abs=1e-4)
        assert token_ids == reference_ids(original, prompt, max_new_tokens=6)


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_checkpoints_carry_todays_modelling_code(name):
    """After a change in gpt_decoder/model, run `make checkpoints`."""
    copies = list((ROOT / "checkpoints" / name).glob("*.py"))
    assert len(copies) >= 8
    for copy in copies:
        assert copy.read_bytes() == (ROOT / "gpt_decoder" / "model" / copy.name).read_bytes()


def test_only_the_model_goes_up(command, source, hub):
    assert "Nothing was sent" in command("publish", "model", source, "me/model", "--dry-run")
    assert hub.requests == 0
    command("publish", "model", source, "me/model", "--private")
    assert hub.settings["me/model"]["visibility"] == "private"
    assert {"model.safetensors", "README.md", "generation_config.json", "causal_lm.py"} <= set(hub.files["me/model"])
    everything = b"".join(hub.files["me/model"].values())
    assert not any(secret.encode() in everything for secret in ("SECRET=1", TOKEN, str(source)))


def test_private_never_goes_to_a_public_repository(command, source, hub):
    hub.settings["me/model"], hub.files["me/model"] = {}, {}
    assert "is public" in command("publish", "model", source, "me/model", "--private", fails=True)
    assert hub.files["me/model"] == {}


def test_a_missing_token(command, source, hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "hf auth login" in command("publish", "model", source, "me/model", fails=True)
    assert hub.requests == 0


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("*/create", 401, "token"),
        ("*/create", 402, "paid plan"),
        ("*/create", 403, "refused"),
        ("*", b"<html>Log in</html>", "login page"),
        ("*", b"{}", "login page"),
        ("*/commit/*", 429, "rate limit"),
        ("*/commit/*", 400, "400"),
        ("/large/*", 403, "refused"),
        ("/large/*", None, "lost"),
        ("*/commit/*", None, "lost"),
    ],
)
def test_a_failure_is_explained_and_running_again_finishes(command, source, hub, path, status, cause):
    hub.faults[path] = status
    said = command("publish", "model", source, "me/model", fails=True)
    assert cause in said and TOKEN not in said
    hub.faults.clear()
    command("publish", "model", source, "me/model")
    assert len(hub.files["me/model"]["model.safetensors"]) > 100_000


@pytest.mark.parametrize("answer", [b"<html>Log in</html>", b"{}"])
def test_a_space_is_not_published_to_a_login_page(command, hub, answer):
    hub.faults["*"] = answer
    assert "login page" in command("publish", "space", "me/app", fails=True)


def test_a_space_that_could_not_start_is_refused(command, tmp_path):
    assert "must write text" in command("publish", "space", "me/app", "--model", "dates", fails=True)
    assert "no folder" in command("publish", "space", "me/app", "--model", tmp_path / "typo", fails=True)


def test_publishing_again_keeps_hardware_and_requirements_together(command, hub):
    def published(*flags, fails=False):
        command("publish", "space", "me/app", *flags, fails=fails)
        return hub.settings["me/app"]["hardware"], b"+cpu" in hub.files["me/app"]["requirements.txt"]

    assert published() == ("cpu-basic", True)
    assert published("--hardware", "zerogpu") == published() == ("zero-a10g", False)
    hub.faults["*/hardware"] = 402
    assert published("--hardware", "cpu-basic", fails=True) == ("zero-a10g", False)


@pytest.mark.parametrize(("stage", "log"), [("RUNNING", None), ("BUILD_ERROR", "build"), ("RUNTIME_ERROR", "run")])
def test_the_build_is_followed_to_its_end(command, hub, stage, log):
    earlier_build = {"stage": "BUILD_ERROR" if stage == "RUNNING" else "RUNNING", "sha": "b" * 40}
    hub.stages = [earlier_build, {"stage": "BUILDING"}, {"stage": "APP_STARTING"}, {"stage": stage}]
    said = command("publish", "space", "me/app", fails=bool(log))
    assert said.endswith(f"The last line of {log}\n" if log else "The Space is running.\n")


def test_a_space_preloads_the_apps_models_and_only_their_files(command, source, hub):
    command("publish", "model", source, "me/model", "--format", "transformers")
    assert (
        b"It needs transformers 5.0" in hub.files["me/model"]["README.md"] and "stack.py" not in hub.files["me/model"]
    )
    command("publish", "space", "me/app", "--model", "me/model", "--no-wait")
    preloaded = dict(map(str.split, ModelCard(hub.files["me/app"]["README.md"].decode()).data["preload_from_hub"]))
    assert preloaded.keys() == CATALOG.keys() - {"french-tiny"} | {"me/model"}
    assert set(preloaded["me/model"].split(",")) == hub.files["me/model"].keys() - {"README.md"}


@pytest.mark.slow
def test_the_published_space_starts_from_its_own_files(command, hub, chat_folder, tmp_path):
    """tests/ui/test_zerogpu.py starts the other kind of Space."""
    command("publish", "space", "me/app", "--model", chat_folder)
    copy = hub.check_out("me/app", tmp_path / "copy")
    assert ModelCard.load(copy / "README.md").data["python_version"] == "3.12"
    with served("app.py", cwd=copy) as url:
        client = Client(url, verbose=False)
        assert client.predict("Hello", max_new_tokens=20, strategy="greedy", api_name="/chat")
        assert len(client.predict("Hello", max_new_tokens=4, api_name="/compare")["top_p"]["token_ids"]) == 4
        assert client.predict("le 3 mars 2021", api_name="/translate_date")["iso"] == "2021-03-03"
    for name in SHIPPED:
        assert filecmp.cmp(*(top / "checkpoints" / name / "model.safetensors" for top in (copy, ROOT)), shallow=False)
