import json
import math
import os
import re
import shutil
import sys
from pathlib import Path
from subprocess import DEVNULL, Popen

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from support import ROOT, random_ids, run_python, wait_until
from transformers import AutoModelForCausalLM, AutoTokenizer

from gpt_decoder import Engine, GPTDecoderForCausalLM, Sampling
from gpt_decoder.cli import main
from gpt_decoder.training import corpus as reading
from gpt_decoder.training.evaluate import evaluate
from gpt_decoder.training.run_folder import RunFolder

TEXT = "Le chat dort près du feu, et le chien rêve.\n" * 60
SMALL = ("--hidden-size", 32, "--num-hidden-layers", 1, "--num-attention-heads", 2, "--context", 24)
CHAT = [{"role": "user", "content": "Ping?"}, {"role": "assistant", "content": "Pong."}]


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "corpus.txt").write_text(TEXT, encoding="utf-8")
    return tmp_path / "corpus.txt"


@pytest.fixture
def output(tmp_path):
    return tmp_path / "run"


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.mark.parametrize("tokenizer", [("characters",), ("bpe", "--vocab-size", 270)], ids=lambda flags: flags[0])
def test_it_learns_a_text(command, corpus, output, tokenizer):
    flags = ("--steps", 90, "--learning-rate", 0.02, "--num-key-value-heads", 1, "--tokenizer", *tokenizer)
    said = command("train", corpus, "-o", output, *SMALL, *flags)
    assert all(word in said for word in ("validation loss", "sample:", "Causality check passed"))
    assert (output / "loss.png").exists() and not (output / "work").exists()
    assert command("generate", "Le chat", "--model", output, "--temperature", 0).startswith(" dort près")
    assert float(re.search(r"perplexity +(\S+)", command("evaluate", output, corpus))[1]) < 1.5


@pytest.mark.slow
def test_killed_and_resumed_ends_with_the_same_weights(command, corpus, output, tmp_path):
    flags = (corpus, *SMALL, "--steps", 100, "--save-every", 10, "--set", "dropout=0.1")
    arguments = [sys.executable, "-m", "gpt_decoder", "train", *map(str, flags), "-o", output]
    with Popen(arguments, stdout=DEVNULL, stderr=DEVNULL, env=os.environ | {"OMP_NUM_THREADS": "1"}) as process:
        wait_until(lambda: RunFolder(output).last_checkpoint() or process.poll() is not None, seconds=200)
        process.kill()
    assert process.returncode != 0 and not RunFolder(output).finished
    interrupted_save = output / "work" / "checkpoint-90"
    interrupted_save.mkdir(exist_ok=True)
    (interrupted_save / "model.safetensors").write_bytes(b"half a file")
    assert "other settings (seed)" in command("train", *flags, "--seed", 1, "-o", output, fails=True)
    assert "Resuming" in command("train", *flags, "-o", output)
    command("train", *flags, "-o", tmp_path / "alone")
    torch.testing.assert_close(weights(output), weights(tmp_path / "alone"), atol=0, rtol=0)


@pytest.mark.slow
def test_two_processes_train_as_one_with_twice_the_batch(command, corpus, output, tmp_path):
    flags = ("train", corpus, *SMALL, "--steps", 6, "--save-every", 3)
    torchrun = ("-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2")
    assert "2 process(es)" in run_python(*torchrun, "-m", "gpt_decoder", *flags, "--batch-size", 4, "-o", output)
    command(*flags, "--batch-size", 8, "-o", tmp_path / "one")
    torch.testing.assert_close(weights(output), weights(tmp_path / "one"), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "flags", [(), ("--lora", "--steps", 150, "--batch-size", 1, "--learning-rate", 0.01)], ids=["whole", "LoRA"]
)
@pytest.mark.slow
def test_fine_tuning_teaches_a_text_model_to_chat(command, corpus, output, tmp_path, flags):
    large = (
        "--set",
        "initializer_range=0.2",
    )  # LoRA leaves the head frozen, and a small one singles out no token
    command("train", corpus, "-o", tmp_path / "base", *SMALL[:-1], 48, "--steps", 2, "--tokenizer", "bpe", *large)
    chats = tmp_path / "chats.jsonl"
    chats.write_text(f"{json.dumps({'messages': CHAT})}\n" * 20)
    command("train", chats, "--from", tmp_path / "base", "-o", output, "--steps", 80, "--learning-rate", 0.02, *flags)
    assert weights(output).keys() == weights(tmp_path / "base").keys()
    assert command("generate", "Ping?", "--chat", "--model", output, "--temperature", 0) == "Pong.\n"


@pytest.mark.parametrize(("flags", "steps"), [((), 34), (("--epochs", 0.4), 5)])
def test_fine_tuning_takes_its_steps_from_the_size_of_the_data(command, chat_folder, output, tmp_path, flags, steps):
    (tmp_path / "chats.jsonl").write_text(f"{json.dumps(CHAT)}\n" * 50)
    command("train", tmp_path / "chats.jsonl", "--from", chat_folder, "-o", output, *flags)
    settings = RunFolder(output).read()["settings"]
    assert (settings["steps"], settings["optim"]) == (steps, "adamw")


@pytest.mark.parametrize("lora", [False, True], ids=["whole", "LoRA"])
@pytest.mark.slow
def test_a_finished_run_can_be_given_more_steps(command, corpus, chat_folder, output, tmp_path, monkeypatch, lora):
    start = ("--from", chat_folder, "--lora", 4, "--context", 24, "--learning-rate", 0.01) if lora else SMALL
    flags, alone = ("train", corpus, *start, "--batch-size", 2, "--save-every", 4), tmp_path / "alone"
    command(*flags, "-o", output, "--steps", 8)
    shutil.copytree(output, alone)
    assert "already trained" in command(*flags, "-o", output)
    assert "more than its 8 steps" in command(*flags, "-o", output, "--steps", 5, fails=True)
    command(*flags, "-o", alone, "--steps", 16)
    checks = [entry for entry in RunFolder(alone).read()["history"] if "eval_loss" in entry]
    assert [entry["step"] for entry in checks] == [4, 8, 12, 16] and checks[2]["eval_loss"] < checks[1]["eval_loss"]

    def keep_and_fail(folder, step, keep=RunFolder.keep_checkpoint):
        keep(folder, step)
        raise OSError("The power went.")

    with monkeypatch.context() as failing:
        failing.setattr(RunFolder, "keep_checkpoint", keep_and_fail)
        command(*flags, "-o", output, "--steps", 16, fails=True)
    assert "Resuming" in command(*flags, "-o", output)
    torch.testing.assert_close(weights(output), weights(alone), atol=0, rtol=0)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["as saved", "as Windows saves it"])
def test_a_run_that_the_first_release_left_unfinished_resumes(command, tmp_path, monkeypatch, line_end):
    """It was stopped at step 150 of its default 200, with Muon. That release ended with expected.safetensors."""
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/formats/version-1-run", tmp_path / "copy"))
    Path("run/training.json").write_bytes(Path("run/training.json").read_bytes().replace(b"\n", line_end))
    assert "with muon" in command("train", "corpus.txt", "--from", "base", "-o", "run")
    torch.testing.assert_close(weights(Path("run")), load_file("expected.safetensors"), atol=1e-5, rtol=0)


def test_a_model_with_no_mask_is_saved_with_a_warning(corpus, output, capsys):
    assert main(["train", *map(str, (corpus, "-o", output, *SMALL, "--steps", 2)), "--set", "is_causal=False"]) == 0
    assert re.search(r"warning: Causality check failed. Position \d+ reads position", capsys.readouterr().err)
    assert main(["generate", "Le", "--model", str(output), "--max-new-tokens", "3"]) == 0
    assert "with no cache" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", None, "no file"),
        ("a.txt", b" \n", "empty"),
        ("a.txt", TEXT.encode("cp1252"), "not UTF-8"),
        ("a.txt", TEXT.encode("utf-16"), "not UTF-8"),
        ("a.txt", b"Too short.", "too short"),
        ("a.jsonl", b'{"words": "Hi"}', "line 1"),
    ],
    ids=["missing", "empty", "cp1252", "utf-16", "short", "not a chat"],
)
def test_a_bad_corpus_names_its_cause(command, tmp_path, output, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert cause in command("train", tmp_path / name, "-o", output, *SMALL, fails=True)


def test_a_folder_that_holds_something_else_is_left_alone(command, corpus, tmp_path):
    assert "holds something else" in command("train", corpus, "-o", tmp_path, *SMALL, fails=True)
    assert list(tmp_path.iterdir()) == [corpus]
    (tmp_path / "training.json").write_text("[1]")
    assert "holds something else" in command("train", corpus, "-o", tmp_path, *SMALL, fails=True)


def test_a_nan_loss_stops_and_keeps_the_last_checkpoint(command, corpus, output, monkeypatch):
    loss_function = GPTDecoderForCausalLM.loss_function.fget

    def diverging(model):
        factor = math.nan if RunFolder(output).last_checkpoint() else 1
        return lambda *arguments, **options: factor * loss_function(model)(*arguments, **options)

    monkeypatch.setattr(GPTDecoderForCausalLM, "loss_function", property(diverging))
    said = command("train", corpus, "-o", output, *SMALL, "--steps", 9, "--save-every", 3, fails=True)
    assert "NaN at step 4" in said
    assert all(weight.isfinite().all() for weight in weights(output / "work" / "checkpoint-3").values())


def test_a_corpus_is_read_in_bounded_pieces_whatever_its_line_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "PIECE_CHARACTERS", 50)
    text = TEXT + "x" * 500
    (tmp_path / "a.txt").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    pieces = list(reading.read_text(tmp_path / "a.txt"))
    assert "".join(pieces) == text and max(map(len, pieces)) <= 100


@pytest.mark.parametrize("stride", [None, 10])
@torch.no_grad()
def test_evaluate_matches_transformers_token_by_token(pair, tokenizer, tmp_path, stride):
    (tmp_path / "a.txt").write_text(TEXT[:60], encoding="utf-8")
    token_ids, nats = tokenizer.encode(TEXT[:60]), 0
    for position in range(1, len(token_ids)):
        start = next(start for start in range(0, position, stride or 23) if position < start + 24)
        nats -= float(
            pair[1](torch.tensor([token_ids[start:position]])).logits[0, -1].log_softmax(0)[token_ids[position]]
        )
    result = evaluate(Engine(pair[0], tokenizer), [tmp_path / "a.txt"], window=24, stride=stride)
    assert result.perplexity == pytest.approx(math.exp(nats / (len(token_ids) - 1)), rel=1e-4)
    assert result.bits_per_byte == pytest.approx(nats / math.log(2) / (len(TEXT[:60].encode()) - 1), rel=1e-4)


def test_lora_trains_and_merges(model, tokenizer, tmp_path):
    tokens = torch.tensor([random_ids(20)])
    adapted = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear")).train()
    optimizer, before = torch.optim.Adam(adapted.parameters(), 0.01), adapted(tokens, labels=tokens).loss.item()
    for _ in range(30):
        adapted(tokens, labels=tokens).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    trained = adapted.eval()(tokens, labels=tokens)
    assert trained.loss < before / 4
    adapted.merge_and_unload().save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    merged = AutoModelForCausalLM.from_pretrained(tmp_path)
    torch.testing.assert_close(merged(tokens).logits, trained.logits, atol=1e-3, rtol=0)
    engine = Engine(merged, AutoTokenizer.from_pretrained(tmp_path), weights="int8")
    assert (
        engine.generate(random_ids(20)[:10], Sampling(temperature=0, max_new_tokens=10)).token_ids
        == random_ids(20)[10:]
    )


def test_lora_backpropagates_in_eval_mode(model):
    tokens = torch.tensor([random_ids(20)])
    adapted = get_peft_model(model, LoraConfig(task_type="CAUSAL_LM", target_modules=["q_proj"]))
    gradients = []
    for training in (False, True):
        adapted.train(training).zero_grad()
        adapted(tokens, labels=tokens).loss.backward()
        gradients.append([weight.grad for weight in adapted.parameters() if weight.requires_grad])
    torch.testing.assert_close(*gradients)
