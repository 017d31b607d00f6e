"""Clients that stall."""

import time
from contextlib import suppress

import pytest
from serving import posted, serving
from support import tiny_model, wait_until

from gpt_decoder import Engine
from gpt_decoder.server import connections

ENDLESS = {"model": "m", "prompt": "a", "n": 16, "max_tokens": 2000, "logprobs": 20, "stream": True}


@pytest.fixture
def served(tokenizer, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)
    with serving(Engine(tiny_model(max_position_embeddings=2048, eos_token_id=None), tokenizer)) as served:
        yield served


def everything_from(client):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := client.recv(2**16):
            received += chunk
    return received


def test_a_client_that_never_reads_is_dropped_and_lets_the_server_end(served):
    with posted(served.url, "/v1/completions", ENDLESS) as client:
        wait_until(lambda: served.engine.scheduler.active)
        served.server.should_exit = True
        wait_until(lambda: not served.thread.is_alive() and not served.engine.scheduler.active, seconds=60)
        assert b"[DONE]" not in everything_from(client)


@pytest.mark.parametrize(("missing", "answer"), [(5, b"HTTP/1.1 408"), (110, b"")], ids=["body", "headers"])
def test_half_a_request_is_dropped(served, missing, answer):
    with posted(served.url, "/v1/completions", ENDLESS, missing) as client:
        assert everything_from(client)[:12] == answer


def test_half_a_body_does_not_hold_up_a_shutdown(served, monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 1000)
    with posted(served.url, "/v1/completions", ENDLESS, missing=5):
        wait_until(lambda: served.server.server_state.tasks)
        served.server.should_exit = True
        wait_until(lambda: not served.thread.is_alive())


def test_a_client_that_waits_for_a_slow_model_is_kept(served, monkeypatch):
    forward = served.engine.scheduler.forward
    monkeypatch.setattr(served.engine.scheduler, "forward", lambda batch: time.sleep(1.2) or forward(batch))
    assert served.client.completions.create(model="m", prompt="a", max_tokens=1).choices
