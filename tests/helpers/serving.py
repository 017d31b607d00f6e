"""The OpenAI-compatible server, on a thread of this process."""

import socket
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import openai
import uvicorn
from support import wait_until

from gpt_decoder.server.app import create_app


@contextmanager
def serving(engine, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(engine, "m", **options), log_level="warning", lifespan="off"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        wait_until(lambda: server.started)
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="key", max_retries=0)
        try:
            yield SimpleNamespace(url=url, engine=engine, client=client, chat=client.chat.completions.create)
        finally:
            server.should_exit = server.force_exit = True
            thread.join()
