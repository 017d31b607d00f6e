"""gpt-decoder chat: a conversation in the terminal."""

import contextlib
import json
import re
import sys
from argparse import Namespace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ..chat.catalog import profile
from ..chat.replies import fit_conversation, split_thinking
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from .text import load_engine, sampling_settings

HELP = "/retry  /clear  /save FILE  /quit. Ctrl-C stops a reply, and Ctrl-D leaves."
TERMINAL_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a reply must not drive the terminal


def note(text: object) -> None:
    print(text, file=sys.stderr)


class Conversation:
    def __init__(self, engine: Engine, sampling: Sampling, system: str | None, think: bool) -> None:
        self.engine, self.sampling, self.options = engine, sampling, {"enable_thinking": think}
        self.system = [{"role": "system", "content": system}] if system else []
        self.turns: list[dict[str, Any]] = []

    def answer(self, earlier: list[dict[str, Any]], message: str) -> None:
        """The conversation changes only once the reply has begun."""
        turns = [*earlier, {"role": "user", "content": message}]
        context = self.engine.capacity(num_beams=self.sampling.num_beams)
        limit = context - min(self.sampling.max_new_tokens, context // 2)
        prompt, dropped = fit_conversation(self.engine, self.system + turns, limit, self.options)
        if dropped:
            note(f"(the {dropped} oldest messages no longer fit in the context)")
        text, ending = "", "stopped"
        stream: Any = self.engine.stream(prompt, self.sampling, chat_template_kwargs=self.options)
        with contextlib.suppress(KeyboardInterrupt), contextlib.closing(stream):
            for step in stream:
                text, ending = text + step.text, step.finish_reason or ending
                print(TERMINAL_CONTROLS.sub("", step.text), end="", flush=True)
        print()
        if ending in ("stopped", "length"):
            note("(stopped)" if ending == "stopped" else "(stopped at the length limit)")
        if text:
            self.turns = [*turns, {"role": "assistant", "content": split_thinking(text)[1]}]

    def save(self, name: str) -> None:
        """As one line of the JSON Lines that train reads. A file that exists is added to."""
        if not name or not self.turns:
            raise ValueError("Name a file, as in /save chats.jsonl." if self.turns else "There is nothing to save yet.")
        with Path(name).expanduser().open("a", encoding="utf-8") as file:
            print(json.dumps({"messages": self.system + self.turns}, ensure_ascii=False), file=file)
        note(f"(saved in {name})")

    def obey(self, line: str) -> None:
        command, _, argument = line.partition(" ")
        if command == "/retry":
            if not self.turns:
                raise ValueError("There is nothing to retry yet.")
            self.answer(self.turns[:-2], self.turns[-2]["content"])
        elif command == "/clear":
            self.turns = []
            note("(cleared)")
        elif command == "/save":
            self.save(argument.strip().strip("\"'"))
        elif re.fullmatch(r"/\w+", line) or (command.startswith("/") and get_close_matches(command, ["/save"])):
            note(HELP)
        elif line:
            self.answer(self.turns, line)


def run_chat(options: Namespace) -> None:
    with contextlib.suppress(ImportError):  # Windows has no readline, and edits lines by itself
        import readline  # importing it gives input() its editing keys and history

        readline.parse_and_bind("set enable-bracketed-paste on")  # several pasted lines are one message
    known = profile(options.model)
    suited: dict[str, Any] = {"temperature": known.temperature, "top_p": known.top_p, "max_new_tokens": 1024}
    sampling, system = Sampling(**suited | sampling_settings(options)), options.system or known.system_prompt.get("en")
    conversation = Conversation(load_engine(options), sampling, system, options.think)
    if not conversation.engine.tokenizer.chat_template:
        note("This model does not chat: it continues each line that you write.")
    note(HELP)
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
