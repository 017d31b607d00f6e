"""gpt-decoder train, evaluate, export and publish. Each imports its machinery only when it runs."""

import json
import sys
from argparse import Namespace
from dataclasses import fields, replace
from typing import Any

from gpt_decoder_command.models import SHAPE_FLAGS

from ..engine.engine import Engine
from ..training.presets import DATES, FINE_TUNING, PRESETS, Schedule


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes NAME=VALUE, not {text!r}.")
    try:
        return name, json.loads(value.lower())
    except ValueError:
        return name, value


def run_train(options: Namespace) -> None:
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


def run_evaluate(options: Namespace) -> None:
    from ..training.evaluate import evaluate

    result = evaluate(
        Engine.from_pretrained(options.model, options.weights), options.paths, options.window, options.stride
    )
    print(f"perplexity     {result.perplexity:.4f}")
    print(f"bits per byte  {result.bits_per_byte:.4f}")
    print(f"tokens         {result.tokens}")
    if result.unknown_tokens:
        print(
            f"warning: {result.unknown_tokens} tokens are unknown to the model, which distorts these figures.",
            file=sys.stderr,
        )


def run_export(options: Namespace) -> None:
    from ..hub.export import export

    export(options.model, options.output)
    print(f"Saved in {options.output}.")


def run_publish(options: Namespace) -> None:
    from ..hub.publish import publish_model, publish_space

    if options.kind == "model":
        print(publish_model(options.model, options.repo, options.private, options.dry_run))
    else:
        print(publish_space(options.repo, options.model, options.hardware, options.private, options.dry_run))
