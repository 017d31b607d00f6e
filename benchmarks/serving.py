"""The OpenAI server: beside the engine, beside llama.cpp's server, and under lm-evaluation-harness."""

import argparse
import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path

import httpx2
from measuring import SMOLLM2, downloaded, in_turns, machine, print_table, ratio, seconds_of, spread
from peers import PEERS
from servers import llama_server, our_server
from workers import NO_TELEMETRY

from gpt_decoder import Engine, Sampling

PARTS = ("stream", "crowd", "harness")
CLIENTS, NEW_TOKENS = 32, 64
STARTS = count(1000, 16)
HTTP = httpx2.Client(timeout=600, limits=httpx2.Limits(max_keepalive_connections=0))


def fresh_prompt() -> list[int]:
    return list(range(start := next(STARTS), start + 16))


def stream(url: str, tokens: int, **fixed: object) -> None:
    asked = {"model": SMOLLM2, "prompt": fresh_prompt(), "temperature": 0, "max_tokens": tokens, "stream": True} | fixed
    with HTTP.stream(
        "POST", f"{url}/v1/completions", json=asked | {"stream_options": {"include_usage": True}}
    ) as response:
        *_, last, _ = (line for line in response.raise_for_status().iter_lines() if line)
    assert json.loads(last.removeprefix("data: "))["usage"]["completion_tokens"] == tokens


def crowd(url: str, **fixed: object) -> float:
    with ThreadPoolExecutor(CLIENTS) as pool:
        return (
            CLIENTS
            * NEW_TOKENS
            / seconds_of(lambda: list(pool.map(lambda _: stream(url, NEW_TOKENS, **fixed), range(CLIENTS))))
        )


def report(title: str, ours: list[float], baseline: list[float]) -> None:
    row = [title, spread(ours), spread(baseline), f"{ratio(ours, baseline):.2f}"]
    print_table(["Tokens per second", "Measured", "Baseline", "Ratio"], [row])


def beside_the_engine() -> None:
    engine, sampling = Engine.from_pretrained(SMOLLM2, draft="off"), Sampling(0, min_new_tokens=128, max_new_tokens=128)
    with our_server(SMOLLM2, "--draft", "off") as (url, _):
        measures = {
            "http": lambda: 128 / seconds_of(lambda: stream(url, 128, min_tokens=128)),
            "engine": lambda: 128 / seconds_of(lambda: list(engine.stream(fresh_prompt(), sampling))),
        }
        report("One stream, over the engine's", *in_turns(measures, rounds=7).values())


def beside_llama_cpp() -> None:
    with ExitStack() as servers:
        ours, _ = servers.enter_context(our_server(SMOLLM2, "--draft", "off"))
        measures = {"ours": partial(crowd, ours, min_tokens=NEW_TOKENS)}
        for name, options in {"split": ("--no-kv-unified",), "unified": ("--kv-unified",)}.items():
            url, _ = servers.enter_context(
                llama_server(SMOLLM2, "--parallel", CLIENTS, "--ctx-size", 256 * CLIENTS, *options)
            )
            measures[name] = partial(crowd, url, ignore_eos=True)
        mine, *others = in_turns(measures, rounds=3).values()
    report(f"{CLIENTS} clients, over llama.cpp's server", mine, max(others, key=lambda other: ratio(other, mine)))


def harness(text: Path) -> None:
    """The task is to pick a sentence's true ending among four."""
    sentences = [words for line in text.read_text("utf-8").split(" . ") if 20 < len(words := line.split()) < 32][:100]
    endings = [" ".join(words[-5:]) for words in sentences]
    with tempfile.TemporaryDirectory() as scratch:
        items = [
            {
                "start": " ".join(words[:-5]),
                "endings": [endings[index - (index - offset) % 4] for offset in range(4)],
                "label": index % 4,
            }
            for index, words in enumerate(sentences)
        ]
        Path(scratch, "items.jsonl").write_text("\n".join(map(json.dumps, items)), "utf-8")
        task = {
            "task": "endings",
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": f"{scratch}/items.jsonl"}},
        }
        task |= {"test_split": "test", "output_type": "multiple_choice", "metric_list": [{"metric": "acc"}]}
        task |= {"doc_to_text": "start", "doc_to_choice": "endings", "doc_to_target": "label"}
        Path(scratch, "endings.yaml").write_text(json.dumps(task), "utf-8")

        def run(title: str, backend: str, arguments: str) -> list[str]:
            output = Path(scratch, title)
            command = [
                PEERS / "harness/bin/lm_eval",
                "--model",
                backend,
                "--model_args",
                arguments,
                "--tasks",
                "endings",
            ]
            command += ["--include_path", scratch, "--batch_size", "16", "--device", "cpu", "--output_path", output]
            with (PEERS / "harness.log").open("w") as log:
                environment = os.environ | NO_TELEMETRY | {"HF_DATASETS_OFFLINE": "1"}
                seconds = seconds_of(
                    lambda: subprocess.run(command, check=True, stdout=log, stderr=log, env=environment)
                )
            return [
                title,
                f"{json.loads(next(output.rglob('results*.json')).read_bytes())['results']['endings']['acc,none']:.2f}",
                f"{seconds:.0f}",
            ]

        folder = downloaded(SMOLLM2).folder
        rows = [run("hf, float32", "hf", f"pretrained={folder},dtype=float32")]
        for weights in ("float32", "int8"):
            with our_server(SMOLLM2, "--weights", weights) as (url, _):
                rows.append(
                    run(
                        f"ours, {weights}",
                        "local-completions",
                        f"model={SMOLLM2},tokenizer={folder},base_url={url}/v1/completions",
                    )
                )
    print_table(["lm-evaluation-harness", "Accuracy on 100 items", "Seconds, its start included"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="wiki.test.raw")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    print(machine())
    for part in options.parts:
        {"stream": beside_the_engine, "crowd": beside_llama_cpp, "harness": partial(harness, options.text)}[part]()
