"""From a file to its text, page by page."""

import codecs
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from .limits import MAX_CHARACTERS, MAX_FILE_BYTES, DocumentError
from .pages import Page


def read_text(name: str, data: bytes) -> list[Page]:
    """Windows saves text in UTF-16 with a byte order mark, or in its old code page, as well as in UTF-8."""
    try:
        text = data.decode("utf-16" if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")
    except UnicodeError:
        text = data.decode("cp1252", errors="replace")
        # These pairs are pieces of UTF-8, and the last character stands for a byte that the code page lacks.
        if re.search("Ã[©¨ª§\xa0]|â€|\ufffd", text):
            raise DocumentError("not_text", name=name) from None
    if "\0" in text:
        raise DocumentError("not_text", name=name)
    return [Page(re.sub("\r\n?", "\n", text))]


def _read_pdf(name: str, data: bytes) -> list[Page]:
    from .pdf import read_pdf  # Every command imports this file, and few of them need the libraries of a format.

    return read_pdf(name, data)


def _read_word(name: str, data: bytes) -> list[Page]:
    from .word import read_word

    return read_word(name, data)


READERS: dict[str, Callable[[str, bytes], list[Page]]] = {
    ".txt": read_text,
    ".md": read_text,
    ".pdf": _read_pdf,
    ".docx": _read_word,
}


def check_file(name: str, size: int) -> None:
    if Path(name).suffix.lower() not in READERS:
        raise DocumentError("wrong_type", name=name)
    if size > MAX_FILE_BYTES:
        raise DocumentError("too_big", name=name, limit=MAX_FILE_BYTES // 10**6)


def read_bytes(name: str, data: bytes) -> list[Page]:
    """Return the pages of a file's content. The end of `name` gives its type."""
    check_file(name, len(data))
    pages = READERS[Path(name).suffix.lower()](name, data) if data else []
    if sum(len(page.text) for page in pages) > MAX_CHARACTERS:
        raise DocumentError("too_long", limit=MAX_CHARACTERS)
    if not any(page.text.strip() for page in pages):
        raise DocumentError("empty", name=name)
    return pages


def read_file(path: str | os.PathLike) -> list[Page]:
    """Return the pages of a .txt, .md, .pdf or .docx file."""
    file = Path(os.path.expanduser(path))
    check_file(file.name, file.stat().st_size)
    return read_bytes(file.name, file.read_bytes())


def list_files(paths: Iterable[str | os.PathLike]) -> dict[str, Path]:
    """Return the files by the name that a reader will see. A folder stands for the documents anywhere inside it."""
    found: dict[Path, Path] = {}
    for path in (Path(os.path.expanduser(each)) for each in paths):
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder named '{path}'.")
        files = _documents_in(path) if path.is_dir() else [path]
        if not files:
            raise DocumentError("empty_folder", name=str(path))
        for file in files:
            found.setdefault(file.resolve(), Path(os.path.abspath(file)))
    return {_shortest_name(file, list(found.values())): file for file in found.values()}


def _documents_in(folder: Path) -> list[Path]:
    """Hidden files are left out, and so is the lock file that Word keeps beside an open document."""
    return [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in READERS
        and file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]


def _shortest_name(file: Path, files: list[Path]) -> str:
    """Two files with one name are told apart by their folders."""
    length = 1
    while sum(other.parts[-length:] == file.parts[-length:] for other in files) > 1:
        length += 1
    return Path(*file.parts[-length:]).as_posix().removeprefix(Path(file.anchor).as_posix())
