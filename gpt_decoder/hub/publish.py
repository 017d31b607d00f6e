"""Uploading a model or the app, from a staged folder that holds only what is meant to go."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id

from .export import export
from .space import HARDWARE, stage_space

AGAIN = "Run the same command again to finish."
REFUSALS = {
    401: "The Hub does not accept your token. Run `hf auth login` with a token that may write.",
    402: "The Hub wants a paid plan for {repo}. A free account can host a Space with --hardware zerogpu.",
    403: "The Hub refused access to {repo}. Check its owner's name, and that your token may write there.",
    429: f"The Hub's rate limit was reached. Wait a few minutes. {AGAIN}",
}


def publish_model(source: str, repo: str, private: bool = False, dry_run: bool = False) -> str:
    return _publish(lambda folder: export(source, folder), repo, private, dry_run, repo_type="model")


def publish_space(
    repo: str, model: str | None = None, hardware: str = "cpu-basic", private: bool = False, dry_run: bool = False
) -> str:
    options = {"repo_type": "space", "space_sdk": "gradio", "space_hardware": HARDWARE.get(hardware)}
    return _publish(lambda folder: stage_space(folder, model, hardware), repo, private, dry_run, **options)


def _publish(stage: Callable[[Path], None], repo: str, private: bool, dry_run: bool, **options: Any) -> str:
    """Returns a report: the files, and where they went."""
    validate_repo_id(repo)
    token = get_token()
    if not token and not dry_run:
        raise ValueError("There is no Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "staged")
        stage(folder)
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        listing = "".join(f"{file.stat().st_size:>13,}  {file.relative_to(folder).as_posix()}\n" for file in files)
        if dry_run:
            return f"{listing}Dry run: these {len(files)} files would go to {repo}. Nothing was sent."
        try:
            return f"{listing}Published at {_upload(folder, repo, private, options)}"
        except (httpx2.HTTPError, RuntimeError) as error:
            raise OSError(_explain(error, repo).replace(str(token), "***")) from None


def _explain(error: BaseException, repo: str) -> str:
    if isinstance(error, RuntimeError) and error.__cause__:  # how the client wraps the failure of a large file
        error = error.__cause__
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        message = REFUSALS.get(status, "The Hub answered {status}: {said}. " + AGAIN)
        return message.format(repo=repo, status=status, said=error.server_message or "no reason given")
    return f"The connection to the Hub failed or was lost ({type(error).__name__}: {error}). {AGAIN}"


def _upload(folder: Path, repo: str, private: bool, options: dict[str, Any]) -> str:
    api, kind = HfApi(), options["repo_type"]
    url = api.create_repo(repo, private=private, exist_ok=True, **options)
    # The Hub ignores `private` for a repository that exists.
    if private and api.repo_info(url.repo_id, repo_type=kind).private is False:
        raise ValueError(
            f"{url.repo_id} already exists and is public, so nothing was sent. Make it private on the Hub first."
        )
    api.upload_folder(
        repo_id=url.repo_id,
        repo_type=kind,
        folder_path=folder,
        commit_message="Publish with gpt-decoder",
        delete_patterns=["gpt_decoder/*", "checkpoints/*", "model/*"] if kind == "space" else ["model*.safetensors*"],
    )
    return str(url)
