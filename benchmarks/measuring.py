"""What the benchmarks share: timing in turns, and printing tables."""

import os
import platform
import re
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

SMOLLM2, GPT2 = "HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2"
GRANITE, SMOLLM2_LARGE = "ibm-granite/granite-4.0-350m", "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMOLLM3 = "HuggingFaceTB/SmolLM3-3B"


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    """Each measure once in each round, so that a slow minute of the machine costs them all alike."""
    results: dict[str, list[float]] = {name: [] for name in measures}
    for _ in range(rounds):
        for name, measure in measures.items():
            time.sleep(0.2)  # for the last one's threads to stop spinning
            results[name].append(measure())
    return results


def spread(values: Sequence[float], decimals: int = 0) -> str:
    return f"{statistics.median(values):,.{decimals}f} ({min(values):,.{decimals}f} to {max(values):,.{decimals}f})"


def ratio(values: Sequence[float], others: Sequence[float]) -> float:
    return statistics.median(values) / statistics.median(others)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """In Markdown, as the docs have it."""
    print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return f"{name[1] if name else platform.processor()}, {os.cpu_count()} cores"


def downloaded(model: str) -> Any:
    from gpt_decoder.loading.model_files import ModelFiles  # the peers' environment imports this file too

    files = ModelFiles(model)
    files.fetch_weights()
    return files
