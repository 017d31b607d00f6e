"""A long run of the real app, with cancels, dropped connections and bad requests among the good ones."""

import argparse
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

from crowd import MESSAGES
from measuring import print_table
from visitors import App, running_app

from gpt_decoder.ui.gates import Gates

VISITORS = 30
BAD = [
    ("chat", ""),
    ("chat", "x" * 9000),
    ("compare", "word " * 390),
    ("translate_date", "x" * 500),
    ("chat", None),
    ("compare", [1]),
]


def visit(app: App, seed: int, deadline: float) -> Counter[str]:
    random, outcomes, session = Random(seed), Counter[str](), uuid.uuid4().hex
    while time.monotonic() < deadline:
        kind = random.choices(("chat", "compare", "date", "file", "cancel", "drop", "bad"), (6, 1, 4, 1, 2, 2, 3))[0]
        message = f"{random.choice(MESSAGES)} Use the number {random.randrange(1000)}."
        if kind == "chat":
            session = session if random.random() < 0.8 else uuid.uuid4().hex
            answer = app.call("chat", message, session=session, max_new_tokens=48)
        elif kind == "compare":
            answer = app.call("compare", message, max_new_tokens=24)
        elif kind == "date":
            answer = app.call("translate_date", f"{random.randint(1, 31)} mai {random.randint(1000, 2199)}")
        elif kind == "file":
            answer = app.convert(
                "a.csv", ("date\n" + "".join(f"3 mai {random.randint(1000, 2199)}\n" for _ in range(100))).encode()
            )
        elif kind == "bad":
            answer = app.call(*random.choice(BAD))
        else:
            answer = app.call(random.choice(("chat", "chat", "compare")), message, leave=kind, max_new_tokens=128)
        outcomes[f"{kind}: {'refused' if kind == 'bad' and answer.error else answer.error or 'done'}"] += 1
        time.sleep(random.uniform(0, 10))
    return outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=15)
    minutes = parser.parse_args().minutes
    with running_app() as app, ThreadPoolExecutor(VISITORS) as pool:
        visits = [pool.submit(visit, app, seed, time.monotonic() + 60 * minutes) for seed in range(VISITORS)]
        peaks = [max(time.sleep(1) or app.memory() for _ in range(60)) for _ in range(minutes)]
        print_table(
            ["Request and outcome", "Count"], sorted(sum((each.result() for each in visits), Counter()).items())
        )
        print(f"\nMost memory in each minute (MB): {peaks}")
        time.sleep(3)
        print(f"CPU used in the 5 s after the last visitor: {app.process.cpu_percent(5):.0f}% of a core.")
        # An abandoned run uses no CPU while nobody drives the batch, but it would still hold a place.
        chats = list(
            ThreadPoolExecutor(64).map(
                lambda _: app.call("chat", "Hi", max_new_tokens=32), range(Gates().chat.capacity)
            )
        )
        print(
            f"A full queue of {len(chats)} chats afterwards: {sum(each.error is not None for each in chats)} refused."
        )
