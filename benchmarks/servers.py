"""Our server and llama.cpp's, each in a process of its own on loopback."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
from measuring import downloaded
from peers import PEERS, gguf

from gpt_decoder.kernels.team import thread_count


@contextmanager
def _served(*command: Any) -> Iterator[tuple[str, subprocess.Popen]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    PEERS.mkdir(exist_ok=True)
    with (
        (PEERS / "servers.log").open("a") as log,
        subprocess.Popen([*map(str, command), "--port", str(port)], stdout=log, stderr=log) as process,
    ):
        try:
            while not is_up(url := f"http://127.0.0.1:{port}"):
                assert process.poll() is None, f"The server stopped: see {log.name}."
                time.sleep(0.3)
            yield url, process
        finally:
            process.terminate()


def is_up(url: str) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"{url}/health").is_success
    return False


def our_server(model: str, *options: Any) -> Any:
    return _served(sys.executable, "-m", "gpt_decoder", "serve", "--model", model, *options)


def gguf_file(model: str, kind: str = "q8_0") -> str:
    return gguf(downloaded(model).folder, PEERS / "models" / Path(model).name, kind)


def llama_server(model: str, *options: Any, kind: str = "q8_0") -> Any:
    program = PEERS / "llama-build/bin/llama-server"
    return _served(program, "--model", gguf_file(model, kind), "--threads", thread_count(), *options)
