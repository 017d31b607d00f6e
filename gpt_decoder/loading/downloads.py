"""Getting a model's files from the Hugging Face Hub, or from the disk when the Hub does not answer."""

import contextlib
import threading
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfApi, constants, snapshot_download
from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import tqdm

from ..model.checkpoint import weight_files

TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json")
SMALL_FILES = ("*config.json", "*.safetensors.index.json", "*tokens*.json", "merges.txt", "*.jinja", *TOKENIZER_FILES)
SECONDS_WITH_A_COPY, SECONDS_WITHOUT = 3, 20  # how long the Hub has to answer
HUB_ERRORS = (OSError, httpx2.HTTPError, HFValidationError)


def has_weights(folder: Path) -> bool:
    return all(file.exists() for file in weight_files(folder))


def copy_on_disk(name: str) -> Path | None:
    """A revision that was downloaded whole: the latest known if there is a choice."""
    with contextlib.suppress(OSError, HFValidationError):
        root = Path(constants.HF_HUB_CACHE, repo_folder_name(repo_id=name, repo_type="model"))
        latest = (root / "refs" / "main").read_text(encoding="utf-8")
        for folder in sorted(root.glob("snapshots/*"), key=lambda each: (each.name != latest, -each.stat().st_mtime)):
            has_tokenizer = any((folder / file).exists() for file in TOKENIZER_FILES)
            if (folder / "config.json").exists() and has_tokenizer and has_weights(folder):
                return folder
    return None


def only_pickles(name: object) -> OSError:
    return OSError(
        f"The model '{name}' has only .bin weights. Those are pickles, which can run code, so they are never loaded. "
        "If you trust them, load the model with transformers and save it again, which writes safetensors."
    )


def explain(name: str, error: BaseException) -> OSError:
    causes = [error, error.__cause__]
    answers = [each.response.status_code for each in causes if isinstance(each, HfHubHTTPError)]
    if any(isinstance(each, GatedRepoError) for each in causes):
        advice = f"it is gated. Accept its terms at https://huggingface.co/{name}, then run `hf auth login`."
    elif any(isinstance(each, RepositoryNotFoundError | HFValidationError) for each in causes):
        advice = (
            "it is not a folder, and the Hugging Face Hub has no model of that name. Check the spelling. "
            "For a private model, run `hf auth login` first."
        )
    elif answers:
        advice = f"the Hugging Face Hub answered {answers[0]}, and there is no copy on this disk. Try again later."
    elif isinstance(error, OSError) and error.errno:
        advice = f"it could not be saved ({error})."
    else:
        advice = (
            "the Hugging Face Hub cannot be reached, and there is no copy on this disk. If you are offline, "
            "connect once so that it is cached, or use the model 'french-tiny', which needs no network."
        )
    return OSError(f"Could not load the model '{name}': {advice}")


class Download:
    """The small files come first, so that a model can be refused before its weights are fetched."""

    def __init__(self, name: str) -> None:
        self.name, self.copy = name, copy_on_disk(name)
        try:
            info = HfApi().model_info(name, timeout=SECONDS_WITH_A_COPY if self.copy else SECONDS_WITHOUT)
            files = [file.rfilename for file in info.siblings or ()]
            small = [file for file in files if "/" not in file and any(fnmatch(file, each) for each in SMALL_FILES)]
            if self.copy and self.copy.name == info.sha and all((self.copy / file).exists() for file in small):
                self.folder = self.copy
            else:
                self.folder = Path(snapshot_download(name, allow_patterns=small or "config.json", tqdm_class=Quiet))
        except HUB_ERRORS as error:
            self._fall_back(error)
            return
        if any(file.endswith(".bin") for file in files) and not any(
            fnmatch(file, "model*.safetensors") for file in files
        ):
            raise only_pickles(name)

    def fetch_weights(self, progress: Callable[[float], None]) -> None:
        if not has_weights(self.folder):
            files = [file.name for file in weight_files(self.folder)]
            try:
                snapshot_download(self.name, revision=self.folder.name, allow_patterns=files, tqdm_class=_bar(progress))
            except HUB_ERRORS as error:
                self._fall_back(error)

    def _fall_back(self, error: BaseException) -> None:
        if self.copy is None:
            raise explain(self.name, error) from error
        self.folder = self.copy


class Quiet(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def _bar(progress: Callable[[float], None]) -> Any:
    """A progress bar that also reports the share of the bytes that have come."""
    lock, counts = threading.Lock(), dict[int, int]()

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self.counts_bytes = options.get("unit") == "B"

        def update(self, n: Any = 1) -> Any:
            if self.counts_bytes and self.total:
                with lock:  # counted here, because a bar that is not shown counts nothing
                    counts[id(self)] = counts.get(id(self), 0) + n
                    progress(min(1.0, max(counts.values()) / self.total))
            return super().update(n)

    return Bar
