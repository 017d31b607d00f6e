"""A published Space's hardware, and following its build."""

import contextlib
import sys
import time

import httpx2
from huggingface_hub import HfApi
from huggingface_hub.errors import RepositoryNotFoundError

POLL_SECONDS, START_SECONDS, BUILD_SECONDS = 5, 30, 3600
UNDER_WAY = ("BUILDING", "RUNNING_BUILDING", "APP_STARTING", "RUNNING_APP_STARTING")
LOG_LINES = 40


def current_hardware(api: HfApi, repo: str) -> str | None:
    """Return the Hub's name for the Space's hardware, or None if the Space does not exist yet."""
    try:
        runtime = api.get_space_runtime(repo)
    except RepositoryNotFoundError:
        return None
    return runtime.requested_hardware or runtime.hardware


def follow_build(api: HfApi, repo: str, commit: str) -> None:
    """Wait until the Space runs this commit. If it fails, the error holds the end of its log."""
    start, shown, begun = time.monotonic(), None, False
    while True:
        runtime, waited = api.get_space_runtime(repo), time.monotonic() - start
        # Just after an upload, the Hub may still report the previous build.
        begun = (
            begun or runtime.stage in UNDER_WAY or runtime.raw.get("sha", commit) == commit or waited > START_SECONDS
        )
        if begun and runtime.stage not in UNDER_WAY:
            break
        if begun and runtime.stage != shown:
            shown = runtime.stage
            print(f"The Space is at the stage {shown}. Ctrl-C stops watching, not the build.", file=sys.stderr)
        if waited > BUILD_SECONDS:
            raise OSError(f"{repo} was published, but is still at the stage {runtime.stage} after an hour.")
        time.sleep(POLL_SECONDS)
    if runtime.stage != "RUNNING":
        log = ["(The Hub gave no log.)"]
        with contextlib.suppress(httpx2.HTTPError):
            log = (
                "\n".join(
                    line.rstrip("\n") for line in api.fetch_space_logs(repo, build=runtime.stage == "BUILD_ERROR")
                ).splitlines()
                or log
            )
        said = [runtime.raw["errorMessage"]] if runtime.raw.get("errorMessage") else []
        head = f"{repo} was published, but does not run: it stopped at the stage {runtime.stage}."
        raise OSError("\n".join([head, *said, "The end of its log:", *log[-LOG_LINES:]]))
