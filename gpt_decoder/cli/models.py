"""gpt-decoder train, evaluate, export and publish. Each imports its machinery only when it runs."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import torch

from ..engine.loading import ModelFiles
from ..training.presets import DATES, FINE_TUNING, PRESETS, Schedule

SHAPE_FLAGS = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")


def declare_train(parser: ArgumentParser) -> None:
    """Train a decoder on text or chat transcripts, or fine-tune one. Run it again to resume."""
    parser.add_argument(
        "paths", nargs="*", type=Path, metavar="FILE_OR_FOLDER", help="UTF-8 text, or chat transcripts in .jsonl"
    )
    parser.add_argument(
        "--output", "-o", type=Path, required=True, help="an empty folder, or that of the run to resume"
    )
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--preset", choices=[*PRESETS, "dates"], help="default: nano; dates retrains the date model, and takes no text"
    )
    start.add_argument("--from", dest="base", metavar="MODEL", help="fine-tune this model")
    parser.add_argument(
        "--validation", nargs="+", type=Path, default=[], metavar="FILE", help="held out (default: the last 10%%)"
    )
    parser.add_argument("--tokenizer", choices=("characters", "bpe"))
    parser.add_argument("--context", type=int, help="tokens in each example")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--batch-size", type=int, help="for each process")
    parser.add_argument("--learning-rate", type=float)
    parser.add_argument("--save-every", type=int, metavar="STEPS", help="also how often it validates")
    parser.add_argument("--seed", type=int)
    parser.add_argument(
        "--bfloat16", action="store_true", default=None, help="faster on a GPU or a CPU with bfloat16; slower elsewhere"
    )
    for name in SHAPE_FLAGS:
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="any other setting of GPTDecoderConfig"
    )
    parser.set_defaults(run=_train)


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value.lower())
    except ValueError:
        return name, value


def _train(options: Namespace) -> None:
    from ..dates.train import train_dates
    from ..hub.cards import write_card
    from ..training.train import train

    given = {name: value for name, value in vars(options).items() if value is not None}
    timing = {field.name: given[field.name] for field in fields(Schedule) if field.name in given}
    config = {name: given[name] for name in SHAPE_FLAGS if name in given} | dict(map(_setting, options.set))
    reading = {name: given[name] for name in ("context", "tokenizer") if name in given}
    if options.preset == "dates":
        if options.paths or config or reading or "batch_size" in timing:
            raise ValueError("--preset dates makes its own examples and batches, and has a fixed shape.")
        model = train_dates(options.output, replace(DATES, **timing), options.validation)
    elif not options.paths:
        raise ValueError("The corpus is missing: name at least one file or folder.")
    elif options.base and options.tokenizer:
        raise ValueError("Fine-tuning keeps the model's tokenizer, so --tokenizer cannot be set.")
    else:
        preset = FINE_TUNING if options.base else PRESETS[options.preset or "nano"]
        preset = replace(preset, schedule=replace(preset.schedule, **timing), config=preset.config | config, **reading)
        model = train(options.paths, options.output, preset, options.validation, options.base)
    if model is not None:
        write_card(options.output, model.config, model.num_parameters(), options.base)
        print(f"Saved in {options.output}.")


def declare_evaluate(parser: ArgumentParser) -> None:
    """Give a model's perplexity and bits per byte on a text."""
    parser.add_argument("model", help="a Hub name, a folder or french-tiny")
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("--window", type=int, help="tokens read at once (default: the context, up to 1024)")
    parser.add_argument("--stride", type=int, help="tokens from one window to the next (default: the window less one)")
    parser.set_defaults(run=_evaluate)


def _evaluate(options: Namespace) -> None:
    from ..training.evaluate import evaluate

    files = ModelFiles(options.model)
    model = files.model(dtype=torch.float32).to("cuda" if torch.cuda.is_available() else "cpu")
    result = evaluate(model, files.tokenizer(), options.paths, options.window, options.stride)
    print(f"perplexity     {result.perplexity:.4f}")
    print(f"bits per byte  {result.bits_per_byte:.4f}")
    print(f"tokens         {result.tokens}")
    if result.unknown_tokens:
        print(
            f"warning: {result.unknown_tokens} tokens are unknown to the model, which distorts these figures.",
            file=sys.stderr,
        )


def declare_export(parser: ArgumentParser) -> None:
    """Write a model as a folder that plain transformers loads with trust_remote_code=True."""
    parser.add_argument("model", help="a Hub name, a folder, french-tiny or dates")
    parser.add_argument("output", type=Path, help="a new or empty folder")
    parser.set_defaults(run=_export)


def _export(options: Namespace) -> None:
    from ..hub.export import export

    export(options.model, options.output)
    print(f"Saved in {options.output}.")


def declare_publish(parser: ArgumentParser) -> None:
    """Upload a model, or the app as a Space, to the Hugging Face Hub."""
    kinds = parser.add_subparsers(required=True, dest="kind")
    model = kinds.add_parser("model", help="upload a model", allow_abbrev=False)
    model.add_argument("model", help="a folder, a Hub name, french-tiny or dates")
    space = kinds.add_parser("space", help="upload the app", allow_abbrev=False)
    space.add_argument("--model", help="the chat model to serve: a Hub name, or a folder, which is uploaded too")
    space.add_argument(
        "--hardware", choices=("cpu-basic", "zerogpu"), default="cpu-basic", help="a free account has only zerogpu"
    )
    for each in (model, space):
        each.add_argument("repo", help="OWNER/NAME on the Hub")
        each.add_argument("--private", action="store_true")
        each.add_argument("--dry-run", action="store_true", help="list the files, and send nothing")
    parser.set_defaults(run=_publish)


def _publish(options: Namespace) -> None:
    from ..hub.publish import publish_model, publish_space

    if options.kind == "model":
        print(publish_model(options.model, options.repo, options.private, options.dry_run))
    else:
        print(publish_space(options.repo, options.model, options.hardware, options.private, options.dry_run))
