"""Reading training files a piece at a time, so that memory does not grow with the corpus."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ..engine.prompts import is_chat, message_text

SUFFIXES = (".txt", ".md", ".jsonl")
PIECE_CHARACTERS = 2**16


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the .txt, .md and .jsonl files in the folders named."""
    files = []
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"There is no file or folder {path}.")
        found = [path]
        if path.is_dir():
            visible = (
                file
                for file in path.rglob("*")
                if not any(part.startswith(".") for part in file.relative_to(path).parts)
            )
            found = sorted(file for file in visible if file.suffix.lower() in SUFFIXES and file.is_file())
        if not found:
            raise ValueError(f"The folder {path} has no {', '.join(SUFFIXES)} file.")
        files += found
    return list(dict.fromkeys(file.resolve() for file in files))


def is_transcript(file: Path) -> bool:
    return file.suffix.lower() == ".jsonl"


def _read(file: Path, most: int) -> Iterator[str]:
    """Lines, cut after `most` characters if that is not -1."""
    try:
        with file.open(encoding="utf-8-sig") as lines:
            while line := lines.readline(most):
                if "\0" in line:
                    raise UnicodeError
                yield line
    except UnicodeError as error:
        raise ValueError(f"{file} cannot be decoded: it is not UTF-8 text. Save it again as UTF-8.") from error


def read_text(file: Path) -> Iterator[str]:
    """The text in pieces, each cut just before a space that follows a word, where tokenizers cut too."""
    piece = ""
    for line in _read(file, PIECE_CHARACTERS):
        piece += line
        if len(piece) >= PIECE_CHARACTERS:
            cut = len(piece[: piece.rfind(" ") + 1].rstrip()) or len(piece)
            yield piece[:cut]
            piece = piece[cut:]
    if piece:
        yield piece


def read_chats(file: Path) -> Iterator[list[dict[str, Any]]]:
    """One conversation a line: {"messages": [{"role": ..., "content": ...}, ...]}, or the bare list."""
    for number, line in enumerate(_read(file, -1), start=1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            messages = record.get("messages") if isinstance(record, dict) else record
            if not is_chat(messages):  # type: ignore[arg-type]
                raise ValueError('it needs "messages", a list of objects with a role and a content.')
            chat = [{"role": message.get("role"), "content": message_text(message)} for message in messages]  # type: ignore[union-attr]
            if not any(message["role"] == "assistant" for message in chat[1:]):
                raise ValueError("it has no reply of the assistant to learn from.")
        except ValueError as error:
            raise ValueError(f"{file}, line {number}, is not a chat transcript: {error}") from error
        yield chat


def all_text(files: Sequence[Path]) -> Iterator[str]:
    for file in files:
        if is_transcript(file):
            yield from (f"{message['role']}\n{message['content']}" for chat in read_chats(file) for message in chat)
        else:
            yield from read_text(file)
