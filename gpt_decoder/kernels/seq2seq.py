"""An encoder-decoder on the kernels. In PyTorch: model.seq2seq.GPTDecoderForSeq2SeqLM."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from .stack import Int8Stack, floats_of, why_not_covered


class Int8Seq2Seq:
    """Each call runs on its caller's thread alone: the matrices are small, so threads do better to share out texts."""

    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        if reason := why_not_covered(model):
            raise ValueError(f"The kernels cannot run this model: {reason}.")
        # Only cross-attention reads the encoder's output, so its key and value projections are the encoder's head.
        head = [each for block in model.decoder.layers for each in (block.cross_attn.k_proj, block.cross_attn.v_proj)]
        self.encoder = Int8Stack(model.encoder, head, causal=False, threads=1)
        self.decoder = Int8Stack(model.decoder, [model.lm_head], causal=True, threads=1)
        self.config = self.decoder.config
        table, convolution = model.encoder.embed_tokens.weight, model.encoder.convolution
        self.source_embeddings, self.target_embeddings = floats_of(table), floats_of(model.decoder.embed_tokens.weight)
        # What each token adds to the convolution, at each offset. A last row of zeros stands for beyond a text's ends.
        self.shares = floats_of(functional.pad(table, (0, 0, 0, 1)) @ convolution.weight.permute(2, 1, 0))
        self.convolution_bias = floats_of(convolution.bias)

    def start(self, sources: Sequence[list[int]], capacity: int) -> Callable[[np.ndarray], np.ndarray]:
        """Read the sources. The result, called up to `capacity` times, takes a token for each and gives the logits."""
        config, rows = self.config, len(sources)
        lengths = np.array([len(source) for source in sources])
        if not rows or min(lengths) < 1 or max(*lengths, capacity) > config.max_position_embeddings:
            raise ValueError(f"Sources and targets need from 1 to {config.max_position_embeddings} tokens.")
        cross = self._encode(self._checked(np.concatenate(sources)), lengths)
        own = self._caches(rows, config.num_hidden_layers, capacity)
        source_places, position = _places(cross, np.arange(rows), lengths - 1), 0

        def next_logits(token_ids: np.ndarray) -> np.ndarray:
            nonlocal position
            if position >= capacity or token_ids.shape != (rows,):
                raise ValueError(f"There is room for {capacity} steps of {rows} tokens.")
            embedded, places = self.target_embeddings[self._checked(token_ids)], _places(own, np.arange(rows), position)
            position += 1
            return self.decoder.run(embedded, places, range(rows), (own, cross), source_places)[:, : config.vocab_size]

        return next_logits

    def _checked(self, token_ids: np.ndarray) -> np.ndarray:
        if token_ids.min() < 0 or token_ids.max() >= self.config.vocab_size:
            raise ValueError(f"A token id is outside 0 to {self.config.vocab_size - 1}.")
        return token_ids

    def _caches(self, rows: int, layers: int, capacity: int) -> np.ndarray:
        """Laid out as KVCache.states."""
        return np.empty((rows, layers, 2, self.config.num_key_value_heads, capacity, self.config.head_dim), np.float32)

    def _encode(self, token_ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """From sources laid end to end, with no padding, to their keys and values for cross-attention."""
        config, rows = self.config, np.arange(len(lengths)).repeat(lengths)
        positions = np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]
        convolved = self.convolution_bias
        for offset, shares in enumerate(self.shares, start=-((len(self.shares) - 1) // 2)):
            inside = (positions + offset >= 0) & (positions + offset < lengths[rows])
            convolved = convolved + shares[np.where(inside, np.roll(token_ids, -offset), -1)]
        embedded = self.source_embeddings[token_ids] + functional.gelu(torch.from_numpy(convolved)).numpy()

        own = self._caches(len(lengths), config.num_encoder_layers, max(lengths))
        places = _places(own, rows, positions)
        places[:, 2] = lengths[rows]  # with no causal mask, a token reads its whole cache: make that its whole text
        outputs = self.encoder.run(embedded, places, range(len(rows)), own)
        cross = self._caches(len(lengths), config.num_hidden_layers, max(lengths))
        one_token = cross[0, ..., 0, :]
        cross[rows, ..., positions, :] = outputs[:, : one_token.size].reshape(-1, *one_token.shape)
        return cross


def _places(caches: np.ndarray, rows: np.ndarray, positions: Any) -> np.ndarray:
    """See step.Batch."""
    places = np.zeros((len(rows), 4), np.int64)
    places[:, 0], places[:, 2], places[:, 3] = caches.ctypes.data + rows * caches[0].nbytes, caches.shape[4], positions
    return places
