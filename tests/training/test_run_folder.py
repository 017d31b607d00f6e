import os
import re
import shutil
from pathlib import Path

import pytest
from safetensors.torch import load_file

from gpt_decoder.training.run_folder import RunFolder

SMALL = ("--hidden-size", 16, "--num-hidden-layers", 1, "--num-attention-heads", 2, "--context", 8, "--batch-size", 2)


class Killed(BaseException):
    """No handler of the product catches this, as none would catch SIGKILL."""


@pytest.fixture
def train(command, tmp_path):
    (tmp_path / "corpus.txt").write_text("Le chat dort près du feu.\n" * 20, encoding="utf-8")
    return lambda steps: command("train", tmp_path / "corpus.txt", "-o", tmp_path / "run", *SMALL, "--steps", steps)


def kill_before(monkeypatch, owner, name, condition):
    original = getattr(owner, name)

    def dying(path, *arguments, **options):
        if condition(Path(path)):
            raise Killed
        return original(path, *arguments, **options)

    monkeypatch.setattr(owner, name, dying)


@pytest.mark.parametrize(
    ("moment", "earlier_steps"),
    [("first record", 0), ("removing work", 0), ("naming the card", 0), ("naming the card", 1)],
)
def test_the_same_command_completes_a_killed_run(train, tmp_path, monkeypatch, moment, earlier_steps):
    run = RunFolder(tmp_path / "run")
    if earlier_steps:
        train(earlier_steps)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        if moment == "removing work":
            kill_before(patch, shutil, "rmtree", lambda path: path == run.work and run.finished)
        else:
            name = "training.json" if moment == "first record" else "README.md"
            kill_before(patch, Path, "replace", lambda path: path.name.startswith(name))
        train(2)
    train(2)
    card = run.card.read_text(encoding="utf-8")
    parameters = sum(weight.numel() for weight in load_file(run.path / "model.safetensors").values())
    assert re.search(r"(?m)^2 steps, to a validation loss", card) and f"{parameters:,} parameters" in card
    assert not run.work.exists() and not list(run.path.glob(".*"))

    run.card.write_text("My own card.", encoding="utf-8")
    assert "already trained" in train(2)
    assert run.card.read_text(encoding="utf-8") == "My own card."


@pytest.mark.skipif(os.name != "posix", reason="It needs links and file modes.")
def test_more_steps_keep_each_files_mode_and_link(train, tmp_path):
    run, large_disk = tmp_path / "run", tmp_path / "weights"
    run.symlink_to(tmp_path / "new folder")
    train(1)
    assert len({file.stat().st_mode for file in run.iterdir()}) == 1
    (run / "model.safetensors").rename(large_disk)
    (run / "model.safetensors").symlink_to(large_disk)
    earlier = large_disk.read_bytes()
    for file in run.iterdir():
        file.chmod(0o640)
    train(2)
    assert {file.stat().st_mode & 0o777 for file in run.iterdir()} == {0o640}
    assert run.is_symlink() and (run / "model.safetensors").is_symlink() and large_disk.read_bytes() != earlier


def test_a_folder_named_work_that_holds_a_file_is_left_alone(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "thesis.txt").touch()
    with pytest.raises(ValueError, match="holds something else"):
        RunFolder(tmp_path).claim({"steps": 1})
