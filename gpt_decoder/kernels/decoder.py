"""A causal model on the kernels. In PyTorch: model.causal_lm.GPTDecoderForCausalLM."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .compiling import Compiled
from .embedding import unpack_rows
from .packing import Weights
from .stack import NONE, Stack
from .step import Cache
from .team import thread_count


class Decoder(Stack):
    def __init__(self, config: Any, weights: Weights) -> None:
        super().__init__(config, weights, thread_count())
        self.embeddings = weights.embeddings if len(weights.embeddings.values) else weights.head
        self.unpack_rows = Compiled(unpack_rows, (self.embeddings, NONE, np.empty((0, 0), np.float32)))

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
        padded = np.empty((len(token_ids), self.embeddings.input_scales.shape[1]), np.float32)
        self.unpack_rows(self.embeddings, token_ids, padded)
        embedded = padded[:, : self.config.hidden_size]
        return self.run(embedded, positions, sequences, wanted, text_lengths, cache)[:, : self.config.vocab_size]
