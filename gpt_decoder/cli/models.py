"""gpt-decoder train, evaluate, export and publish. Each imports its machinery only when it runs."""

import json
import os
import sys
from argparse import Namespace
from typing import Any

from gpt_decoder_command.models import SHAPE_FLAGS

from ..engine.engine import Engine
from ..training.presets import DATES, FINE_TUNING, LORA_LEARNING_RATE, PRESETS, Preset, overridden
from ..training.run_folder import RunFolder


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
    from ..hub.cards import write_missing_card
    from ..training.train import train

    given = {name: value for name, value in vars(options).items() if value is not None}
    given["config"] = {name: given[name] for name in SHAPE_FLAGS if name in given} | dict(map(_setting, options.set))
    recorded = RunFolder(options.output).settings_in_use()  # a run keeps its settings, whatever the defaults become
    if "dates" in (options.preset, options.base):
        if options.paths or given["config"] or given.keys() & {"context", "tokenizer", "batch_size", "epochs", "lora"}:
            raise ValueError("--preset dates makes its own examples and batches, and has a fixed shape.")
        schedule = overridden(Preset(DATES, context=0), recorded | given).schedule
        model = train_dates(options.output, schedule, options.validation, options.base)
    elif not options.paths:
        raise ValueError("The corpus is missing: name at least one file or folder.")
    elif recorded.get("base") and not options.base:
        raise ValueError(f"{options.output} holds a fine-tuning. Repeat its command, with --from {recorded['base']}.")
    elif options.base and options.tokenizer:
        raise ValueError("Fine-tuning keeps the model's tokenizer, so --tokenizer cannot be set.")
    else:
        preset = FINE_TUNING if options.base else PRESETS[options.preset or "nano"]
        preset = overridden(preset, {"learning_rate": LORA_LEARNING_RATE} if options.lora else {})
        if options.preset:  # it was asked for, so a run that has another is not taken for it
            recorded = {name: value for name, value in recorded.items() if name not in ("config", "tokenizer")}
        preset = overridden(overridden(preset, recorded), given)
        model = train(options.paths, options.output, preset, options.validation, options.base)
    if int(os.environ.get("RANK", 0)) == 0:  # Under torchrun, only the first process writes.
        write_missing_card(RunFolder(options.output))
    if model is not None:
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

    export(options.model, options.output, native=options.format == "transformers")
    print(f"Saved in {options.output}.")


def run_publish(options: Namespace) -> None:
    from ..hub.publish import publish_model, publish_space

    if options.kind == "model":
        native = options.format == "transformers"
        lines = publish_model(options.model, options.repo, options.private, options.dry_run, native)
    else:
        lines = publish_space(
            options.repo,
            options.model,
            options.hardware,
            options.private,
            options.dry_run,
            options.wait,
            options.documents,
        )
    for line in lines:
        print(line, flush=True)
