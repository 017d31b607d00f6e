"""The caches of ended runs, kept so that a prompt that starts the same way need not be read again."""

from dataclasses import dataclass

import numpy as np

from ..model.cache import KVCache


@dataclass(eq=False)
class Entry:
    token_ids: np.ndarray  # exactly those that the cache holds
    prompt_length: int
    cache: KVCache

    def shared_length(self, token_ids: np.ndarray) -> int:
        length = min(len(self.token_ids), len(token_ids))
        differences = np.flatnonzero(self.token_ids[:length] != token_ids[:length])
        return int(differences[0]) if len(differences) else length


class PrefixStore:
    """Matches by token id, since the same text can be tokenized in two ways. The oldest entries go first."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.entries: list[Entry] = []

    @property
    def nbytes(self) -> int:
        return sum(entry.cache.nbytes for entry in self.entries)

    def keep(self, token_ids: list[int], prompt_length: int, cache: KVCache) -> None:
        if cache.length and cache.nbytes <= self.budget:
            new = Entry(np.array(token_ids[: cache.length]), prompt_length, cache)
            self.entries = [old for old in self.entries if old.shared_length(new.token_ids) < len(old.token_ids)]
            self.entries.append(new)
            while self.nbytes > self.budget:
                del self.entries[0]

    def take(self, prompt: list[int], capacity: int, chat: bool) -> KVCache | None:
        """A cache that holds as much of the prompt as is known, less the last token, whose logits are needed."""
        wanted = np.array(prompt[:-1], dtype=np.int64)
        best = max(reversed(self.entries), key=lambda entry: entry.shared_length(wanted), default=None)
        if best is None or not (length := best.shared_length(wanted)):
            return None
        if chat and length >= best.prompt_length - 1 and capacity <= best.cache.capacity <= 3 * capacity:
            self.entries.remove(best)  # the same conversation, a turn later: nothing needs copying
            best.cache.trim(length)
            return best.cache
        return best.cache.fork(capacity=capacity, length=length)
