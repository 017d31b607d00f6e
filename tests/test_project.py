import os
import re
import subprocess
import sys
import tomllib

import httpx2
import pytest
from gradio_client import Client
from huggingface_hub import SpaceCard
from support import ROOT, listening, run_python, served

INSTALLED = """
import sys, gpt_decoder
assert "gradio" not in sys.modules and "numba" not in sys.modules
assert gpt_decoder.__file__.startswith(sys.argv[1])
from gpt_decoder.cli import main
assert main(["dates", "le 3 mars 2021"]) == 0
assert main(["generate", "Il", "--model", "french-tiny", "--max-new-tokens", "3"]) == 0
assert not {"docx", "pypdfium2", "gpt_decoder.study"} & sys.modules.keys()
assert main(["publish", "space", "me/app", "--dry-run"]) == 0
"""


def test_a_space_gets_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert (ROOT / "requirements.txt").read_text().splitlines() == project["dependencies"]
    card = SpaceCard.load(ROOT / "README.md").data
    assert (card.sdk, card.app_file, card.python_version) == ("gradio", "app.py", "3.12")
    assert len(card["short_description"]) <= 60


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", tmp_path / "site", ROOT], check=True)
    printed = run_python("-c", INSTALLED, tmp_path, cwd=tmp_path, PYTHONPATH=str(tmp_path / "site"))
    assert printed.startswith("2021-03-03\tok")
    for file in (
        "checkpoints/french-tiny/model.safetensors",
        "gpt_decoder/loading/calibration.txt",
        "requirements.txt",
    ):
        assert f"  {file}\n" in printed
    program = tmp_path / "site" / "bin" / "gpt-decoder"
    with served(program, "app", "--model", "french-tiny", cwd=tmp_path, PYTHONPATH=str(tmp_path / "site")) as url:
        assert Client(url, verbose=False).predict("Il était", strategy="greedy", max_new_tokens=4, api_name="/chat")
    command = [sys.executable, program, "serve", "--model", "french-tiny"]
    with listening(*command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "site")}) as url:
        assert httpx2.post(f"{url}/v1/completions", json={"model": "french-tiny", "prompt": "Il"}).json()["choices"]


def test_the_constraints_are_bare_versions():
    lines = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
    assert lines and all(re.fullmatch(r"[\w.-]+==[\w.]+", line) for line in lines)
