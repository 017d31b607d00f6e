"""A stand-in, on loopback, for the service that lends a GPU to the `spaces` package."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

ANSWERS = {
    "granted": (200, {"idle": True, "nvidiaIndex": 0, "nvidiaUUID": "GPU-0", "allowToken": "token"}),
    "over quota": (429, {"left": 0, "wait": 3600}),
    "no GPU": (503, {}),
}


class FakeZeroGPU(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answer = "granted"
        self.requests = []  # Each is a path and its query.
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        address = urlsplit(self.path)
        self.server.requests.append((address.path, dict(parse_qsl(address.query))))
        status, body = ANSWERS[self.server.answer] if address.path == "/schedule" else (200, {})
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
