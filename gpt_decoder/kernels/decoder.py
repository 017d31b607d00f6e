"""A causal model on the kernels. In PyTorch: model.causal_lm.GPTDecoderForCausalLM."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .packing import Weights
from .stack import Stack
from .step import Cache
from .team import thread_count
from .weights import unpack_rows


class Decoder(Stack):
    def __init__(self, config: Any, weights: Weights) -> None:
        super().__init__(config, weights, thread_count())
        self.embeddings = weights.embeddings if len(weights.embeddings.values) else weights.head

    def forward(
        self,
        token_ids: np.ndarray,
        positions: np.ndarray,
        sequences: np.ndarray,
        wanted: Sequence[int],
        text_lengths: np.ndarray,
        cache: Cache,
    ) -> np.ndarray:
        """Write the tokens' keys and values to the cache. Returns the logits: [wanted, vocabulary]."""
        embedded = unpack_rows(self.embeddings, token_ids)[:, : self.config.hidden_size]
        return self.run(embedded, positions, sequences, wanted, text_lengths, cache)[:, : self.config.vocab_size]
