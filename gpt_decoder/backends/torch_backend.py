"""Running a batch on PyTorch, which is the reference, and the path for GPUs."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..decoding.candidates import summarise
from ..model.cache import round_to_int8
from ..model.inference import without_dropout
from .batch import BLOCK_TOKENS, Batch
from .storage import Storage


class PagedCache:
    """Presents some sequences of the storage to the model as one ordinary cache, padded on the left.

    PyTorch's attention needs each sequence's keys in one tensor, so each layer gathers them from their blocks.
    """

    def __init__(self, storage: Storage, tables: list[list[list[int]]], lengths: Tensor, count: int) -> None:
        """`lengths` includes the `count` new tokens of each sequence."""
        self.storage, self.count, self.width = storage, count, int(lengths.max())
        positions = torch.arange(self.width) - (self.width - lengths)[:, None]
        self.padding_mask, self.positions = positions >= 0, positions[:, -count:]
        most = max(len(table[0]) for table in tables)
        padded = torch.tensor([[blocks + [0] * (most - len(blocks)) for blocks in table] for table in tables])
        blocks = padded.transpose(0, 1)[:, torch.arange(len(tables))[:, None], positions.clamp_min(0) // BLOCK_TOKENS]
        _, layers, _, heads, _, _ = storage.tensors[0].shape
        self.layer_rows = 2 * heads * BLOCK_TOKENS  # We index the storage as if it were [rows, head_dim].
        rows = blocks * layers * self.layer_rows + positions % BLOCK_TOKENS
        # Masked keys must still be finite, so padding and blocks that left a window point to the newest token.
        rows = torch.where(self.padding_mask & (blocks >= 0), rows, rows[..., -1:])
        pages = torch.arange(2 * heads).view(2, 1, heads, 1) * BLOCK_TOKENS
        self.rows = (rows[:, None, :, None, :] + pages).to(storage.device)  # [groups, 2, sequences, heads, width]

    def get_seq_length(self) -> int:
        return self.width - self.count

    def get_mask_sizes(self, query_length: int, layer: int) -> tuple[int, int]:
        return self.width, 0

    def update(self, keys: Tensor, values: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        group, index = self.storage.layout.places[layer]
        states, scales = (tensor.flatten(0, 4)[index * self.layer_rows :] for tensor in self.storage.tensors)
        rows, new = self.rows[group], torch.stack((keys, values))
        if states.dtype == torch.int8:
            new, scales[rows[..., -self.count :]] = round_to_int8(new)
        states[rows[..., -self.count :]] = new.to(states.dtype)
        held = states.index_select(0, rows.flatten()).view(*rows.shape, -1)
        held = (held * scales[rows] if states.dtype == torch.int8 else held).to(keys.dtype)
        return held[0], held[1]


class TorchBackend:
    summarise = staticmethod(summarise)

    def __init__(self, model: Any, may_change: bool, remark: str = "") -> None:
        self.model, self.may_change = model, may_change
        self.config, self.generation_config = model.config, model.generation_config
        self.dtype, self.device = model.dtype, model.device
        self.weights = str(model.dtype).removeprefix("torch.")
        self.path = f"PyTorch, {self.weights} on {model.device.type}{remark}"
        if not self.config.is_causal:
            self.path += ", with no cache, since the model has no causal mask"

    @torch.no_grad()
    def forward(self, batch: Batch, storage: Storage) -> np.ndarray:
        storage.reserve(1 + max(max(blocks) for table in batch.tables for blocks in table))
        # Any caller's thread may run this batch, and that caller's autocast must not change the others' results.
        with without_dropout(self.model), torch.autocast(self.device.type, enabled=False):
            return self._forward(batch, storage)

    def _forward(self, batch: Batch, storage: Storage) -> np.ndarray:
        token_ids, positions = torch.tensor(batch.token_ids), torch.tensor(batch.positions)
        counts, wanted = torch.tensor(batch.sequences).bincount(), torch.tensor(batch.wanted, dtype=torch.long)
        logits = torch.empty(len(wanted), self.config.vocab_size, dtype=torch.float32)
        for count in set(counts.tolist()):  # Sequences that add the same number of tokens share one forward pass.
            members = (counts == count).nonzero()[:, 0]
            tokens = counts.cumsum(0)[members, None] - count + torch.arange(count)
            cache = PagedCache(storage, [batch.tables[each] for each in members], positions[tokens[:, -1]] + 1, count)
            is_wanted = torch.isin(tokens, wanted)
            kept = max(1, int(is_wanted.sum(dim=1).max()))
            output = self.model(
                token_ids[tokens].to(self.device),
                attention_mask=cache.padding_mask.to(self.device),
                position_ids=cache.positions.to(self.device),
                text_lengths=torch.tensor(batch.text_lengths)[members].to(self.device),
                cache=cache,
                logits_to_keep=kept,
            )
            logits[torch.searchsorted(wanted, tokens[is_wanted])] = output.logits.float().cpu()[is_wanted[:, -kept:]]
        return logits.numpy()
