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
async def light_sessions(server: Any) -> AsyncIterator[None]:
    """For deep links, Gradio describes every component again for each new visitor, while all the others wait."""
    sessions = server.state_holder
    sessions.blocks = SimpleNamespace(default_config=sessions.blocks.default_config, blocks={})
    yield
