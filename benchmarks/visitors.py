"""The real app in a process of its own, and light HTTP visitors that leave it the cores."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx2
import psutil

MEMORY_CAP = 4 * 10**9


@dataclass
class Answer:
    data: Any = None
    error: str | None = None
    first_text_seconds: float | None = None
    seconds: float = 0.0


class App:
    def __init__(self, process: subprocess.Popen, url: str, files: Path) -> None:
        self.process, self.url, self.files = psutil.Process(process.pid), url, files
        self.http = httpx2.Client(
            base_url=url, timeout=900, limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        )
        while not self._read_config():
            assert process.poll() is None, "The app stopped."
            time.sleep(0.5)
        threading.Thread(target=self._enforce_cap, daemon=True).start()

    def _read_config(self) -> bool:
        try:
            config = self.http.get("/config").json()
        except httpx2.TransportError:
            return False
        self.routes = {route["api_name"]: route for route in config["dependencies"]}
        self.defaults = {component["id"]: component["props"].get("value") for component in config["components"]}
        endpoints = self.http.get("/gradio_api/info").json()["named_endpoints"]
        self.parameters = {
            name[1:]: [each["parameter_name"] for each in about["parameters"]] for name, about in endpoints.items()
        }
        self.parameters["chat"].insert(1, "conversation")
        return True

    def _enforce_cap(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while self.process.memory_info().rss < MEMORY_CAP:
                time.sleep(0.1)
            self.process.kill()

    def memory(self, field: str = "VmRSS") -> int:
        """In MB. VmHWM is the kernel's own record of the peak."""
        return (
            int(re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])
            * 1024
            // 10**6
        )

    def call(self, name: str, *values: Any, session: str = "", leave: str = "", **settings: Any) -> Answer:
        """`leave` is "cancel" or "drop", to do so as soon as the answer has begun."""
        route, answer, start = self.routes[name], Answer(), time.perf_counter()
        data = [*values, *(self.defaults[each] for each in route["inputs"][len(values) :])]
        for setting, value in settings.items():
            data[self.parameters[name].index(setting)] = value
        who = {"fn_index": route["id"], "session_hash": session or uuid.uuid4().hex}
        joined = self.http.post("/gradio_api/queue/join", json=who | {"data": data})
        if joined.is_error:
            return Answer(error=joined.text, seconds=time.perf_counter() - start)
        with self.http.stream("GET", "/gradio_api/queue/data", params=who) as stream:
            for message in (json.loads(line[5:]) for line in stream.iter_lines() if line.startswith("data:")):
                output = message.get("output") or {}
                if message["msg"] == "process_completed":
                    answer.data = output.get("data")
                    answer.error = None if message["success"] else str(output.get("error"))
                    break
                if message["msg"] == "process_generating" and output["data"][0] and not answer.first_text_seconds:
                    answer.first_text_seconds = time.perf_counter() - start
                    if leave == "cancel":
                        self.http.post("/gradio_api/cancel", json=who | joined.json())
                    if leave:
                        break
        answer.seconds = time.perf_counter() - start
        return answer

    def job(self, name: str, *file: Any, **request: Any) -> Answer:
        """One of the page's own jobs, which refuse in their last update."""
        answer = self.call(name, request, *file)
        if not answer.error and "error" in answer.data[0]:
            answer.error = answer.data[0]["error"]["en"]
        return answer

    def study(self, study: str, prompt: str, model: str) -> Answer:
        return self.job("on_study", study=study, prompt=prompt, model=model, layer=1, head=1)

    def upload(self, name: str, content: bytes) -> Answer:
        start, sent = time.perf_counter(), self.http.post("/gradio_api/upload", files={"files": (name, content)})
        seconds = time.perf_counter() - start
        return Answer(error=sent.text, seconds=seconds) if sent.is_error else Answer(sent.json()[0], seconds=seconds)

    def convert(self, name: str, content: bytes) -> Answer:
        """Upload a file, and translate its column "date" as the page does."""
        if (uploaded := self.upload(name, content)).error:
            return uploaded
        file = {"path": uploaded.data, "meta": {"_type": "gradio.FileData"}}
        answer = self.job("on_convert", file, columns=[0], max_year=2039)
        answer.seconds += uploaded.seconds
        return answer


@contextmanager
def running_app(model: str | None = None) -> Iterator[App]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "gpt_decoder", "app", "--port", str(port), *(["--model", model] if model else [])]
    with (
        tempfile.TemporaryDirectory() as files,
        subprocess.Popen(command, stdout=sys.stderr, env=os.environ | {"GRADIO_TEMP_DIR": files}) as process,
    ):
        try:
            yield App(process, f"http://127.0.0.1:{port}", Path(files))
        finally:
            process.kill()
