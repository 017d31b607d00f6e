"""A stand-in for the Hugging Face Hub, on loopback."""

import base64
import hashlib
import json
import re
import threading
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

COMMIT, TOKEN = "a" * 40, "hf_dummy_token"


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.settings, self.files = {}, {}  # by repository
        self.large_files = {}  # by their SHA-256
        # A pattern of paths maps to a status, a body to send with 200, "gated", "hang", "trickle", or None to hang up.
        self.faults = {}
        self.commit, self.stop_trickling = COMMIT, threading.Event()
        self.requests = 0
        self.stages = [{"stage": "RUNNING"}]  # what a Space says of itself after an upload, in turn
        self.to_come = []
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()

    def check_out(self, repo, folder):
        """Write a repository's files, as a Space's builder does."""
        for name, data in self.files[repo].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return folder

    def shutdown(self):
        self.stop_trickling.set()
        super().shutdown()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def answer(self, body, status=200, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def trickle(self):
        """Send a header that never ends, too fast for a read to time out."""
        self.wfile.write(b"HTTP/1.1 200 OK\r\nX-Padding: ")
        while not self.server.stop_trickling.wait(0.02):
            self.wfile.write(b"x")
        self.wfile.write(b"\r\nContent-Length: 0\r\n\r\n")

    def route(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests += 1
        for pattern, status in hub.faults.items():
            if fnmatch(path, pattern):
                if status == "gated":
                    return self.answer({}, 403, X_Error_Code="GatedRepo")
                if isinstance(status, bytes):
                    return self.answer(status)
                if status == "trickle":
                    return self.trickle()
                if status == "hang":
                    return self.rfile.read()  # until the client gives up
                return status and self.answer({"error": f"No, {self.headers['Authorization']}"}, status)
        if path == "/api/validate-yaml":
            return self.answer({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        if path.startswith("/large/"):
            hub.large_files[hashlib.sha256(body).hexdigest()] = body
            return self.answer({})
        if path.endswith("/info/lfs/objects/batch"):
            actions = {"actions": {"upload": {"href": f"{hub.url}/large/"}}}
            return self.answer({"objects": [each | actions for each in json.loads(body)["objects"]]})
        repo, action, name = re.match(
            r"(?:/api)?(?:/models|/spaces)?/([^/]+/[^/]+)/?([^/]*)/?[^/]*/?(.*)", path
        ).groups()
        if repo not in hub.files:
            return self.answer({}, 404, X_Error_Code="RepoNotFound")
        known = ("preupload", "commit", "tree", "resolve", "runtime", "hardware", "logs")
        return getattr(self, action if action in known else "info")(repo, name, body)

    do_GET = do_HEAD = do_POST = do_PUT = route

    def create(self, settings):
        repo = f"{settings['organization']}/{settings['name']}"
        self.server.settings.setdefault(repo, settings)
        self.server.files.setdefault(repo, {})
        self.answer({"url": f"{self.server.url}/{'spaces/' * (settings.get('type') == 'space')}{repo}"})

    def info(self, repo, name, body):
        settings, siblings = self.server.settings[repo], [{"rfilename": name} for name in self.server.files[repo]]
        private = settings.get("visibility") == "private"
        self.answer({"id": repo, "sha": self.server.commit, "private": private, "siblings": siblings})

    def runtime(self, repo, name, body):
        hub = self.server
        state = hub.to_come.pop(0) if hub.to_come else hub.stages[-1]
        self.answer(state | {"hardware": {"current": None, "requested": hub.settings[repo]["hardware"]}})

    def hardware(self, repo, name, body):
        self.server.settings[repo]["hardware"] = json.loads(body)["flavor"]
        self.runtime(repo, name, body)

    def logs(self, repo, name, body):
        self.answer(f"data: {json.dumps({'data': 'The last line of ' + self.path.rpartition('/')[2]})}\n\n".encode())

    def preupload(self, repo, name, body):
        modes = {True: "lfs", False: "regular"}
        files = [
            {"path": file["path"], "uploadMode": modes[file["path"].endswith(".safetensors")], "shouldIgnore": False}
            for file in json.loads(body)["files"]
        ]
        self.answer({"files": files})

    def commit(self, repo, name, body):
        files, self.server.to_come = self.server.files[repo], self.server.stages[:]
        for line in map(json.loads, body.splitlines()):
            value = line["value"]
            if line["key"] == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.server.large_files[value["oid"]]
            elif line["key"] == "deletedFile":
                del files[value["path"]]
        self.answer({"commitOid": COMMIT, "commitUrl": f"{self.server.url}/{repo}/commit/{COMMIT}"})

    def tree(self, repo, name, body):
        files = self.server.files[repo].items()
        self.answer(
            [
                {"type": "file", "path": path, "size": len(data), "oid": COMMIT}
                for path, data in files
                if path.startswith(name)
            ]
        )

    def resolve(self, repo, name, body):
        if (data := self.server.files[repo].get(name)) is None:
            return self.answer({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=self.server.commit)
        self.answer(data, ETag=f'"{hashlib.sha1(data).hexdigest()}"', X_Repo_Commit=self.server.commit)
