"""Getting a model's files from the Hugging Face Hub, or from the disk when the Hub does not answer."""

import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import httpx2
from huggingface_hub import HfApi, constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)
from huggingface_hub.file_download import repo_folder_name
from huggingface_hub.utils import tqdm

from ..model.checkpoint import weight_files

TOKENIZER_FILES = ("tokenizer.json", "tokenizer.model", "vocab.json")
SMALL_FILES = ("*config.json", "*.safetensors.index.json", "*tokens*.json", "merges.txt", "*.jinja", *TOKENIZER_FILES)
SECONDS_WITH_A_COPY, SECONDS_WITHOUT = 3, 20  # The Hub has this long to answer.
NOT_THE_HUB = "something other than the Hugging Face Hub answered. If this network has a login page, log in there first"

T = TypeVar("T")


def has_weights(folder: Path) -> bool:
    return all(file.exists() for file in weight_files(folder))


def copy_on_disk(name: str) -> Path | None:
    """Return the folder of a revision that was downloaded completely. The latest one is preferred."""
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
    elif any(isinstance(each, RemoteEntryNotFoundError) for each in causes):
        advice = "its repository lacks config.json or a file of weights, so it is not a model that can run here."
    elif answers:
        advice = f"the Hugging Face Hub answered {answers[0]}, and there is no copy on this disk. Try again later."
    elif isinstance(error, OSError) and error.errno:
        advice = f"it could not be saved ({error})."
    elif not isinstance(error, OSError | httpx2.HTTPError):
        advice = f"{NOT_THE_HUB}. There is no copy on this disk; the model 'french-tiny' needs no network."
    else:
        advice = (
            "the Hugging Face Hub cannot be reached, and there is no copy on this disk. If you are offline, "
            "connect once so that it is cached, or use the model 'french-tiny', which needs no network."
        )
    return OSError(f"Could not load the model '{name}': {advice}")


def _finish_by(deadline: float, request: Callable[[], T]) -> T:
    """Return the result of `request`, or raise TimeoutError when time.monotonic() reaches `deadline`.

    An HTTP client's timeout applies to each read, so it never ends an answer that arrives a byte at a time.
    """
    answer: Future[T] = Future()

    def ask() -> None:
        try:
            answer.set_result(request())
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()  # Python does not wait for a daemon thread when it exits.
    return answer.result(timeout=deadline - time.monotonic())


class Download:
    """The small files come first, so that a model can be refused before its weights are fetched.

    The copy on disk is used after any failure: the client raises all kinds of errors when a login page answers it.
    """

    def __init__(self, name: str) -> None:
        self.name, self.copy = name, copy_on_disk(name)
        seconds = SECONDS_WITH_A_COPY if self.copy else SECONDS_WITHOUT
        self._deadline = time.monotonic() + seconds
        try:
            info = _finish_by(self._deadline, partial(HfApi().model_info, name, timeout=seconds))
            if not info.sha:
                raise ValueError("The answer names no revision.")
            files = [file.rfilename for file in info.siblings or ()]
            self.folder = self._fetch_small_files(info.sha, files)
        except Exception as error:
            self._fall_back(error)
            return
        has_pickles = any(file.endswith(".bin") for file in files)
        if has_pickles and not any(fnmatch(file, "model*.safetensors") for file in files):
            raise only_pickles(name)

    def _fetch_small_files(self, revision: str, files: list[str]) -> Path:
        small = [file for file in files if "/" not in file and any(fnmatch(file, each) for each in SMALL_FILES)]
        if self.copy and self.copy.name == revision and all((self.copy / file).exists() for file in small):
            return self.copy
        # A request for "main" makes the cache record the latest revision, which copy_on_disk reads.
        folder = self._fetch("config.json", "main").parent
        for file in small:
            self._fetch(file, folder.name)
        return folder

    def _fetch(self, file: str, revision: str) -> Path:
        """With no copy to fall back on, a slow download is better than none, so it has no deadline."""
        request = partial(hf_hub_download, self.name, file, revision=revision, tqdm_class=Quiet)
        return Path(_finish_by(self._deadline, request) if self.copy else request())

    def fetch_weights(self, progress: Callable[[float], None]) -> None:
        if not has_weights(self.folder):
            files = [file.name for file in weight_files(self.folder)]
            try:
                snapshot_download(self.name, revision=self.folder.name, allow_patterns=files, tqdm_class=_bar(progress))
            except Exception as error:
                self._fall_back(error)

    def _fall_back(self, error: Exception) -> None:
        if self.copy is None:
            raise explain(self.name, error) from error
        self.folder = self.copy


class Quiet(tqdm):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"disable": True})


def _bar(progress: Callable[[float], None]) -> Any:
    """Return a class of progress bar that also tells `progress` the share of the bytes that have arrived."""
    lock, counts = threading.Lock(), dict[int, int]()

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self.counts_bytes = options.get("unit") == "B"

        def update(self, n: Any = 1) -> Any:
            if self.counts_bytes and self.total:
                with lock:  # We keep our own count, because a hidden bar keeps none.
                    counts[id(self)] = counts.get(id(self), 0) + n
                    progress(min(1.0, max(counts.values()) / self.total))
            return super().update(n)

    return Bar
