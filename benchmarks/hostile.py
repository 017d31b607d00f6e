"""What hostile requests cost a server that this script starts on loopback, under a cap on memory. For Linux."""

import json
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2
import psutil
from measuring import SMOLLM2, machine, print_table
from servers import our_server

MEMORY_CAP = 4 * 2**30
BASE = {"model": SMOLLM2, "prompt": "Once"}


def under(schema: dict[str, Any]) -> dict[str, Any]:
    return {"response_format": {"type": "json_schema", "json_schema": {"strict": True, "schema": schema}}}


CHAIN = {f"{index}": {"properties": {"a": {"$ref": f"#/$defs/{index + 1}"}}} for index in range(1000)} | {"1000": {}}
WIDE = {f"p{index}": {"$ref": f"#/$defs/d{index}"} for index in range(1500)} | {"last": {"uniqueItems": True}}
REQUESTS = {
    "A chain of 1,000 references": under({"$ref": "#/$defs/0", "$defs": CHAIN}),
    "`((a{1000}){1000}){1000}`, with `n` of 16": {"regex": "((a{1000}){1000}){1000}", "n": 16},
    '`prompt` of `[1, "a"] * 400000`': {"prompt": [1, "a"] * 400_000},
    "1,500 `$defs` and properties, then `uniqueItems`": under(
        {"$defs": {f"d{index}": {"type": "string"} for index in range(1500)}, "properties": WIDE}
    ),
    "7,000 optional properties": under({"properties": {f"a{index}": {} for index in range(7000)}}),
    "300,000 unknown fields": {f"{index:x}": 1 for index in range(300_000)},
}


def cost(url: str, server: psutil.Process, fields: dict[str, Any]) -> tuple[int, str, str]:
    """The status, the seconds of CPU and the megabytes, with the child processes."""

    def peak(process: psutil.Process) -> int:
        return 1024 * int(Path(f"/proc/{process.pid}/status").read_text().partition("VmHWM:")[2].split()[0])

    def watch_children() -> None:
        while not done.wait(0.01):
            with suppress(psutil.Error, OSError, IndexError):
                # Until it has started its own program, a child shows its parent's memory.
                child_peaks.extend(peak(each) for each in server.children() if each.cmdline() != server.cmdline())

    Path(f"/proc/{server.pid}/clear_refs").write_text("5")  # This resets the peak.
    memory, seconds, child_peaks, done = peak(server), sum(server.cpu_times()[:4]), [0], threading.Event()
    threading.Thread(target=watch_children).start()
    status = httpx2.post(f"{url}/v1/completions", json=BASE | fields, timeout=120).status_code
    done.set()
    megabytes = (peak(server) - memory + max(child_peaks)) / 1e6
    return status, f"{sum(server.cpu_times()[:4]) - seconds:.2f}", f"{megabytes:.0f}"


@contextmanager
def bystander(url: str) -> Iterator[list[float]]:
    """A client that streams throughout the block. The list gets the seconds between its tokens."""

    def read() -> None:
        body, last = BASE | {"stream": True, "max_tokens": 8000, "min_tokens": 8000}, time.monotonic()
        with httpx2.stream("POST", f"{url}/v1/completions", json=body, timeout=120) as response:
            for _ in filter(None, response.iter_lines()):
                gaps.append(time.monotonic() - last)
                last = time.monotonic()
                if done.is_set():
                    return

    gaps, done, reader = list[float](), threading.Event(), threading.Thread(target=read)
    reader.start()
    while not gaps:
        time.sleep(0.1)
    yield gaps
    assert reader.is_alive(), "The bystander's stream ended."
    done.set()
    reader.join()


def stalled(url: str, prompts: int, missing: int = 0) -> socket.socket:
    body = json.dumps(BASE | {"prompt": ["Once"] * prompts, "n": 16, "max_tokens": 2000, "stream": True})
    request = f"POST /v1/completions HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    client = socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])))
    client.sendall(request[: len(request) - missing])
    return client


def seconds_until_queued(url: str, count: int) -> float:
    start = time.monotonic()
    while f"gpt_decoder_queued_choices {count}.0" not in httpx2.get(f"{url}/metrics", timeout=60).text:
        time.sleep(0.3)
    return time.monotonic() - start


if __name__ == "__main__":
    with our_server(SMOLLM2) as (url, process):
        server = psutil.Process(process.pid)
        server.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        print(machine())
        rows = [(name, *cost(url, server, fields)) for name, fields in REQUESTS.items()]
        print_table(["Request", "Status", "Seconds of CPU", "MB"], rows)
        with bystander(url) as gaps:
            for fields in REQUESTS.values():
                httpx2.post(f"{url}/v1/completions", json=BASE | fields, timeout=120)
            print(f"\nDuring those requests, a bystander waits at most {max(gaps[1:]):.1f} s for a token.")
            clients = [stalled(url, 8), stalled(url, 7)]  # With the bystander, the queue has no room for 8 and 8.
            seconds_until_queued(url, 241)
            print(f"Two clients that never read are dropped {seconds_until_queued(url, 1):.0f} s after they connect.")
        print(f"Meanwhile, the bystander waits at most {max(gaps[1:]):.1f} s.")
        clients = [stalled(url, 8), stalled(url, 8), stalled(url, 1, missing=5)]
        seconds_until_queued(url, 256)
        start = time.monotonic()
        process.terminate()
        process.wait(600)
        print(f"With two more, and half a body, SIGTERM ends the server in {time.monotonic() - start:.0f} s.")
