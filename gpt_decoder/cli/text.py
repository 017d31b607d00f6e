"""gpt-decoder app, and gpt-decoder generate."""

import dataclasses
import json
import os
import sys
from argparse import ArgumentParser, Namespace
from inspect import signature
from typing import Any

from ..decoding.sampling import Sampling
from ..engine.backends import WEIGHTS
from ..engine.engine import CACHES, Engine
from ..engine.loading import DEFAULT_MODEL
from ..engine.prompts import Prompt
from ..study.comparison import Comparison, strategies

MODEL_HELP = f"a Hub name, a folder or french-tiny (default: $GPT_DECODER_MODEL, or {DEFAULT_MODEL})"
SAMPLING_FLAGS = {
    "temperature": (float, "0 is greedy (default: 1)"),
    "top_k": (int, "keep the k likeliest tokens"),
    "top_p": (float, "keep the likeliest tokens that together reach p"),
    "min_p": (float, "keep tokens at least this share as likely as the best"),
    "repetition_penalty": (float, "above 1, discourage tokens already seen"),
    "no_repeat_ngram_size": (int, "never repeat a run of this many tokens"),
    "num_beams": (int, "above 1, beam search"),
    "length_penalty": (float, "for beam search: higher favours longer texts"),
    "min_new_tokens": (int, "no end token before this many"),
    "max_new_tokens": (int, "default: 256, or 64 with --compare"),
    "seed": (int, "makes sampling repeatable"),
}


def _declare_hardware(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", choices=WEIGHTS, default="auto", help="default: int8 on a CPU, 16 bits on a GPU")
    parser.add_argument("--device", help="cpu, or a GPU such as cuda or mps (default: a CUDA GPU if one works)")


def _stop_strings(text: str) -> list[str]:
    r"""A shell passes '\n' on as two characters. That stops at a newline too."""
    return list(dict.fromkeys([text, text.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r")]))


def declare_app(parser: ArgumentParser) -> None:
    """Serve the web app: chat, decoding strategies and dates."""
    parser.add_argument(
        "--model", help="the chat model: a Hub name or a folder (default: $GPT_DECODER_MODEL, or granite-4.0-350m)"
    )
    _declare_hardware(parser)
    parser.add_argument(
        "--other-models",
        nargs="*",
        metavar="MODEL",
        help="also offer these (default: SmolLM3, SmolLM2, GPT-2 and french-tiny)",
    )
    parser.add_argument("--host", help="default: 127.0.0.1; 0.0.0.0 lets other machines in")
    parser.add_argument("--port", type=int, help="default: 7860")
    parser.add_argument("--open", action="store_true", help="open the page in a browser")
    parser.set_defaults(run=_app)


def _app(options: Namespace) -> None:
    from ..ui.app import launch

    launch(
        options.model,
        options.other_models,
        host=options.host,
        port=options.port,
        open_browser=options.open,
        weights=options.weights,
        device=options.device,
    )


def declare_generate(parser: ArgumentParser) -> None:
    """Continue a text, answer a message, or compare five decoding strategies."""
    parser.add_argument("prompt", nargs="?", help="default: standard input")
    parser.add_argument("--model", default=os.environ.get("GPT_DECODER_MODEL") or DEFAULT_MODEL, help=MODEL_HELP)
    parser.add_argument("--chat", action="store_true", help="answer the prompt as a message, rather than continue it")
    parser.add_argument("--system", help="a system prompt; implies --chat")
    parser.add_argument("--compare", action="store_true", help="run five strategies, each with its own flag's value")
    parser.add_argument("--json", action="store_true", help="print the step records as JSON")
    _declare_hardware(parser)
    parser.add_argument("--cache", choices=CACHES, default="float")
    for name, (kind, meaning) in SAMPLING_FLAGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, help=meaning)
    parser.add_argument(
        "--early-stopping", action="store_true", default=None, help="stop beam search once enough beams end"
    )
    parser.add_argument(
        "--stop",
        action="extend",
        type=_stop_strings,
        metavar="TEXT",
        help=r"end before this text, where \n is a newline; may be repeated",
    )
    parser.set_defaults(run=_generate)


def _generate(options: Namespace) -> None:
    given: dict[str, Any] = {field.name: getattr(options, field.name, None) for field in dataclasses.fields(Sampling)}
    given = {name: value for name, value in given.items() if value is not None}
    if options.compare and (unused := set(given) - set(signature(strategies).parameters)):
        raise ValueError(f"--compare has no column that uses {', '.join(sorted(unused))}.")
    samplings = strategies(**given) if options.compare else {"alone": Sampling(**given)}
    if options.prompt is None and sys.stdin.isatty():
        raise ValueError("The prompt is empty. Give it as an argument, or on standard input.")
    text = sys.stdin.read().removesuffix("\n") if options.prompt is None else options.prompt
    prompt: Prompt = text
    if options.chat or options.system:
        system = [{"role": "system", "content": options.system}] if options.system else []
        prompt = [*system, {"role": "user", "content": text}]

    engine = Engine.from_pretrained(options.model, options.weights, options.cache, device=options.device)
    print(f"{options.model}: {engine.path}", file=sys.stderr)
    if options.compare:
        comparison = Comparison(engine, prompt, samplings)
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
