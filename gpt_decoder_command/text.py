"""The arguments of app, generate, chat and serve."""

import os
import re
from argparse import ArgumentParser, ArgumentTypeError

DEFAULT_MODEL, CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct", "ibm-granite/granite-4.0-350m"
WEIGHTS, CACHES = ("auto", "float32", "int8", "int4"), ("float", "int8", "off")
SAMPLING_FLAGS = {
    "temperature": (float, "0 is greedy (default: 1; in chat, what suits the model)"),
    "top_k": (int, "keep the k likeliest tokens"),
    "top_p": (float, "keep the likeliest tokens that together reach p"),
    "min_p": (float, "keep tokens at least this share as likely as the best"),
    "repetition_penalty": (float, "above 1, discourage tokens already seen"),
    "no_repeat_ngram_size": (int, "never repeat a run of this many tokens"),
    "num_beams": (int, "above 1, beam search"),
    "length_penalty": (float, "for beam search: higher favours longer texts"),
    "min_new_tokens": (int, "no end token before this many"),
    "max_new_tokens": (int, "default: 256; 64 with --compare, and 1024 in chat"),
    "seed": (int, "makes sampling repeatable"),
}


def _declare_hardware(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", choices=WEIGHTS, default="auto", help="default: int8 on a CPU, 16 bits on a GPU")
    parser.add_argument("--device", help="cpu, or a GPU such as cuda or mps (default: a CUDA GPU if one works)")


def _declare_engine(parser: ArgumentParser, model: str) -> None:
    meaning = f"a Hub name, a folder or french-tiny (default: $GPT_DECODER_MODEL, or {model})"
    parser.add_argument("--model", default=os.environ.get("GPT_DECODER_MODEL") or model, help=meaning)
    _declare_hardware(parser)
    parser.add_argument("--cache", choices=CACHES, default="float")
    parser.add_argument("--draft", help="off, lookup, or a smaller model (default: lookup on the CPU kernels)")


def declare_documents(parser: ArgumentParser, meaning: str) -> None:
    kinds = ".txt, .md, .pdf or .docx files, or folders of them"
    parser.add_argument(
        "--documents", nargs="+", action="extend", default=[], metavar="PATH", help=f"{kinds}: {meaning}"
    )


def _declare_sampling(parser: ArgumentParser) -> None:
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
    declare_documents(parser, "every visitor can ask about them")
    parser.set_defaults(run="text:run_app")


def declare_generate(parser: ArgumentParser) -> None:
    """Continue a text, answer a message, or compare five decoding strategies."""
    parser.add_argument("prompt", nargs="?", help="default: standard input")
    _declare_engine(parser, DEFAULT_MODEL)
    parser.add_argument("--chat", action="store_true", help="answer the prompt as a message, rather than continue it")
    parser.add_argument("--system", help="a system prompt; implies --chat")
    parser.add_argument("--compare", action="store_true", help="run five strategies, each with its own flag's value")
    parser.add_argument("--json", action="store_true", help="print the step records as JSON")
    _declare_sampling(parser)
    parser.set_defaults(run="text:run_generate")


def declare_chat(parser: ArgumentParser) -> None:
    """Hold a conversation in the terminal."""
    _declare_engine(parser, CHAT_MODEL)
    parser.add_argument("--system", help="a system prompt")
    parser.add_argument("--think", action="store_true", help="let a reasoning model think before it answers")
    declare_documents(parser, "answer from them, with a quote")
    _declare_sampling(parser)
    parser.set_defaults(run="chat:run_chat")


def _size_in_bytes(text: str) -> int:
    size = re.fullmatch(r"([0-9]{1,15}(?:[.][0-9]+)?) ?(?:([KMG])(I?))?[BO]?", text.strip().upper())
    if not size:
        raise ArgumentTypeError(f"{text!r} is not a size such as 4GB, 500MB or a number of bytes")
    return int(float(size[1]) * (1024 if size[3] else 1000) ** " KMG".index(size[2] or " "))


def declare_serve(parser: ArgumentParser) -> None:
    """Serve a model through OpenAI's API."""
    _declare_engine(parser, CHAT_MODEL)
    parser.add_argument(
        "--cache-budget", type=_size_in_bytes, metavar="SIZE", help="the cache's memory, such as 4GB (default: 2GiB)"
    )
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s; 0.0.0.0 lets other machines in")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument(
        "--api-key", default=os.environ.get("GPT_DECODER_API_KEY"), help="default: $GPT_DECODER_API_KEY, or none"
    )
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="ORIGIN",
        help="let in this site's pages, or * for all; may be repeated",
    )
    parser.add_argument("--replicas", type=int, metavar="N", help="run so many copies on Ray Serve")
    parser.add_argument("--ray-address", help="use this Ray cluster (default: start one on this machine)")
    parser.set_defaults(run="serve:run_serve")
