"""The documents that visitors attach. The browser keeps each file, and sends it again if the server has let it go."""

import re
import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...display.language import say
from ...documents.collection import Documents
from ...documents.files import read_bytes
from ...documents.limits import MAX_CHARACTERS, DocumentError
from .. import limits
from ..errors import Refusal
from ..page import Page, waiting
from ..routes import Request, Update, page_job

KEY = re.compile(r"[\w-]{12,64}")
NAME_CHARACTERS = 300


def checked_key(key: Any) -> str:
    """The browser draws a document's key at random and shows it to nobody else, so only that visitor can name it."""
    if not isinstance(key, str) or not KEY.fullmatch(key):
        raise Refusal("error.bad_value")
    return key


class Shelf:
    """Indexed documents, in memory. Those that were used longest ago go first."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, tuple[Documents, float]] = OrderedDict()
        self._lock = threading.RLock()

    def put(self, key: str, documents: Documents) -> None:
        with self._lock:
            self._held[key] = documents, time.monotonic()
            self._held.move_to_end(key)
            self._make_room()

    def get(self, key: str) -> Documents | None:
        with self._lock:
            self._make_room()
            if key not in self._held:
                return None
            self.put(key, documents := self._held[key][0])
            return documents

    def drop(self, key: str) -> None:
        with self._lock:
            self._held.pop(key, None)

    def _make_room(self) -> None:
        characters = sum(documents.characters for documents, _ in self._held.values())
        for key, (documents, used) in list(self._held.items()):
            full = characters > limits.HELD_CHARACTERS or len(self._held) > limits.HELD_DOCUMENTS
            if not full and time.monotonic() - used < limits.FILE_LIFETIME_SECONDS:
                return
            characters -= documents.characters
            del self._held[key]


class Attachments:
    def __init__(self, page: Page) -> None:
        self.page, self.shelf = page, Shelf()

    def add_routes(self) -> None:
        page_job(self.on_attach, files=True)
        page_job(self.on_detach)

    def on_attach(self, request: Request, upload: str | None) -> Iterator[Update]:
        key, name = checked_key(request["key"]), limits.checked_text(request["name"], NAME_CHARACTERS)
        if not upload:
            raise Refusal("error.bad_value")
        with self.page.gates.document.ticket() as places:
            yield from waiting(places)
            yield say("attachment.reading", name=name)
            pages = read_bytes(name, Path(upload).read_bytes())
            self.shelf.put(key, Documents({name: pages}))
        yield {"pages": pages[-1].number or 0, "unread": sum(not page.text for page in pages)}

    def on_detach(self, request: Request) -> Iterator[Update]:
        self.shelf.drop(checked_key(request["key"]))
        yield {}

    def of_request(self, request: Request) -> dict[str, Documents | None]:
        """Return the conversation's documents by key, with None for each one that the browser must send again."""
        keys = request["documents"] or []
        if not isinstance(keys, list) or len(keys) > limits.ATTACHMENTS:
            raise Refusal("error.bad_value")
        found = {key: self.shelf.get(key) for key in map(checked_key, keys)}
        if sum(documents.characters for documents in found.values() if documents) > MAX_CHARACTERS:
            raise DocumentError("too_long", limit=MAX_CHARACTERS)
        return found
