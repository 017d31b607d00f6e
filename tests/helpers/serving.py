"""The OpenAI-compatible server, on a thread of this process."""

import copy
import json
import socket
import threading
from contextlib import contextmanager
from dataclasses import replace
from types import SimpleNamespace

import openai
import uvicorn
from support import tiny_model, wait_until

from gpt_decoder import Engine
from gpt_decoder.server.app import create_app
from gpt_decoder.server.connections import WatchedConnection


@contextmanager
def serving(engine, **options):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(
            uvicorn.Config(
                create_app(engine, "m", **options), log_level="warning", lifespan="off", http=WatchedConnection
            )
        )
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        wait_until(lambda: server.started)
        client = openai.OpenAI(base_url=f"{url}/v1", api_key="key", max_retries=0)
        try:
            yield SimpleNamespace(
                url=url, engine=engine, client=client, chat=client.chat.completions.create, server=server, thread=thread
            )
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def posted(url, path, body, missing=0):
    """A socket that has sent a request, less its last `missing` bytes, and has read nothing."""
    client, content = socket.socket(), json.dumps(body)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    client.settimeout(60)
    client.connect(("127.0.0.1", int(url.rpartition(":")[2])))
    request = f"POST {path} HTTP/1.1\r\nHost: x\r\nContent-Length: {len(content)}\r\n\r\n{content}".encode()
    client.sendall(request[: len(request) - missing])
    return client


def scripted_engine(tokenizer, knows_tools=True):
    """A tiny model that prefers to write the first of `engine.scripts` that fits its reply so far, and then to end.

    A constraint still overrules it. `engine.prompts` lists the texts that its runs began with.
    """
    tokenizer = copy.deepcopy(tokenizer)
    tools = "{% if tools %}<tool_call> {{ tools | map(attribute='function.name') | join(' ') }}{% endif %}"
    no_thinking = "{% if enable_thinking is false %}<think></think>{% endif %}"
    tokenizer.chat_template = tools * knows_tools + tokenizer.chat_template + no_thinking
    engine = Engine(tiny_model(max_position_embeddings=2048), tokenizer, weights="int8", draft="off")
    engine.scripts, engine.prompts, new_runs = [], [], engine.new_runs

    def steer(input_ids, scores):
        reply = tokenizer.decode(input_ids[0]).rpartition("assistant\n")[2].removeprefix("<think></think>")
        rest = next((script[len(reply) :] for script in engine.scripts if script.startswith(reply)), "")
        scores[0, tokenizer.encode('"}')] += 100  # A value that the script does not give is as short as can be.
        scores[0, tokenizer.encode(rest)[0] if rest else min(engine.end_tokens)] += 200
        return scores

    def steered_runs(jobs, *arguments, **options):
        jobs = [(prompt, replace(sampling, logits_processors=[steer])) for prompt, sampling in jobs]
        runs = new_runs(jobs, *arguments, **options)
        engine.prompts += [tokenizer.decode(run.prompt) for run in runs]
        return runs

    engine.new_runs = steered_runs
    return engine


def call(name, **arguments):
    return f"<tool_call>\n{json.dumps({'name': name, 'arguments': arguments})}\n</tool_call>"


def record(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def tool(name, parameters, **others):
    return {"type": "function", "function": {"name": name, "parameters": parameters, **others}}
