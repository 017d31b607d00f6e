"""Uploading a model or the app, from a staged folder that holds only what is meant to go."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path
from typing import Any

import httpx2
from huggingface_hub import HfApi, RepoUrl, get_token
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import validate_repo_id

from ..loading.downloads import NOT_THE_HUB
from .export import export
from .space import HARDWARE, stage_space
from .space_build import current_hardware, follow_build

MODELLING_CODE = [file.name for file in Path(__file__).parent.parent.glob("model/[a-z]*.py")]
AGAIN = "Run the same command again to finish."
REFUSALS = {
    401: "The Hub does not accept your token. Run `hf auth login` with a token that may write.",
    402: "The Hub wants a paid plan for {repo}. A free account can host a Space with --hardware zerogpu.",
    403: "The Hub refused access to {repo}. Check its owner's name, and that your token may write there.",
    429: f"The Hub's rate limit was reached. Wait a few minutes. {AGAIN}",
}


def publish_model(
    source: str, repo: str, private: bool = False, dry_run: bool = False, native: bool = False
) -> Iterator[str]:
    """Yield a report of the files and of where they went."""
    with _session(repo, dry_run) as folder:
        export(source, folder, native)
        yield _listing(folder, repo, dry_run)
        if not dry_run:
            url = _create(repo, private, repo_type="model")
            _upload(folder, url.repo_id, "model", replaced=["model*.safetensors*", *MODELLING_CODE])
            yield f"Published at {url}"


def publish_space(
    repo: str,
    model: str | None = None,
    hardware: str | None = None,
    private: bool = False,
    dry_run: bool = False,
    wait: bool = True,
    documents: Sequence[str] = (),
) -> Iterator[str]:
    """Without `hardware`, a Space that exists keeps its own. The requirements are always those of its hardware."""
    with _session(repo, dry_run) as folder:
        api = HfApi()
        with _expecting_the_hub():
            if not dry_run and "/" not in repo:
                repo = api.get_full_repo_name(repo)
            current = None if dry_run else current_hardware(api, repo)
        wanted: Any = HARDWARE[hardware] if hardware else current or HARDWARE["cpu-basic"]
        stage_space(folder, model, wanted, None if dry_run else api, documents)
        yield _listing(folder, repo, dry_run)
        if dry_run:
            return
        url = _create(repo, private, repo_type="space", space_sdk="gradio", space_hardware=wanted)
        if current not in (None, wanted):  # create_repo does not change the hardware of a Space that exists.
            api.request_space_hardware(url.repo_id, wanted)
            yield f"Its hardware goes from {current} to {wanted}."
        commit = _upload(folder, url.repo_id, "space", ["gpt_decoder/*", "checkpoints/*", "model/*", "documents/*"])
        yield f"Published at {url}"
        if wait:
            follow_build(api, url.repo_id, commit)
            yield "The Space is running."


@contextmanager
def _session(repo: str, dry_run: bool) -> Iterator[Path]:
    """Give a temporary folder for the files, and turn the Hub's errors inside the block into advice."""
    validate_repo_id(repo)
    token = get_token()
    if not token and not dry_run:
        raise ValueError("There is no Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")
    with tempfile.TemporaryDirectory() as scratch:
        try:
            yield Path(scratch, "staged")
        except (httpx2.HTTPError, RuntimeError) as error:
            raise OSError(_explain(error, repo).replace(str(token), "***")) from None


@contextmanager
def _expecting_the_hub() -> Iterator[None]:
    """Wrap a command's first request. The client raises these errors when a login page answers it with status 200."""
    try:
        yield
    except (JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
        raise OSError(f"Nothing was published: {NOT_THE_HUB}.") from error


def _listing(folder: Path, repo: str, dry_run: bool) -> str:
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    lines = [f"{file.stat().st_size:>13,}  {file.relative_to(folder).as_posix()}" for file in files]
    return "\n".join(lines + [f"Dry run: these {len(files)} files would go to {repo}. Nothing was sent."] * dry_run)


def _explain(error: BaseException, repo: str) -> str:
    if isinstance(error, RuntimeError) and error.__cause__:  # The client wraps a large file's failure this way.
        error = error.__cause__
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        message = REFUSALS.get(status, "The Hub answered {status}: {said}. " + AGAIN)
        return message.format(repo=repo, status=status, said=error.server_message or "no reason given")
    return f"The connection to the Hub failed or was lost ({type(error).__name__}: {error}). {AGAIN}"


def _create(repo: str, private: bool, **options: Any) -> RepoUrl:
    api = HfApi()
    with _expecting_the_hub():
        url = api.create_repo(repo, private=private, exist_ok=True, **options)
    # The Hub ignores `private` for a repository that exists.
    if private and api.repo_info(url.repo_id, repo_type=options["repo_type"]).private is False:
        raise ValueError(
            f"{url.repo_id} already exists and is public, so nothing was sent. Make it private on the Hub first."
        )
    return url


def _upload(folder: Path, repo: str, kind: str, replaced: list[str]) -> str:
    """Return the new commit. Earlier files that match `replaced` are removed."""
    message = "Publish with gpt-decoder"
    return (
        HfApi()
        .upload_folder(
            repo_id=repo, repo_type=kind, folder_path=folder, commit_message=message, delete_patterns=replaced
        )
        .oid
    )
