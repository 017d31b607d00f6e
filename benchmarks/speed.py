"""Us, transformers and four 8-bit peers: the same model, prompts and threads, in turns. Run install_peers.sh first."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import snapshot_download
from measuring import SMOLLM2, in_turns, machine, print_table, ratio, seconds_of, spread
from peers import PEERS
from transformers import AutoConfig, AutoTokenizer

from gpt_decoder.decoding.metrics import kl_divergence
from gpt_decoder.kernels.compiling import DOT_PRODUCT
from gpt_decoder.kernels.team import thread_count

US, REFERENCE = "gpt-decoder", "transformers, float32"
# Each engine's class in the worker, and the settings to try. For each work, the fastest of them is kept.
ENGINES: dict[str, tuple[str, list[dict[str, Any]]]] = {
    US: ("Ours", [{}]),
    REFERENCE: ("Transformers", [{}]),
    "llama.cpp": ("LlamaCpp", [{"flash_attention": False}, {"flash_attention": True}]),
    "CTranslate2": ("CTranslate2", [{"packed_mkl": False}, {"packed_mkl": True}]),
    "ONNX Runtime GenAI": ("OnnxRuntime", [{}]),
    "OpenVINO GenAI": ("OpenVino", [{"paged_attention": False}, {"paged_attention": True}]),
}
WORKS = {  # title, prompts, their length, new tokens
    "stream": ("One stream", 1, 16, 128),
    "beams": ("4 beams (steps)", 1, 16, 64),
    "batch": ("8 streams", 8, 16, 64),
    "prompt": ("Prompt of 256", 1, 256, 1),
    "far": ("At position 2,000", 1, 2000, 32),
}
NO_TELEMETRY = {"CI": "true", "ORT_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1"}


class Worker:
    def __init__(self, name: str, settings: dict[str, Any], source: str, folder: Path, log: Any) -> None:
        python = sys.executable if name in (US, REFERENCE) else PEERS / "engines/bin/python"
        arguments = json.dumps([ENGINES[name][0], source, str(folder), thread_count(), settings])
        self.settings = settings
        self.process: Any = subprocess.Popen(
            [python, Path(__file__).with_name("speed_worker.py"), arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            env=os.environ | NO_TELEMETRY,
            text=True,
            bufsize=1,
        )

    def ask(self, work: str, prompts: list[list[int]], **more: Any) -> Any:
        print(json.dumps({"work": work, "prompts": prompts, **more}), file=self.process.stdin)
        if not (answer := self.process.stdout.readline()):
            raise BrokenPipeError(f"A worker failed at '{work}': see {PEERS / 'workers.log'}.")
        return json.loads(answer)


def start_workers(model: str, source: str, names: list[str]) -> Iterator[tuple[str, list[Worker]]]:
    with (PEERS / "workers.log").open("w") as log:
        for name in names:
            workers = []
            for settings in ENGINES[name][1]:
                worker = Worker(name, settings, source, PEERS / "models" / Path(model).name, log)
                try:
                    worker.ask("stream", [[11, 12, 13, 14]], count=8)  # converts, loads and warms up
                    workers.append(worker)
                except BrokenPipeError:
                    print(f"{name} {settings or ''} does not run this model: see {log.name}.")
            if workers:
                yield name, workers


def read_bandwidth() -> float:
    """Bytes per second, with as many threads as the engines have, from buffers larger than the CPU's caches."""
    buffers = [np.ones(2**27, np.int32) for _ in range(thread_count())]
    with ThreadPoolExecutor(len(buffers)) as pool:
        best = min(seconds_of(lambda: list(pool.map(np.max, buffers))) for _ in range(10))
    return sum(buffer.nbytes for buffer in buffers) / best


def measure(work: str, engines: dict[str, list[Worker]], text: list[int], rounds: int) -> dict[str, list[float]]:
    _, prompts, length, new_tokens = WORKS[work]
    starts: dict[Worker, Iterator[int]] = {}

    def run(worker: Worker) -> float:
        # The same series of prompts for each engine, and none twice, which a prefix cache would skip.
        series = starts.setdefault(worker, count(3000 * list(WORKS).index(work), 37))
        return worker.ask(work, [text[next(series) :][:length] for _ in range(prompts)], count=new_tokens)

    chosen = {}
    for name, workers in engines.items():
        trials = {worker: run(worker) for worker in workers}
        if None not in trials.values():
            chosen[name] = max(trials, key=trials.__getitem__)
    print(WORKS[work][0], {name: worker.settings for name, worker in chosen.items() if worker.settings}, flush=True)
    return in_turns({name: partial(run, worker) for name, worker in chosen.items()}, rounds)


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
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(WORKS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    source = snapshot_download(
        options.model, allow_patterns=["*.json", "model*.safetensors", "*.txt"], ignore_patterns="*/*"
    )
    text = AutoTokenizer.from_pretrained(source).encode(options.text.read_text("utf-8")[:100_000], verbose=False)
    context = AutoConfig.from_pretrained(source).max_position_embeddings
    print(f"{options.model} on {machine()}; {thread_count()} threads; our kernels use {DOT_PRODUCT}.")

    engines = dict(start_workers(options.model, source, list(ENGINES)))
    works = [work for work in options.works if sum(WORKS[work][2:]) <= context]
    speeds = {work: measure(work, engines, text, options.rounds) for work in works}
    divergences = distances(engines, text[:512])
    rows = [
        [
            name,
            *(spread(each[name]) if name in each else "none" for each in speeds.values()),
            f"{divergences[name]:.4f}",
        ]
        for name in engines
    ]
    ratios = [min(ratio(each[US], each[name]) for name in each if name != US) for each in speeds.values()]
    rows.append(["Ours over the fastest other", *(f"{value:.2f}" for value in ratios), ""])
    print_table(["Tokens per second", *(WORKS[work][0] for work in works), "KL from float32"], rows)
    if "stream" in speeds:
        read, most = statistics.median(speeds["stream"][US]) * engines[US][0].ask("weight bytes", []), read_bandwidth()
        print(f"\nOne stream reads weights at {read / 1e9:.1f} GB/s: {read / most:.0%} of {most / 1e9:.1f} GB/s.")


if __name__ == "__main__":
    main()
