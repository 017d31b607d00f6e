"""Noticing that a model's files were overwritten, so that old and new weights are never mixed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


class WeightsChanged(OSError):
    def __init__(self, file: Path) -> None:
        super().__init__(f"{file} was changed or removed after the model was opened. Load the model again.")


def _version(file: Path) -> tuple[int, ...] | None:
    """`cp -p` can keep a file's size and modification time, but it cannot keep the time of the last change."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class FileVersions:
    """The state of some files at the moment when this object was made."""

    def __init__(self, files: Iterable[Path]) -> None:
        self.versions = {file: _version(file) for file in files}

    def check(self) -> None:
        for file, version in self.versions.items():
            if _version(file) != version:
                raise WeightsChanged(file)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raise WeightsChanged if a file has changed before this block or during it."""
        self.check()
        try:
            yield
        finally:
            self.check()
