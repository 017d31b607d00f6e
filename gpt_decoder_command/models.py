"""The arguments of train, evaluate, export and publish."""

from argparse import ArgumentParser
from pathlib import Path

from .text import declare_documents

PRESETS = ("nano", "tiny")
SHAPE_FLAGS = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")


def declare_train(parser: ArgumentParser) -> None:
    """Train a decoder on text or chat transcripts, or fine-tune one. Run it again to resume."""
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="FILE_OR_FOLDER",
        help="UTF-8 text; or .jsonl of chats, completions or texts",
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
    parser.add_argument(
        "--lora",
        type=int,
        nargs="?",
        const=16,
        metavar="RANK",
        help="with --from: train only adapters (of rank 16), in far less memory, and merge them at the end",
    )
    parser.add_argument("--tokenizer", help="characters, bpe, or the name of a model whose tokenizer to take")
    parser.add_argument("--context", type=int, help="tokens in each example")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--steps", type=int, help="in all; a finished run can be given more")
    length.add_argument("--epochs", type=float, help="passes over the data (with --from: 3, within 10 to 200 steps)")
    parser.add_argument("--optim", choices=("muon", "adamw"), help="default: muon, and adamw with --from")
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
    parser.set_defaults(run="models:run_train")


def declare_evaluate(parser: ArgumentParser) -> None:
    """Give a model's perplexity and bits per byte on a text, or on the replies of some chats."""
    parser.add_argument("model", help="a Hub name, a folder or french-tiny")
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
    parser.add_argument("--window", type=int, help="tokens read at once (default: the context, up to 1024)")
    parser.add_argument("--stride", type=int, help="tokens from one window to the next (default: the window less one)")
    parser.add_argument(
        "--weights", choices=("float32", "int8", "int4"), default="float32", help="default: %(default)s"
    )
    parser.set_defaults(run="models:run_evaluate")


def _declare_format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=("gpt-decoder", "transformers"),
        default="gpt-decoder",
        help="ours, with its code (the default); or a native architecture, which vLLM and llama.cpp's converter read",
    )


def declare_export(parser: ArgumentParser) -> None:
    """Write a model as a folder that transformers loads without this package."""
    _declare_format(parser)
    parser.add_argument("model", help="a Hub name, a folder, french-tiny or dates")
    parser.add_argument("output", type=Path, help="a new or empty folder")
    parser.set_defaults(run="models:run_export")


def declare_publish(parser: ArgumentParser) -> None:
    """Upload a model, or the app as a Space, to the Hugging Face Hub."""
    kinds = parser.add_subparsers(required=True, dest="kind")
    model = kinds.add_parser("model", help="upload a model", allow_abbrev=False)
    model.add_argument("model", help="a folder, a Hub name, french-tiny or dates")
    _declare_format(model)
    space = kinds.add_parser("space", help="upload the app", allow_abbrev=False)
    space.add_argument("--model", help="the chat model to serve: a Hub name, or a folder, which is uploaded too")
    space.add_argument(
        "--hardware",
        choices=("cpu-basic", "zerogpu"),
        help="a free account has only zerogpu (default: what the Space has, or cpu-basic)",
    )
    declare_documents(space, "they are uploaded too, and every visitor can ask about them")
    space.add_argument("--no-wait", dest="wait", action="store_false", help="do not follow the Space's build")
    for each in (model, space):
        each.add_argument("repo", help="OWNER/NAME on the Hub")
        each.add_argument("--private", action="store_true")
        each.add_argument("--dry-run", action="store_true", help="list the files, and send nothing")
    parser.set_defaults(run="models:run_publish")
