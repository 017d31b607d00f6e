"""The two ways to run a step: PyTorch, which is the reference, and the int8 kernels."""

import warnings
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..model.cache import KVCache

Feed = tuple[KVCache, list[list[int]]]  # a cache, and the same number of new tokens for each of its rows


class Backend(Protocol):
    def forward(self, feeds: Sequence[Feed]) -> np.ndarray:
        """Append the tokens to their caches. Returns the logits after each row's last one: [rows, vocabulary]."""


class SideBySide:
    """Several caches of different lengths, shown to the model as one that is padded on the left."""

    def __init__(self, caches: list[KVCache]) -> None:
        self.caches = caches
        self.length = max(cache.length for cache in caches)

    def get_seq_length(self) -> int:
        return self.length

    def get_mask_sizes(self, query_length: int, layer: int) -> tuple[int, int]:
        return self.length + query_length, 0

    def padding_mask(self, count: int) -> Tensor:
        padding = [self.length - cache.length for cache in self.caches for _ in range(cache.rows)]
        return torch.arange(self.length + count) >= torch.tensor(padding)[:, None]

    def update(self, keys: Tensor, values: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        rows, width = [cache.rows for cache in self.caches], self.length + keys.shape[2]
        shares = zip(self.caches, keys.split(rows), values.split(rows), strict=True)
        updated = [cache.update(new_keys, new_values, layer) for cache, new_keys, new_values in shares]

        def join(parts: list[Tensor]) -> Tensor:
            return torch.cat([functional.pad(part, (0, 0, width - part.shape[2], 0)) for part in parts])

        return join([keys for keys, _ in updated]), join([values for _, values in updated])


class TorchBackend:
    def __init__(self, model: Any) -> None:
        self.model = model

    @torch.no_grad()
    def forward(self, feeds: Sequence[Feed]) -> np.ndarray:
        logits: dict[int, Tensor] = {}
        for count in {len(rows[0]) for _, rows in feeds}:  # one pass for all that add as many tokens
            members = [index for index, (_, rows) in enumerate(feeds) if len(rows[0]) == count]
            caches = [feeds[index][0] for index in members]
            input_ids = torch.tensor([row for index in members for row in feeds[index][1]], device=self.model.device)
            together = SideBySide(caches)
            cache, mask = (
                (caches[0], None) if len(caches) == 1 else (together, together.padding_mask(count).to(input_ids.device))
            )
            last = self.model(input_ids, attention_mask=mask, cache=cache, logits_to_keep=1).logits[:, -1]
            logits |= zip(members, last.float().cpu().split([each.rows for each in caches]), strict=True)
        return np.concatenate([logits[index].numpy() for index in range(len(feeds))])


def choose_backend(model: Any, weights: str | None) -> tuple[Backend, torch.dtype, torch.device, str]:
    """The backend, the dtype and device of its float caches, and words that say which it is."""
    aside = ""
    if weights == "int8" or (weights == "auto" and model.device.type == "cpu"):
        from ..kernels.decoder import Int8Decoder  # Numba is slow to import
        from ..kernels.stack import why_not_covered

        reason = why_not_covered(model)
        if reason is None:
            return Int8Decoder(model), torch.float32, model.device, "int8 kernels"
        aside = f" (not the int8 kernels: {reason})"
        warnings.warn(f"Running on PyTorch{aside}.", stacklevel=3)
    model = model.eval() if weights is None else model.eval().float()
    path = f"PyTorch, {str(model.dtype).removeprefix('torch.')} on {model.device.type}{aside}"
    return TorchBackend(model), model.dtype, model.device, path
