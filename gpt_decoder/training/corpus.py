"""Reading training files a piece at a time, so that memory does not grow with the corpus."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .records import Chat, Record, parse_record

TEXT_SUFFIXES, JSON_LINES_SUFFIXES = (".txt", ".md"), (".jsonl", ".ndjson")
SUFFIXES = TEXT_SUFFIXES + JSON_LINES_SUFFIXES
PIECE_CHARACTERS = 2**16


def find_files(paths: Sequence[Path]) -> list[Path]:
    """The files named, and the text and JSON Lines files in the folders named."""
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


def _is_json_lines(file: Path) -> bool:
    return file.suffix.lower() in JSON_LINES_SUFFIXES


def read_records(file: Path) -> Iterator[Record]:
    """One for each line of a JSON Lines file. They are all texts, or all examples with a reply."""
    kinds = set()
    for number, line in enumerate(_read(file, -1), start=1):
        if not line.strip():
            continue
        try:
            record = parse_record(json.loads(line))
            kinds.add(isinstance(record, str))
            if len(kinds) > 1:
                raise ValueError("the file mixes plain texts with examples that have a reply.")
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{file}, line {number}, cannot be used: {error}") from error
        yield record


def has_replies(file: Path) -> bool:
    """Whether it holds chats, or prompts with their completions, rather than plain text."""
    suffix = file.suffix.lower()
    if suffix == ".json" or (suffix not in SUFFIXES and next(_read(file, 64), "").startswith(('{"', '[{"'))):
        raise ValueError(f"{file} would be read as plain text. Save its records one on each line, as a .jsonl file.")
    return _is_json_lines(file) and not isinstance(next(read_records(file), ""), str)


def read_documents(file: Path) -> Iterator[Iterable[str]]:
    """The texts of a file that has no replies, each in pieces."""
    if _is_json_lines(file):
        yield from ([text] for text in read_records(file) if isinstance(text, str))
    else:
        yield read_text(file)


def all_text(files: Sequence[Path]) -> Iterator[str]:
    for file in files:
        for record in read_records(file) if _is_json_lines(file) else read_text(file):
            if isinstance(record, Chat):
                yield from (f"{message['role']}\n{message['content']}" for message in record.messages)
            else:
                yield "".join(record)


@dataclass(frozen=True)
class Corpus:
    training: list[Path]
    validation: list[Path]

    @classmethod
    def find(cls, paths: Sequence[Path], validation_paths: Sequence[Path]) -> "Corpus":
        validation = find_files(validation_paths)
        corpus = cls([file for file in find_files(paths) if file not in validation], validation)
        if len({has_replies(file) for file in corpus.training + validation}) > 1:
            raise ValueError(
                "The corpus mixes text with chats or completions. Train on one, then fine-tune on the other."
            )
        return corpus

    @property
    def has_replies(self) -> bool:
        return has_replies(self.training[0])

    @property
    def has_chats(self) -> bool:
        files = self.training + self.validation
        return self.has_replies and any(isinstance(each, Chat) for file in files for each in read_records(file))

    def describe(self) -> dict[str, Any]:
        """Reads every file, so that a bad one is refused before anything is written."""
        digest, blank = hashlib.sha256(), True
        for piece in all_text(self.training):
            digest.update(piece.encode())
            blank = blank and not piece.strip()
        if blank:
            raise ValueError("The corpus is empty: there is no text to train on.")
        if empty := [file for file in self.validation if not file.stat().st_size]:
            raise ValueError(f"The validation file {empty[0]} is empty.")
        for piece in all_text(self.validation):
            digest.update(piece.encode())
        names = {
            "files": [file.name for file in self.training],
            "validation_files": [file.name for file in self.validation],
        }
        return names | {"corpus_sha256": digest.hexdigest()}
