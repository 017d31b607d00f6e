"""The manual's recipe for GGUF: export, llama.cpp's own converter, and llama.cpp."""

import json
import shutil
import subprocess

import httpx2
import pytest
from support import ROOT, WITHOUT_OUR_PACKAGE, listening, require_download, run_python, unavailable

from gpt_decoder import Engine, Sampling
from gpt_decoder.loading.model_files import DEFAULT_MODEL

CONVERTER = ROOT / ".peers/source/vendor/llama.cpp/convert_hf_to_gguf.py"
CHAT = [{"role": "user", "content": "Who are you?"}, {"role": "assistant", "content": "I am a small lighthouse."}]


@pytest.mark.parametrize("start", ["fine-tuned", "from scratch"])
def test_llama_cpp_writes_the_same_tokens(command, tmp_path, start):
    require_download(DEFAULT_MODEL)
    if not shutil.which("llama-server") or not CONVERTER.exists():
        unavailable("llama.cpp's llama-server must be on the PATH, and `make test-peers` fetches its converter.")
    (tmp_path / "chats.jsonl").write_text(f"{json.dumps(CHAT)}\n" * 10)
    flags = (
        ("--from", DEFAULT_MODEL, "--steps", 2)
        if start == "fine-tuned"
        else ("--tokenizer", DEFAULT_MODEL, "--steps", 30)
    )
    command("train", tmp_path / "chats.jsonl", "-o", tmp_path / "run", "--batch-size", 1, *flags)
    command("export", tmp_path / "run", tmp_path / "native", "--format", "transformers")
    engine, prompt = Engine.from_pretrained(tmp_path / "run", "float32"), "The lighthouse keeper, aged 70, opened the"
    _, token_ids, logprobs = json.loads(run_python("-c", WITHOUT_OUR_PACKAGE, prompt, tmp_path / "native"))
    assert logprobs == pytest.approx(engine.score(token_ids[:1], [token_ids[1:]])[0].logprobs, abs=0.002)

    run_python(CONVERTER, tmp_path / "native", "--outtype", "f32", "--outfile", tmp_path / "model.gguf")
    server = (
        "llama-server",
        "--model",
        tmp_path / "model.gguf",
        "--ctx-size",
        64,
        "--cache-type-k",
        "f32",
        "--threads",
        1,
    )
    with listening(*server, stderr=subprocess.DEVNULL) as url:
        asked = {"prompt": prompt, "n_predict": 20, "temperature": 0, "return_tokens": True}
        theirs = httpx2.post(f"{url}/completion", json=asked, timeout=120).json()["tokens"]
    assert theirs == engine.generate(prompt, Sampling(temperature=0, max_new_tokens=20)).token_ids
    assert len(theirs) == 20 or start == "from scratch"
