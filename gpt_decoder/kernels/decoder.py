"""A causal model on the kernels. Every size is checked here, because compiled code checks none."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ..model.cache import KVCache
from .stack import Int8Stack, why_not_covered
from .team import thread_count
from .weights import pack, unpack_rows


class Int8Decoder(Int8Stack):
    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        if reason := why_not_covered(model):
            raise ValueError(f"The kernels cannot run this model: {reason}.")
        super().__init__(model.model, [model.lm_head], causal=True, threads=thread_count())
        table = model.model.embed_tokens
        tied = model.lm_head.weight is table.weight
        self.embeddings = self.model.head if tied else pack([[table]], torch.from_numpy(self.gain))

    def forward(self, feeds: Sequence[tuple[KVCache, list[list[int]]]], every_position: bool = False) -> np.ndarray:
        """Append to each cache the same number of new tokens for each of its rows.

        Returns the logits after each row's last token, or after every token: [rows or tokens, vocabulary].
        """
        if not feeds or len({id(cache) for cache, _ in feeds}) < len(feeds):
            raise ValueError("A step needs at least one cache, and each of them only once.")
        token_ids: list[int] = []
        places, wanted = [], []
        for cache, rows in feeds:
            self._check(cache, rows)
            states, scales = cache.states, cache.scales
            for row, tokens in enumerate(rows):
                states_at = states.data_ptr() + row * states.nbytes // len(rows)
                scales_at = scales.data_ptr() + row * scales.nbytes // len(rows) if scales.nbytes else 0
                places += [(states_at, scales_at, cache.capacity, cache.length + index) for index in range(len(tokens))]
                token_ids += tokens
                wanted.append(len(token_ids) - 1)
        embedded = unpack_rows(self.embeddings, np.array(token_ids))[:, : self.config.hidden_size] / self.gain
        memory = [(cache.states, cache.scales) for cache, _ in feeds]
        logits = self.run(
            embedded, np.array(places, np.int64), range(len(token_ids)) if every_position else wanted, memory
        )
        for cache, rows in feeds:
            cache.length += len(rows[0])
        return logits[:, : self.config.vocab_size]

    def _check(self, cache: KVCache, rows: list[list[int]]) -> None:
        config, states, scales = self.config, cache.states, cache.scales
        shape = (len(rows), config.num_hidden_layers, 2, config.num_key_value_heads, cache.capacity)
        if (
            states.dtype not in (torch.float32, torch.int8)
            or states.shape != (*shape, config.head_dim)
            or scales.shape != (*shape, int(states.dtype == torch.int8))
            or scales.dtype != torch.float32
            or not all(tensor.is_cpu and tensor.is_contiguous() for tensor in (states, scales))
        ):
            raise ValueError("The cache must be on the CPU, in float32 or int8, and shaped for this model and batch.")
        count, room = len(rows[0]), min(cache.capacity, config.max_position_embeddings)
        if any(len(tokens) != count for tokens in rows) or not 0 <= cache.length < cache.length + count <= room:
            raise ValueError(f"Each row needs the same number of new tokens, from 1 to {room - cache.length}.")
        if any(min(tokens) < 0 or max(tokens) >= config.vocab_size for tokens in rows):
            raise ValueError(f"A token id is outside 0 to {config.vocab_size - 1}.")
