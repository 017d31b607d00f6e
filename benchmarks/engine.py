"""The engine against itself and transformers: sampling, a busy neighbour, long chats, the comparison, the pool."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from measuring import SMOLLM2, in_turns, machine, print_table, ratio, seconds_of, spread
from speed_worker import Transformers

from gpt_decoder import Engine, Sampling
from gpt_decoder.kernels.team import thread_count
from gpt_decoder.study.comparison import ComparisonRun, strategies

Row = tuple[str, str, str, str]


class Bench:
    def __init__(self, text: Path, rounds: int) -> None:
        self.engine, self.rounds = Engine.from_pretrained(SMOLLM2, draft="off"), rounds
        self.token_ids = self.engine.tokenizer.encode(text.read_text("utf-8")[:600_000], verbose=False)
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

    def cold(self, work: Callable[[Engine], object]) -> Callable[[], float]:
        """Times the work, in milliseconds, with nothing in the cache."""

        def milliseconds() -> float:
            self.engine.scheduler.allocator.reset()
            return 1000 * seconds_of(lambda: work(self.engine))

        return milliseconds

    def five_strategies(self) -> Row:
        prompt = "I enjoy walking by the river because"
        return self.compared(
            "Five strategies together, over one after another (ms)",
            self.cold(lambda engine: list(ComparisonRun(engine, prompt, strategies()).run())),
            self.cold(lambda engine: [engine.generate(prompt, each) for each in strategies().values()]),
        )

    def scheduling_rows(self) -> Iterator[Row]:
        def many(prompts: list[list[int]], **settings: Any) -> Callable[[], float]:
            return self.cold(lambda engine: engine.generate_many(prompts, Sampling(temperature=0, **settings)))

        def end_after_30(input_ids: Any, scores: Any) -> Any:
            if input_ids.shape[1] == 8 + 29:
                scores[0, min(self.engine.end_tokens)] = 1000
            return scores

        short, stopping = (
            [self.prompt(8) for _ in range(1000)],
            {"min_new_tokens": 29, "logits_processors": [end_after_30]},
        )
        yield self.compared(
            "64 replies of 30 tokens: `max_new_tokens` of 4,000, over 64 (ms)",
            *(many(short[:64], max_new_tokens=most, **stopping) for most in (4000, 64)),
        )
        shared, eight = self.prompt(1000), {"min_new_tokens": 8, "max_new_tokens": 8}
        yield self.compared(
            "30 prompts that share 1,000 tokens, over one of them (ms)",
            *(many([shared + own for own in short[:size]], **eight) for size in (30, 1)),
        )
        yield self.compared(
            "1,000 prompts, over 100 (ms)",
            *(many(short[:size], min_new_tokens=2, max_new_tokens=2) for size in (1000, 100)),
        )
        yield self.compared(
            "Scoring 4 continuations of 8 tokens, over reading their prompt of 500 (ms)",
            self.cold(lambda engine: engine.score(shared[:500], short[:4])),
            many([shared[:500]], max_new_tokens=1),
        )

    def rows(self) -> Iterator[Row]:
        yield from self.scheduling_rows()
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
        yield self.five_strategies()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="where prompts come from, such as wiki.test.raw")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(machine())
    print_table(["What", "Measured", "Baseline", "Ratio"], Bench(options.text, options.rounds).rows())
