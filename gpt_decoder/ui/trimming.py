"""Turning off bookkeeping that Gradio does for features that this page lacks. It would hold up a crowd."""

import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from types import SimpleNamespace
from typing import Any


def skip_request_statistics() -> None:
    """Gradio keeps its last 10,000 requests, and summarises them in pandas after each new one."""
    os.environ.update(GRADIO_ANALYTICS_MAX_EVENTS="1", GRADIO_ANALYTICS_CACHE_FREQUENCY=str(sys.maxsize))


@asynccontextmanager
async def without_deep_links(server: Any) -> AsyncIterator[None]:
    """For those, Gradio describes every component again for each new visitor, while all the others wait.

    Their route also writes files that no budget counts.
    """
    server.routes[:] = [route for route in server.routes if getattr(route, "name", "") != "deep_link"]
    sessions = server.state_holder
    sessions.blocks = SimpleNamespace(default_config=sessions.blocks.default_config, blocks={})
    yield
