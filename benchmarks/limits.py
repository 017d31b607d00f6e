"""Each stated limit of the real app, just under and far over. The app is killed if it passes 4 GB."""

import io
import os
import time
from collections.abc import Callable, Iterator
from functools import partial

import openpyxl
from crowd import at_once
from measuring import GPT2, SMOLLM2, print_table
from visitors import Answer, App, running_app

from gpt_decoder.dates.tables import limits as tables
from gpt_decoder.dates.transcript import MAX_TEXT_LENGTH
from gpt_decoder.ui import limits
from gpt_decoder.ui.gates import Gates

DATE = "3 mars 2021"


def workbook(cells: int) -> bytes:
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    sheet.append(["date", *"abcdefghi"])
    for _ in range(cells // 10 - 1):
        sheet.append([DATE, *range(9)])
    book.save(file)
    return file.getvalue()


def cases(app: App) -> Iterator[tuple[str, int, Callable[[int], Answer], int]]:
    """What is limited, the limit, how to ask for so much, and how many times the limit is far over."""
    chat, compare = partial(app.call, "chat", max_new_tokens=8), partial(app.call, "compare", max_new_tokens=8)

    def csv(text: str) -> Answer:
        return app.convert("a.csv", text.encode())

    def crowd(visit: Callable[[int], Answer], size: int) -> Answer:
        answers, seconds = at_once([partial(visit, index) for index in range(size)])
        refused = [answer for answer in answers if answer.error]
        if not refused:
            return Answer(seconds=seconds)
        return Answer(
            error=f"{len(refused)} of {size}: {refused[0].error}", seconds=max(each.seconds for each in refused)
        )

    def conversations(size: int) -> Answer:
        start = time.perf_counter()
        ask = partial(chat, "What is my name?", strategy="greedy")
        a_strangers_reply = ask().data
        assert not chat("My name is Zoe.", session=f"{size} 0").error
        for index in range(1, size):
            assert not chat("Hi", session=f"{size} {index}", max_new_tokens=1).error
        kept = ask(session=f"{size} 0").data[0] != a_strangers_reply[0]
        return Answer(error=None if kept else "the oldest was forgotten", seconds=time.perf_counter() - start)

    def disk(size: int) -> Answer:
        """The time is the last upload's."""
        answer, piece = Answer(), 20_000_000
        for _ in range((size - sum(file.stat().st_size for file in app.files.glob("*/*"))) // piece):
            if (answer := app.upload("a.csv", os.urandom(piece))).error:
                break
        return answer

    days = "date\n" + "".join(f"{day} mai {year}\n" for year in range(1900, 2100) for day in range(1, 29))
    queues = {
        "Chats": (Gates().chat, lambda index: chat(f"{index}: a story?", max_new_tokens=48)),
        "Comparisons": (Gates().compare, lambda index: compare(f"{index} cats")),
        "Cache measurements": (Gates().study, lambda index: app.study("cache", f"{index} chats", "french-tiny")),
        "Files": (Gates().file, lambda _: csv(days)),
    }

    yield "Characters of a message", limits.MESSAGE_CHARACTERS, lambda size: chat((" understanding" * size)[:size]), 50
    yield "Tokens of a message", limits.CHAT_CONTEXT_TOKENS - 48, lambda size: chat(" a" * size), 2
    yield "New tokens of a reply", 512, lambda size: chat("Write a long story.", max_new_tokens=size), 1000
    yield "Beams", 8, lambda size: chat(" a" * 300, strategy="beam", num_beams=size), 1000
    yield "Characters of a prompt", limits.PROMPT_CHARACTERS, lambda size: compare((" understanding" * size)[:size]), 50
    yield "Tokens of a prompt", limits.PROMPT_TOKENS, lambda size: compare(" a" * size, num_beams=8), 3
    yield "New tokens of a comparison", 128, lambda size: compare(" b" * 256, max_new_tokens=size, num_beams=8), 1000
    yield "Characters of a date", MAX_TEXT_LENGTH, lambda size: app.call("translate_date", DATE.ljust(size, ".")), 1000
    yield "Bytes of a request", limits.REQUEST_BYTES - 200, lambda size: chat("Hi", session="s", seed=" " * size), 20
    for work, (gate, visit) in queues.items():
        yield f"{work} at once", gate.capacity, partial(crowd, visit), 3
    yield "Conversations of the API", limits.SESSIONS, conversations, 3
    yield "Rows of a file", tables.MAX_ROWS, lambda size: csv("date\n" + f"{DATE}\n" * size), 6
    yield "Columns of a file", tables.MAX_COLUMNS, lambda size: csv(f"date{',x' * (size - 1)}\n{DATE}\n"), 1000
    yield (
        "Bytes of a file",
        tables.MAX_FILE_BYTES,
        lambda size: csv("date,x\n" + f"{DATE},{'x' * 187}\n" * (size // 200 - 1)),
        4,
    )
    yield "Cells of a workbook", tables.MAX_WORKBOOK_CELLS, lambda size: app.convert("a.xlsx", workbook(size)), 2
    yield "Bytes on disk", limits.STORED_FILES_BYTES - 10_000, disk, 2


def outcome(answer: Answer) -> str:
    return f"{f'refused ({answer.error})' if answer.error else 'done'} in {answer.seconds:.1f} s"


if __name__ == "__main__":
    with running_app() as app:
        # First the most that it can hold: every model, a float32 copy for attention maps, and full caches.
        for model in ("french-tiny", GPT2, SMOLLM2):
            assert not app.study("mask", "One two three", model).error
        long_chats = [
            partial(app.call, "chat", f"{index}{' a' * 1400}", max_new_tokens=512, strategy="greedy")
            for index in range(10)
        ]
        assert not any(answer.error for answer in at_once(long_chats)[0])
        print_table(
            ["Limit", "Just under", "Far over", "Peak so far (MB)"],
            (
                [
                    f"{title}: {limit:,}",
                    outcome(ask(limit)),
                    f"× {factor}: {outcome(ask(limit * factor))}",
                    app.memory("VmHWM"),
                ]
                for title, limit, ask, factor in cases(app)
            ),
        )
