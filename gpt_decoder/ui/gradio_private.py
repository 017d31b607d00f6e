"""Every private part of Gradio that we lean on. tests/test_private_parts.py says when one has changed."""

import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager
from types import SimpleNamespace
from typing import Any


def skip_request_statistics() -> None:
    """Gradio keeps its last 10,000 requests, and summarises them in pandas after each new one."""
    os.environ.update(GRADIO_ANALYTICS_MAX_EVENTS="1", GRADIO_ANALYTICS_CACHE_FREQUENCY=str(sys.maxsize))


@asynccontextmanager
async def without_deep_links(server: Any) -> AsyncIterator[None]:
    """For deep links, Gradio describes every component again for each new visitor, while all the others wait.

    Their route also writes files that no budget counts.
    """
    server.routes[:] = [route for route in server.routes if getattr(route, "name", "") != "deep_link"]
    sessions = server.state_holder
    sessions.blocks = SimpleNamespace(default_config=sessions.blocks.default_config, blocks={})
    yield


def around_preprocessing(
    blocks: Any, guard: Callable[[dict[Any, tuple[Any, Any]]], AbstractContextManager[None]]
) -> None:
    """Gradio reads an event's inputs inside `guard`, which is given for each control this visitor's copy and value."""
    preprocess = blocks.preprocess_data

    async def guarded(event: Any, values: list[Any], session: Any, *rest: Any) -> Any:
        copies = session.blocks_config.blocks
        with guard({each: (copies[each._id], value) for each, value in zip(event.inputs, values, strict=False)}):
            return await preprocess(event, values, session, *rest)

    blocks.preprocess_data = guarded
