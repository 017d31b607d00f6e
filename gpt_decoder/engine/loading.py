"""Finding a model by name, and saying plainly why it could not be loaded."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub.errors import HFValidationError
from transformers import AutoTokenizer

from ..model.causal_lm import GPTDecoderForCausalLM

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SHIPPED = ("dates", "french-tiny")


def shipped_file(name: str) -> Path:
    """What travels with the package: inside it in a wheel, and beside it in a clone or a Space."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).exists() else package.parent / name


def locate(name: str | os.PathLike) -> str:
    """The folder of a shipped checkpoint; any other name as it is."""
    name = os.fspath(name)
    if name in SHIPPED and not Path(name, "config.json").exists():
        return str(shipped_file("checkpoints") / name)
    return os.path.expanduser(name)


@contextmanager
def explained(name: str | os.PathLike) -> Iterator[None]:
    try:
        yield
    except (OSError, HFValidationError) as error:
        cause = str(error).strip().partition("\n")[0]
        if Path(locate(name)).is_dir():
            raise OSError(f"Could not load the model in {name}: {cause}") from error
        raise OSError(
            f"Could not load the model '{name}': it is not a folder, and it could not be downloaded from the "
            "Hugging Face Hub. Check the name. If you are offline, connect once so that it is cached, or use the "
            f"model 'french-tiny', which needs no network. ({cause})"
        ) from error


def load_model(name: str | os.PathLike, **options: Any) -> Any:
    with explained(name):
        return GPTDecoderForCausalLM.from_pretrained(locate(name), **options)


def load_tokenizer(name: str | os.PathLike) -> Any:
    with explained(name):
        try:
            tokenizer = AutoTokenizer.from_pretrained(locate(name), trust_remote_code=False)
        except ValueError as error:
            raise OSError("its tokenizer files are missing or damaged.") from error
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes up an empty one
            raise OSError("its tokenizer files are missing.")
    if type(tokenizer).__name__ in ("GPT2Tokenizer", "LlamaTokenizer", "Qwen2Tokenizer"):
        # These keep the Python copies that their tables were built from, and never read them again: 19 MB for GPT-2.
        tokenizer._vocab = tokenizer._merges = None
    return tokenizer
