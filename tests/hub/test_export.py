"""Where `export` writes."""

import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="It needs links, pipes and file modes.")


@pytest.mark.parametrize("name", ["folder", "link", "."])
def test_an_empty_folder_is_filled_and_not_replaced(command, chat_folder, tmp_path, monkeypatch, name):
    (folder := tmp_path / "folder").mkdir(mode=0o700)
    (folder / ".draft-of-a-killed-export").mkdir()
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(folder if name == "." else tmp_path)
    before = folder.stat()
    command("export", chat_folder, name)
    assert (folder.stat().st_ino, folder.stat().st_mode) == (before.st_ino, before.st_mode)
    assert Path(name, "model.safetensors").exists() and not list(folder.glob(".*"))


def test_a_new_folder_follows_a_link_and_the_umask(command, chat_folder, tmp_path):
    (link := tmp_path / "link").symlink_to(tmp_path / "models" / "new")
    (tmp_path / "plain").touch()
    command("export", chat_folder, link)
    assert link.is_symlink() and (link / "model.safetensors").exists()
    assert {file.stat().st_mode for file in link.iterdir()} == {(tmp_path / "plain").stat().st_mode}


def test_anything_else_is_left_alone(command, chat_folder, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for output in (tmp_path, tmp_path / "pipe"):
        assert "holds something else" in command("export", chat_folder, output, fails=True)
    assert [file.is_fifo() for file in tmp_path.iterdir()] == [True]


def test_a_failure_leaves_nothing(command, chat_folder, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("gpt_decoder.hub.export.state_requirements", full_disk)
    for output in (tmp_path, tmp_path / "new"):
        assert "No space" in command("export", chat_folder, output, fails=True)
        assert not list(tmp_path.iterdir())
