"""The gpt-decoder command: its arguments, and calling gpt_decoder.cli with them.

It stands outside gpt_decoder, whose import loads PyTorch, so that help and usage errors come at once.
"""

import argparse
import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence
from types import ModuleType

from . import dates, models, text


def _import_quickly(name: str) -> ModuleType:
    """Importing PyTorch and transformers creates very many objects that live until the end.

    The garbage collector would scan them again and again, so we pause it, and then tell it to ignore them.
    """
    gc.disable()
    try:
        return importlib.import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="gpt-decoder", description="A GPT decoder written from scratch.", allow_abbrev=False
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, declare in {
        "app": text.declare_app,
        "generate": text.declare_generate,
        "chat": text.declare_chat,
        "serve": text.declare_serve,
        "dates": dates.declare_dates,
        "train": models.declare_train,
        "evaluate": models.declare_evaluate,
        "export": models.declare_export,
        "publish": models.declare_publish,
    }.items():
        declare(commands.add_parser(name, help=declare.__doc__, description=declare.__doc__, allow_abbrev=False))
    for stream in (sys.stdin, sys.stdout):  # Windows gives a pipe a code page, which lacks most of what a model writes
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8" and not stream.isatty():
            stream.reconfigure(encoding="utf-8")
    options = parser.parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            module, _, function = options.run.partition(":")
            getattr(_import_quickly(f"gpt_decoder.cli.{module}"), function)(options)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError) as error:
        print(f"gpt-decoder: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
