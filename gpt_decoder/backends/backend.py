"""What the engine needs from whatever runs the model."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch

from .batch import Batch
from .storage import Storage


@runtime_checkable
class Backend(Protocol):
    config: Any
    generation_config: Any
    weights: str  # "int8", "int4", or the name of a PyTorch dtype.
    path: str  # A description for people: what the model runs on, and why.
    dtype: torch.dtype  # The type of the keys and values in a float cache.
    device: torch.device
    may_change: bool  # True if the caller holds the model that runs, and so may change it between two calls.

    def forward(self, batch: Batch, storage: Storage) -> np.ndarray:
        """Write the tokens' keys and values to the storage. Returns the logits: [wanted, vocabulary]."""

    def summarise(self, logits: np.ndarray, count: int) -> tuple[float, list[int]]:
        """Do what decoding.candidates.summarise does. Every step calls this, so a fast backend has its own."""
