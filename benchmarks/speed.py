"""Us, transformers and five other engines, in turns, with the same model and threads. Run install_peers.sh first."""

import argparse
import statistics
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from hardware import peak_products, read_bandwidth
from measuring import SMOLLM2, downloaded, in_turns, machine, print_table, ratio, spread
from transformers import AutoConfig, AutoTokenizer
from workers import EARLIER, ENGINES, IK, OTHER_PATHS, REFERENCE, US, Worker, start_workers

from gpt_decoder.decoding.metrics import kl_divergence
from gpt_decoder.kernels.compiling import DOT_PRODUCT
from gpt_decoder.kernels.team import thread_count

EIGHT_BITS = [US, REFERENCE, IK, "llama.cpp", "CTranslate2", "ONNX Runtime GenAI", "OpenVINO GenAI"]
WORKS = {  # title, prompts, their length, new tokens
    "stream": ("One stream", 1, 16, 128),
    "beams": ("4 beams (steps)", 1, 16, 64),
    "batch": ("8 streams", 8, 16, 64),
    "prompt": ("Prompt of 256", 1, 256, 1),
    "long-prompt": ("Prompt of 512", 1, 512, 1),
    "short-stream": ("One stream of 48", 1, 4, 48),
    "far": ("At position 2,000", 1, 2000, 32),
    "python": ("Python's part of a step (µs)", 1, 16, 64),
}
# The machine's limit for a work takes its turn with the engines, because it too changes from minute to minute.
LIMITS = {
    "stream": read_bandwidth,
    "short-stream": read_bandwidth,
    "prompt": peak_products,
    "long-prompt": peak_products,
}


def can_do(engine: str, work: str) -> bool:
    kind = ENGINES[engine][0]
    if kind == "IkLlamaCpp":
        return "stream" in work or "prompt" in work
    return kind == "Ours" if work == "python" else (kind, work) != ("LlamaCpp", "beams")


def fastest(workers: list[Worker], run: Callable[[Worker], float]) -> Worker:
    """Choose among an engine's settings. A single trial of each would often choose a slower one by chance."""
    if len(workers) == 1:
        return workers[0]
    trials = [[run(worker) for worker in workers] for _ in range(3)]
    return workers[np.median(trials, axis=0).argmax()]


def measure(work: str, engines: dict[str, list[Worker]], text: list[int], rounds: int) -> dict[str, list[float]]:
    _, prompts, length, new_tokens = WORKS[work]
    starts: dict[Worker, Iterator[int]] = {}

    def run(worker: Worker) -> float:
        # The same series of prompts for each engine, and none twice, which a prefix cache would skip.
        series = starts.setdefault(worker, count(3000 * list(WORKS).index(work), 37))
        return worker.ask(work, [text[next(series) :][:length] for _ in range(prompts)], count=new_tokens)

    chosen = {}
    for name, workers in engines.items():
        if can_do(name, work):
            chosen[name] = fastest(workers, run)
    print(WORKS[work][0], {name: worker.settings for name, worker in chosen.items() if worker.settings}, flush=True)
    measures = {name: partial(run, worker) for name, worker in chosen.items()}
    return in_turns(measures | ({"limit": LIMITS[work]} if work in LIMITS else {}), rounds)


def distances(engines: dict[str, list[Worker]], token_ids: list[int]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        files = {name: f"{scratch}/{index}.npy" for index, name in enumerate(engines)}
        for name, workers in engines.items():
            workers[0].ask("logits", [token_ids], file=files[name])
        return {name: kl_divergence(np.load(files[REFERENCE]), np.load(file)) for name, file in files.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="where prompts come from, such as wiki.test.raw")
    parser.add_argument("--model", default=SMOLLM2)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=["stream", "beams", "batch", "prompt", "far"])
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=EIGHT_BITS, help="the first is compared")
    parser.add_argument("--paths", action="store_true", help="also time the other instruction paths of this CPU")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    source = downloaded(options.model).folder
    text = AutoTokenizer.from_pretrained(source).encode(options.text.read_text("utf-8")[:100_000], verbose=False)
    context = AutoConfig.from_pretrained(source).max_position_embeddings
    print(f"{options.model} on {machine()}; {thread_count()} threads; our kernels use {DOT_PRODUCT}.")

    engines = dict(start_workers(options.model, source, [*options.engines, *(OTHER_PATHS if options.paths else ())]))
    works = [work for work in options.works if sum(WORKS[work][2:]) <= context]
    speeds = {work: measure(work, engines, text, options.rounds) for work in works}
    ours, columns = options.engines[0], [WORKS[work][0] for work in works]
    rows = [
        [name, *(spread(each[name], 1) if name in each else "none" for each in speeds.values())] for name in engines
    ]
    variants = [name for name in engines if name != ours and ENGINES[name][0] == "Ours"]
    groups = {"the fastest peer": engines.keys() - {ours, *variants}} | {name: {name} for name in variants}
    for title, names in groups.items():
        ratios = [[ratio(each[ours], each[name]) for name in names & each.keys()] for each in speeds.values()]
        rows.append([f"Ours over {title}", *(f"{min(each):.2f}" if each else "none" for each in ratios)])
    if REFERENCE in engines:
        divergences = distances(
            {name: each for name, each in engines.items() if name != EARLIER and can_do(name, "logits")}, text[:512]
        )
        columns.append("KL from float32")
        rows = [[*row, f"{divergences[row[0]]:.4f}" if row[0] in divergences else ""] for row in rows]
    print_table(["Tokens per second", *columns], rows)
    for work in speeds.keys() & {"stream", "short-stream"}:
        read = statistics.median(speeds[work][ours]) * engines[ours][0].ask("weight bytes", [])
        most = statistics.median(speeds[work]["limit"])
        print(f"\nOne stream reads weights at {read / 1e9:.1f} GB/s: {read / most:.0%} of {most / 1e9:.1f} GB/s.")
    for work in speeds.keys() & {"prompt", "long-prompt"}:
        done = statistics.median(speeds[work][ours]) * engines[ours][0].ask("products", [])
        most = statistics.median(speeds[work]["limit"])
        print(f"\n{WORKS[work][0]}: {done / 1e9:.0f} billion byte products a second, {done / most:.0%} of the peak.")


if __name__ == "__main__":
    main()
