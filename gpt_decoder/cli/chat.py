"""gpt-decoder chat: a conversation in the terminal."""

import contextlib
import json
import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..chat.catalog import profile
from ..chat.language import with_system_prompt
from ..chat.replies import Reply, fit_conversation, reply_to, split_thinking
from ..decoding.sampling import Sampling
from ..documents.answers import quoted, stream_answer
from ..documents.collection import Documents
from ..documents.grounding import context_of, ground
from ..documents.passages import Passage
from ..documents.questions import read_question
from ..engine.engine import Engine
from ..text.prompts import Message
from .text import load_engine, sampling_settings

HELP = "/retry  /clear  /save FILE  /quit. Ctrl-C stops a reply, and Ctrl-D leaves."
DOCUMENTS_HELP = "/source shows the passage of the last reply, and /without asks again with no documents."
TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a reply or a document must not drive the terminal

Pieces = Iterator[tuple[str, str | None]]  # each new piece of a reply, with the finish reason on the last


def show(text: str, end: str = "\n") -> None:
    print(TERMINAL_CONTROLS.sub("", text), end=end, flush=True)


def note(text: object) -> None:
    print(text, file=sys.stderr)


def place_of(passage: Passage) -> str:
    page = f"page {passage.page}" if passage.page else ""
    return ", ".join(filter(None, (passage.document, page, passage.heading)))


def print_reply(pieces: Any) -> str:
    """Return what was printed before the reply ended or Ctrl-C stopped it."""
    text, ending = "", "stopped"
    with contextlib.suppress(KeyboardInterrupt), contextlib.closing(pieces):
        for piece, finish_reason in pieces:
            text, ending = text + piece, finish_reason or ending
            show(piece, end="")
    print()
    if ending in ("stopped", "length"):
        note("(stopped)" if ending == "stopped" else "(stopped at the length limit)")
    return text


def new_pieces(replies: Any) -> Pieces:
    """Each reply holds the whole text so far, and a terminal takes only what is new."""
    shown = 0
    with contextlib.closing(replies):
        for reply in replies:
            yield reply.text[shown:], reply.finish_reason
            shown = len(reply.text)


class Conversation:
    def __init__(self, engine: Engine, sampling: Sampling, options: Namespace, documents: Documents | None) -> None:
        self.engine, self.sampling, self.documents = engine, sampling, documents
        self.model, self.system, self.think = options.model, options.system, options.think
        self.template_options = {"enable_thinking": options.think}
        self.turns: list[Message] = []
        self.passage: Passage | None = None  # of the last reply

    def answer(self, earlier: list[Message], message: str, use_documents: bool = True) -> None:
        """The conversation changes only once the reply has begun."""
        turns = [*earlier, {"role": "user", "content": message}]
        if self.documents and use_documents and not read_question(turns).is_courtesy:
            text = self._from_documents(self.documents, turns)
        else:
            text, self.passage = print_reply(self._from_model(turns)), None
            if self.documents:
                note("(written without the documents)")
        if text:
            self.turns = [*turns, {"role": "assistant", "content": split_thinking(text)[1]}]

    def _from_model(self, turns: list[Message]) -> Pieces:
        context = self.engine.capacity(num_beams=self.sampling.num_beams)
        limit = context - min(self.sampling.max_new_tokens, context // 2)
        messages = with_system_prompt(self.model, turns, self.system)
        prompt, dropped = fit_conversation(self.engine, messages, limit, self.template_options)
        if dropped:
            note(f"(the {dropped} oldest messages no longer fit in the context)")
        steps: Any = self.engine.stream(prompt, self.sampling, chat_template_kwargs=self.template_options)
        with contextlib.closing(steps):
            yield from ((step.text, step.finish_reason) for step in steps)

    def _from_documents(self, documents: Documents, turns: list[Message]) -> str:
        def write(messages: list[Message], sampling: Sampling) -> Iterator[Reply]:
            return reply_to(self.engine, messages, sampling, context_of(self.engine), self.template_options)

        grounding = ground(self.engine, [documents.index], read_question(turns, documents.language))
        replies = stream_answer(self.engine, grounding, self.sampling, write, self.system, thinking=self.think)
        text = print_reply(new_pieces(replies))
        excerpt = quoted(grounding, text)
        self.passage = excerpt.passage
        if excerpt.text:
            show(f"  “{' '.join(excerpt.text.split())}”\n  ({place_of(self.passage)})")
        else:
            show(f"  (nearest passage: {place_of(self.passage)})")
            note(DOCUMENTS_HELP)
        if grounding.note:
            show(f"  {grounding.note[grounding.question.language]}")
        return text

    def save(self, name: str) -> None:
        """As one line of the JSON Lines that train reads. A file that exists is added to."""
        if not name or not self.turns:
            raise ValueError("Name a file, as in /save chats.jsonl." if self.turns else "There is nothing to save yet.")
        record = json.dumps({"messages": with_system_prompt(self.model, self.turns, self.system)}, ensure_ascii=False)
        path = Path(os.path.expanduser(name))  # as in a shell, "~chats.jsonl" is a plain name unless that user exists
        line = f"\n{record}\n" if _lacks_final_newline(path) else f"{record}\n"
        with path.open("a", encoding="utf-8") as file:
            file.write(line)
        note(f"(saved in {path})")

    def obey(self, line: str) -> None:
        command, _, argument = line.partition(" ")
        if command == "/retry" or (command == "/without" and self.documents):
            if not self.turns:
                raise ValueError("There is nothing to retry yet.")
            self.answer(self.turns[:-2], self.turns[-2]["content"], use_documents=command == "/retry")
        elif command == "/source" and self.documents:
            if not self.passage:
                raise ValueError("There is no passage to show: ask about the documents first.")
            show(f"{place_of(self.passage)}\n{self.passage.text}")
        elif command == "/clear":
            self.turns, self.passage = [], None
            note("(cleared)")
        elif command == "/save":
            self.save(argument.strip().strip("\"'"))
        elif re.fullmatch(r"/\w+", line) or (command.startswith("/") and get_close_matches(command, ["/save"])):
            self.help()
        elif line:
            self.answer(self.turns, line)

    def help(self) -> None:
        note(f"{HELP}\n{DOCUMENTS_HELP}" if self.documents else HELP)


def _lacks_final_newline(path: Path) -> bool:
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"


def run_chat(options: Namespace) -> None:
    with contextlib.suppress(ImportError):  # Windows has no readline, and edits lines by itself
        import readline  # importing it gives input() its editing keys and history

        readline.parse_and_bind("set enable-bracketed-paste on")  # several pasted lines are one message
    known = profile(options.model)
    suited: dict[str, Any] = {"temperature": known.temperature, "top_p": known.top_p, "max_new_tokens": 1024}
    sampling = Sampling(**suited | sampling_settings(options))
    documents = Documents.from_files(options.documents) if options.documents else None
    conversation = Conversation(load_engine(options), sampling, options, documents)
    if not conversation.engine.tokenizer.chat_template:
        note("This model does not chat: it continues each line that you write.")
    conversation.help()
    while True:
        try:
            if (line := input("> " if sys.stdin.isatty() else "").strip()) in ("/quit", "/exit"):
                return
            conversation.obey(line)
        except KeyboardInterrupt:
            print()
        except EOFError:
            return
        except BrokenPipeError:
            raise
        except (ValueError, OSError) as error:
            note(error)
