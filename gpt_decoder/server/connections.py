"""Dropping a client that has stalled, which would otherwise keep its place in the queue, and hold up a shutdown."""

import asyncio
import socket
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

STALL_SECONDS = 20.0
# The system would buffer megabytes for a client that never reads, and the model would write them all.
SEND_BUFFER_BYTES = 2**16


class WatchedConnection(H11Protocol):
    """An application cannot do this itself: it sees a request only after its headers, and cannot abort a socket."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
        self.watcher = self.loop.create_task(self._watch())

    def connection_lost(self, exc: Exception | None) -> None:
        self.watcher.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        """A request that has not fully arrived has no reply to wait for."""
        if self.cycle is not None and self.cycle.more_body:
            self.transport.abort()
        else:
            super().shutdown()

    async def _watch(self) -> None:
        last_state: Any = None
        while True:
            unsent = self.transport.get_write_buffer_size()
            awaits_a_request = self.cycle is None or self.cycle.response_complete
            state = self.cycle, unsent
            if state != last_state or not (unsent or awaits_a_request):
                last_state, deadline = state, self.loop.time() + STALL_SECONDS
            elif self.loop.time() >= deadline:
                return self.transport.abort()
            await asyncio.sleep(STALL_SECONDS / 20)
