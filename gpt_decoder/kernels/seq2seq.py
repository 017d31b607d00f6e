"""An encoder-decoder on the kernels. In PyTorch: model.seq2seq.GPTDecoderForSeq2SeqLM."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from .attention import LANES
from .packing import Packer, floats_of
from .stack import NONE, Stack
from .step import Cache


class Blocks:
    """A cache for sequences of these lengths, whose blocks follow each other. See step.Cache."""

    def __init__(self, config: Any, layers: int, lengths: np.ndarray, causal: bool) -> None:
        counts = -(-lengths // LANES)
        self.tables = (counts.cumsum() - counts)[:, None, None] + np.arange(counts.max())
        self.states = np.zeros(
            (counts.sum(), layers, 2, config.num_key_value_heads, LANES, config.head_dim), np.float32
        )
        self.places = np.stack((np.zeros(layers, np.int64), np.arange(layers)), axis=1)
        self.lengths = NONE if causal else lengths

    @property
    def cache(self) -> Cache:
        return Cache(self.states.ctypes.data, 0, len(self.places), self.places, self.tables, self.lengths)


class Seq2Seq:
    """Each call runs on its caller's thread alone: the matrices are small, so each thread takes other texts."""

    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        config, weights = model.config, model.state_dict()
        # Only cross-attention reads the encoder's output, so its key and value projections are the encoder's head.
        layers = range(config.num_hidden_layers)
        head = [f"decoder.layers.{layer}.cross_attn.{kind}_proj" for layer in layers for kind in "kv"]
        self.encoder = Stack(
            config, Packer(config, weights, "encoder", config.num_encoder_layers).pack(head), threads=1
        )
        self.decoder = Stack(config, Packer(config, weights, "decoder", len(layers)).pack(["lm_head"]), threads=1)
        self.config = self.decoder.config
        table, convolution = model.encoder.embed_tokens.weight, model.encoder.convolution
        self.source_embeddings, self.target_embeddings = floats_of(table), floats_of(model.decoder.embed_tokens.weight)
        # What each token adds to the convolution, at each offset. A last row of zeros is the padding.
        self.shares = floats_of(functional.pad(table, (0, 0, 0, 1)) @ convolution.weight.permute(2, 1, 0))
        self.convolution_bias = floats_of(convolution.bias)

    def start(self, sources: Sequence[list[int]], capacity: int) -> Callable[[np.ndarray], np.ndarray]:
        """Encode the sources. Returns a function from one token for each text to the next logits (`capacity` calls)."""
        config, count = self.config, len(sources)
        lengths = np.array([len(source) for source in sources], np.int64)
        if not count or min(lengths) < 1 or max(*lengths, capacity) > config.max_position_embeddings:
            raise ValueError(f"Sources and targets need from 1 to {config.max_position_embeddings} tokens.")
        cross = self._encode(self._checked(np.concatenate(sources)), lengths)
        own, position = Blocks(config, config.num_hidden_layers, np.full(count, capacity), causal=True), 0

        def next_logits(token_ids: np.ndarray) -> np.ndarray:
            nonlocal position
            if position >= capacity or token_ids.shape != (count,):
                raise ValueError(f"There is room for {capacity} steps of {count} tokens.")
            embedded, positions = self.target_embeddings[self._checked(token_ids)], np.full(count, position)
            position += 1
            logits = self.decoder.run(
                embedded, positions, np.arange(count), range(count), positions + 1, own.cache, cross.cache
            )
            return logits[:, : config.vocab_size]

        return next_logits

    def _checked(self, token_ids: np.ndarray) -> np.ndarray:
        if token_ids.min() < 0 or token_ids.max() >= self.config.vocab_size:
            raise ValueError(f"A token id is outside 0 to {self.config.vocab_size - 1}.")
        return token_ids

    def _encode(self, token_ids: np.ndarray, lengths: np.ndarray) -> Blocks:
        """Return the keys and values for cross-attention. The sources are concatenated, with no padding."""
        config, rows = self.config, np.arange(len(lengths)).repeat(lengths)
        positions = np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]
        convolved = self.convolution_bias
        for offset, shares in enumerate(self.shares, start=-((len(self.shares) - 1) // 2)):
            inside = (positions + offset >= 0) & (positions + offset < lengths[rows])
            convolved = convolved + shares[np.where(inside, np.roll(token_ids, -offset), -1)]
        embedded = self.source_embeddings[token_ids] + functional.gelu(torch.from_numpy(convolved)).numpy()

        own = Blocks(config, config.num_encoder_layers, lengths, causal=False)
        outputs = self.encoder.run(embedded, positions, rows, range(len(rows)), lengths, own.cache)
        cross = Blocks(config, config.num_hidden_layers, lengths, causal=False)
        blocks, one_token = cross.tables[rows, 0, positions // LANES], cross.states[0, ..., 0, :]
        keys, values = np.moveaxis(outputs[:, : one_token.size].reshape(-1, *one_token.shape), 2, 0)
        transposed = cross.states.reshape(*cross.states.shape[:-2], config.head_dim, LANES)  # See attention.Pages.
        transposed[blocks, :, 0, :, :, positions % LANES] = keys
        cross.states[blocks, :, 1, :, positions % LANES, :] = values
        return cross
