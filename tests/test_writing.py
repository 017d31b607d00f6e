import errno
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gpt_decoder.writing import check_writable, writing_to

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes or named pipes of this kind.")


def write(path, text):
    with writing_to(path) as draft:
        draft.write_text(text)


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("the old text")
    return tmp_path / "old"


def test_a_new_file_has_the_usual_mode(old, tmp_path):
    write(tmp_path / "new", "new")
    assert (tmp_path / "new").stat().st_mode == old.stat().st_mode
    assert sorted(file.name for file in tmp_path.iterdir()) == ["new", "old"]


def test_a_file_keeps_its_mode_and_gets_a_new_time(old):
    old.chmod(0o600)
    os.utime(old, (0, 0))
    write(old, "new")
    assert (old.read_text(), stat.S_IMODE(old.stat().st_mode)) == ("new", 0o600)
    assert old.stat().st_mtime > 0


@pytest.mark.parametrize("text", ["short", "a text that is longer than the old one"])
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_a_link_stays_and_its_target_changes(old, tmp_path, link, text):
    link(tmp_path / "link", old)
    write(tmp_path / "link", text)
    assert old.read_text() == text and (tmp_path / "link").samefile(old)


def test_a_link_to_nothing_gets_its_target(tmp_path):
    (tmp_path / "link").symlink_to("target")
    write(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "target").read_text() == "new"


def test_a_pipe_receives_the_bytes(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        check_writable(pipe)
        write(pipe, "new")
    assert received.result() == "new" and pipe.is_fifo()


def test_a_device_receives_the_bytes():
    screen, terminal = os.openpty()
    write(Path(os.ttyname(terminal)), "new")
    assert os.read(screen, 10) == b"new"
    os.close(screen)
    os.close(terminal)


def test_a_failed_draft_leaves_the_old_file(old, tmp_path):
    with pytest.raises(KeyboardInterrupt), writing_to(old) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert old.read_text() == "the old text" and list(tmp_path.iterdir()) == [old]


def test_a_full_disk_leaves_a_links_target(old, tmp_path, monkeypatch):
    def fill_the_disk(source, target):
        target.write(source.read(2))
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "link").symlink_to(old)
    monkeypatch.setattr("shutil.copyfileobj", fill_the_disk)
    with pytest.raises(OSError, match="link cannot be written: No space"):
        write(tmp_path / "link", "a text that is longer than the old one")
    assert old.read_text() == "the old text"
