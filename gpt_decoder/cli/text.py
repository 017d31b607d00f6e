"""gpt-decoder app, and gpt-decoder generate."""

import dataclasses
import json
import sys
from argparse import Namespace
from inspect import signature
from typing import Any

from tqdm import tqdm

from ..chat.language import with_system_prompt
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..text.prompts import Prompt


def run_app(options: Namespace) -> None:
    from ..ui.app import launch

    launch(
        options.model,
        options.other_models,
        host=options.host,
        port=options.port,
        open_browser=options.open,
        weights=options.weights,
        device=options.device,
        documents=options.documents,
    )


def sampling_settings(options: Namespace) -> dict[str, Any]:
    """Those that the command line gives."""
    settings = {field.name: getattr(options, field.name, None) for field in dataclasses.fields(Sampling)}
    return {name: value for name, value in settings.items() if value is not None}


def engine_options(options: Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in ("weights", "cache", "device", "draft")}


def load_engine(options: Namespace) -> Engine:
    with tqdm(
        total=100, delay=5, leave=False, bar_format="Packing the weights, once: {percentage:.0f}%", disable=None
    ) as bar:

        def show(stage: str, share: float) -> None:
            bar.update(100 * share - bar.n if stage == "packing" else 0)

        engine = Engine.from_pretrained(options.model, **engine_options(options), on_progress=show)
    print(f"{options.model}: {engine.path}", file=sys.stderr)
    return engine


def run_generate(options: Namespace) -> None:
    given = sampling_settings(options)
    if options.compare:
        from ..study.comparison import ComparisonRun, strategies  # This loads all of `study`, which takes time.

        if unused := set(given) - set(signature(strategies).parameters):
            raise ValueError(f"--compare has no column that uses {', '.join(sorted(unused))}.")
    samplings = strategies(**given) if options.compare else {"alone": Sampling(**given)}
    if options.prompt is None and sys.stdin.isatty():
        raise ValueError("The prompt is empty. Give it as an argument, or on standard input.")
    text = sys.stdin.read().removesuffix("\n") if options.prompt is None else options.prompt
    prompt: Prompt = text
    if options.chat or options.system:
        prompt = with_system_prompt(options.model, [{"role": "user", "content": text}], options.system)

    engine = load_engine(options)
    if options.compare:
        comparison = ComparisonRun(engine, prompt, samplings)
        for _ in comparison.run():
            pass
        print(json.dumps(comparison.records()) if options.json else _table(comparison.columns()))
    elif options.json:
        print(json.dumps(dataclasses.asdict(engine.generate(prompt, samplings["alone"]))))
    else:
        for step in engine.stream(prompt, samplings["alone"]):
            print(step.text, end="", flush=True)
        print()
        if step.finish_reason == "length":
            print("(stopped at max_new_tokens, or at the end of the model's context)", file=sys.stderr)


def _table(columns: dict[str, dict[str, Any]]) -> str:
    lines = ["strategy     perplexity  repetition  distinct-1  distinct-2   ended  tokens/s"]
    lines += [
        f"{name:<12}{each['perplexity']:>11.2f}{each['repetition']:>12.0%}{each['distinct_1']:>12.0%}"
        f"{each['distinct_2']:>12.0%}{each['finish_reason']:>8}{each['tokens_per_second']:>10.0f}"
        for name, each in columns.items()
    ]
    return "\n".join([*lines, *(f"\n{name}: {each['text']!r}" for name, each in columns.items())])
