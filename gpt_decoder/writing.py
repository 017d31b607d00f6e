"""Writing to a path that a user named, as a shell's `>` does, except that a failure leaves the old contents."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT_PREFIX = ".draft-"


def check_writable(path: Path) -> None:
    """Raise an OSError that names the cause. Call this before the slow work, so that the work is not wasted."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent} for the output.")
    if os.path.isdir(path):
        raise IsADirectoryError(f"{path} is a folder. Name a file for the output.")
    with _naming(path):
        if path.is_file():
            os.close(os.open(path, os.O_WRONLY))  # The file may be read-only, or open in Excel.
        elif not path.exists():
            target = Path(os.path.realpath(path))  # The path may be a link to a file that does not exist yet.
            target.touch(exist_ok=False)
            target.unlink()
        elif not os.access(path, os.W_OK):  # We do not open a pipe, because closing it would end its reader.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


@contextmanager
def writing_to(path: Path) -> Iterator[Path]:
    """Give a draft file to write. If the block raises nothing, `path` receives the draft's contents.

    A file keeps its mode and its owner, a link stays a link, and a pipe or a device receives the bytes.
    """
    check_writable(path)
    may_rename = _is_plain_file_or_new(path) and os.access(path.parent, os.W_OK)
    # Only its owner can enter a temporary folder, so the draft of a private file is private too.
    with (
        _naming(path),
        tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=path.parent if may_rename else None) as folder,
    ):
        draft = Path(folder, path.name)
        yield draft
        if may_rename and (not path.exists() or _owners(path) == _owners(draft)):
            _rename(draft, path)
        elif path.is_file():
            _overwrite(draft, path)
        else:
            with draft.open("rb") as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)


@contextmanager
def writing_into(folder: Path) -> Iterator[Path]:
    """Give a draft folder to fill. If the block raises nothing, `folder` receives the draft's files.

    A new folder appears complete or not at all. One that exists is kept, and each file goes through `writing_to`.
    """
    target = Path(os.path.realpath(folder))
    is_new = not target.exists()
    with _naming(folder):
        target.parent.mkdir(parents=True, exist_ok=True)
        for leftover in target.glob(f"{DRAFT_PREFIX}*"):  # A process that was killed left these.
            shutil.rmtree(leftover)
        scratch = tempfile.TemporaryDirectory(prefix=DRAFT_PREFIX, dir=target.parent if is_new else target)
    with scratch:
        draft, new_file = Path(scratch.name, "folder"), Path(scratch.name, "file")
        draft.mkdir()
        new_file.touch()
        yield draft
        for file in [each for each in draft.rglob("*") if each.is_file()]:
            shutil.copymode(new_file, file)  # safetensors ignores the umask, so only the owner could read the weights.
            if not is_new:
                (destination := target / file.relative_to(draft)).parent.mkdir(parents=True, exist_ok=True)
                with writing_to(destination) as place:
                    shutil.move(file, place)
        if is_new:
            draft.rename(target)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The system's own message would name the draft, or no file at all."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise type(error)(f"{path} cannot be written: {error.strerror or error}.") from error


def _is_plain_file_or_new(path: Path) -> bool:
    if not os.path.lexists(path):
        return True
    status = path.lstat()
    return stat.S_ISREG(status.st_mode) and status.st_nlink == 1


def _owners(path: Path) -> tuple[int, int]:
    return path.stat().st_uid, path.stat().st_gid


def _rename(draft: Path, path: Path) -> None:
    """A rename is atomic: a process that is killed leaves the old file or the new one."""
    if path.exists():
        shutil.copystat(path, draft)
        os.utime(draft)  # copystat also copied the old file's times.
    draft.replace(path)


def _overwrite(draft: Path, path: Path) -> None:
    """The part past the old end is written first, so that a full disk is noticed before any old byte changes."""
    old_size = path.stat().st_size
    with draft.open("rb") as source:
        source.seek(old_size)
        try:
            with path.open("ab") as target:
                shutil.copyfileobj(source, target)
        except BaseException:
            os.truncate(path, old_size)
            raise
        source.seek(0)
        with path.open("r+b") as target:
            shutil.copyfileobj(source, target)
            target.truncate()
