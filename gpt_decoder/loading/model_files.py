"""Finding a model by name, and saying plainly why it could not be loaded."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer

from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.checkpoint import Checkpoint, checkpoint_versions
from ..model.config import GPTDecoderConfig
from ..model.file_versions import FileVersions
from ..model.shipped import locate
from .downloads import Download, has_weights, only_pickles
from .forking import limit_threads_if_forked

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# This callback receives the stage, "downloading" or "packing", and the share of it that is done.
OnProgress = Callable[[str, float], None]


def empty_model(config: GPTDecoderConfig) -> Any:
    """Return a model on the meta device: its weights have shapes, but take no memory."""
    with torch.device("meta"):
        return GPTDecoderForCausalLM(config)


class ModelFiles:
    """A model's folder: the one named, a shipped one, or one of the Hub's cache. The Hub is asked once."""

    def __init__(self, name: str | os.PathLike) -> None:
        limit_threads_if_forked()
        self.name, self._tokenizer = os.fspath(name), None
        self.download = None if Path(locate(name)).is_dir() else Download(self.name)
        self._local_folder = Path(locate(name)).absolute()  # A notebook may change its working directory later.
        self._versions: FileVersions | None = None

    @property
    def folder(self) -> Path:
        return self.download.folder if self.download else self._local_folder

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = str(error).strip().partition("\n")[0]
            raise OSError(f"Could not load the model in {self.name}: {cause}") from error

    def config(self) -> GPTDecoderConfig:
        with self._explained():
            return GPTDecoderConfig.from_pretrained(self.folder)

    def fetch_weights(self, progress: OnProgress = lambda *_: None) -> None:
        if self.download:
            self.download.fetch_weights(lambda share: progress("downloading", share))
        if not has_weights(self.folder):
            if any(self.folder.glob("*model*.bin")):
                raise only_pickles(self.name)
            raise OSError(f"Could not load the model in {self.name}: its safetensors weights are missing.")
        self._versions = self._versions or checkpoint_versions(self.folder)

    def checkpoint(self, config: GPTDecoderConfig) -> Checkpoint:
        """Return the weights that fetch_weights found. Reading them raises WeightsChanged if the files have changed."""
        return Checkpoint(self.folder, config, self._versions)

    def model(self, kind: Any = GPTDecoderForCausalLM, **options: Any) -> Any:
        self.config()  # A folder that holds no model gets a clearer error from this call than from the next.
        self.fetch_weights()
        with self._explained():
            model = kind.from_pretrained(self.folder, **options)
        model.name_or_path = model.config.name_or_path = locate(self.name)
        return model

    def tokenizer(self) -> Any:
        self._tokenizer = self._read_tokenizer() if self._tokenizer is None else self._tokenizer
        return self._tokenizer

    def _read_tokenizer(self) -> Any:
        with self._explained():
            try:
                tokenizer = AutoTokenizer.from_pretrained(self.folder, trust_remote_code=False)
            except ValueError as error:
                raise OSError("its tokenizer files are missing or damaged.") from error
            if len(tokenizer) <= len(tokenizer.all_special_ids):  # With no files, transformers builds an empty one.
                raise OSError("its tokenizer files are missing.")
        return tokenizer
