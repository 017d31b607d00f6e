"""The engine against itself and transformers: sampling, a busy neighbour, long chats, the comparison, memory."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from gpt_decoder.engine.comparison import Comparison, strategies
from measuring import GPT2, SMOLLM2, in_turns, machine, print_table, ratio, seconds_of, spread
from speed_worker import Transformers

from gpt_decoder import Engine, Sampling
from gpt_decoder.kernels.team import thread_count

Row = tuple[str, str, str, str]
MEMORY = """
import sys, psutil, gpt_decoder, gpt_decoder.kernels.decoder
before = psutil.Process().memory_info()
engine = gpt_decoder.Engine.from_pretrained(sys.argv[1])
after = psutil.Process().memory_info()
print([after.rss - before.rss, after.shared - before.shared, engine._scheduler.backend.nbytes])
"""


class Bench:
    def __init__(self, text: Path, rounds: int) -> None:
        self.engine, self.rounds = Engine.from_pretrained(SMOLLM2), rounds
        self.token_ids = self.engine.tokenizer.encode(text.read_text("utf-8")[:200_000], verbose=False)
        self.starts = count(0, 41)

    def prompt(self, length: int = 16) -> list[int]:
        """Never the same twice, since the engine would not read it again."""
        return self.token_ids[next(self.starts) :][:length]

    def speed(self, tokens: int = 128, **settings: Any) -> float:
        sampling = Sampling(min_new_tokens=tokens, max_new_tokens=tokens, **settings or {"temperature": 0})
        return tokens / seconds_of(lambda: self.engine.generate(self.prompt(), sampling))

    def compared(self, title: str, measure: Any, baseline: Any) -> Row:
        ours, other = in_turns({"ours": measure, "other": baseline}, self.rounds).values()
        return title, spread(ours), spread(other), f"{ratio(ours, other):.2f}"

    def beside_a_busy_process(self) -> float:
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
            try:
                return self.speed()
            finally:
                neighbour.kill()

    def first_token_milliseconds(self) -> list[float]:
        """For each of ten turns: a message of 24 tokens, and a reply of 48."""
        messages, waits = [], []
        for _ in range(10):
            messages.append({"role": "user", "content": self.engine.tokenizer.decode(self.prompt(24))})
            start = time.perf_counter()
            stream = self.engine.stream(messages, Sampling(temperature=0, min_new_tokens=48, max_new_tokens=48))
            first = next(stream)
            waits.append(1000 * (time.perf_counter() - start))
            messages.append({"role": "assistant", "content": first.text + "".join(step.text for step in stream)})
        return waits

    def five_strategies(self, model: str) -> Row:
        engine, prompt = Engine.from_pretrained(model), "I enjoy walking by the river because"

        def milliseconds(work: Any) -> float:
            engine._scheduler.prefixes.entries.clear()
            return 1000 * seconds_of(work)

        return self.compared(
            f"Five strategies together, over one after another: {Path(model).name} (ms)",
            lambda: milliseconds(lambda: list(Comparison(engine, prompt, strategies()).run())),
            lambda: milliseconds(lambda: [engine.generate(prompt, each) for each in strategies().values()]),
        )

    def rows(self) -> Iterator[Row]:
        reference = Transformers(SMOLLM2, Path(), thread_count())
        yield self.compared(
            "64 tokens, over transformers' float32 `generate` (tokens/s)",
            lambda: self.speed(64),
            lambda: 64 / seconds_of(lambda: reference.batch([self.prompt()], 64)),
        )
        yield self.compared(
            "Top-p 0.9 with step records, over greedy (tokens/s)", lambda: self.speed(top_p=0.9), self.speed
        )
        yield self.compared("Beside one busy process, over quiet (tokens/s)", self.beside_a_busy_process, self.speed)
        first, *_, tenth = zip(*(self.first_token_milliseconds() for _ in range(self.rounds)), strict=True)
        yield (
            "First token of the tenth turn, over the first's (ms)",
            spread(tenth),
            spread(first),
            f"{ratio(tenth, first):.2f}",
        )
        for model in (GPT2, SMOLLM2):
            yield self.five_strategies(model)
        for model in (GPT2, SMOLLM2):
            printed = subprocess.check_output([sys.executable, "-c", MEMORY, model], stderr=subprocess.DEVNULL)
            held, mapped, weights = (size / 1e6 for size in json.loads(printed))
            title = f"Memory held after loading, over the int8 weights: {Path(model).name} (MB)"
            for words, size in ((title, held), ("The same, less the pages of shared libraries", held - mapped)):
                yield words, f"{size:.0f}", f"{weights:.0f}", f"{size / weights:.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="where prompts come from, such as wiki.test.raw")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(machine())
    print_table(["What", "Measured", "Baseline", "Ratio"], Bench(options.text, options.rounds).rows())
