"""A model packed for the kernels. Every size is checked here, because compiled code checks none."""

import threading
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import nn

from ..model.cache import KVCache
from ..model.positions import rotary_frequencies
from .attention import LANES
from .compiling import compile_cached
from .matmul import Activations
from .step import Batch, Model, step
from .team import run_together, thread_count
from .weights import GROUP, pack, round_up, unpack_rows

_compiling = threading.Lock()
_compiled: list[Any] = []  # one compiled step serves every model


def why_not_covered(model: Any) -> str | None:
    """The reason that the kernels cannot run this model, if there is one."""
    config = model.config
    if model.device.type != "cpu":
        return "it is not on the CPU"
    if config.head_dim % LANES:
        return f"head_dim {config.head_dim} is not a multiple of {LANES}"
    if config.hidden_act not in ("silu", "gelu_tanh"):
        return f"they have no {config.hidden_act} activation"
    if any(name.endswith(("_proj", "lm_head")) and type(part) is not nn.Linear for name, part in model.named_modules()):
        return "it has adapters that are not merged"
    with torch.device("meta"):
        expected = type(model)(config).state_dict()
    if {name: weight.shape for name, weight in model.state_dict().items()} != {
        name: weight.shape for name, weight in expected.items()
    }:
        return "its weights are not those that its config describes"
    return None


def _floats(tensor: torch.Tensor) -> np.ndarray:
    return tensor.float().numpy().copy()  # a view would keep the whole checkpoint file mapped


def _weight_and_bias(norm: Any) -> torch.Tensor:
    bias = getattr(norm, "bias", None)
    return torch.stack((norm.weight, torch.zeros_like(norm.weight) if bias is None else bias)).float()


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Float32 rows that start on a cache line, so that no vector straddles two."""
    spare = np.empty(rows * columns + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


class Int8Decoder:
    """Holds no reference to the model that it was packed from."""

    @torch.no_grad()
    def __init__(self, model: Any) -> None:
        if reason := why_not_covered(model):
            raise ValueError(f"The kernels cannot run this model: {reason}.")
        # A plain copy: a transformers config is slow to read, and every step reads it.
        self.config = config = SimpleNamespace(**model.config.to_dict())
        self.threads = thread_count()
        stack, blocks = model.model, model.model.layers
        attentions, mlps = [block.self_attn for block in blocks], [block.mlp for block in blocks]

        # GPT-2's last norm multiplies a few inputs of the head by up to 17, and the head's rounding errors
        # with them. With that gain moved into the head's weights, its inputs are all of a size.
        gain = stack.norm.weight.float().abs()
        gain = gain.clamp_min(gain.median().clamp_min(1e-6))
        norms = [
            _weight_and_bias(norm)
            for block in blocks
            for norm in (block.input_layernorm, block.post_attention_layernorm)
        ]
        head_norms = [
            _weight_and_bias(norm) for each in attentions for norm in (each.q_norm, each.k_norm) if config.qk_norm
        ]
        self.model = Model(
            qkv=pack([(each.q_proj, each.k_proj, each.v_proj) for each in attentions]),
            output=pack([(each.o_proj,) for each in attentions]),
            up=pack([(mlp.gate_proj, mlp.up_proj) if config.gated_mlp else (mlp.up_proj,) for mlp in mlps]),
            down=pack([(mlp.down_proj,) for mlp in mlps]),
            head=pack([(model.lm_head,)], gain),
            norms=_floats(torch.stack([*norms, _weight_and_bias(stack.norm) / gain])),
            head_norms=np.array([_floats(norm) for norm in head_norms], np.float32).reshape(-1, 2, 2, config.head_dim),
            heads=config.num_attention_heads,
            key_value_heads=config.num_key_value_heads,
            head_dim=config.head_dim,
            intermediate_size=config.intermediate_size,
            centre=config.norm_type == "layer",
            eps=float(config.norm_eps),
            gated=config.gated_mlp,
            gelu=config.hidden_act == "gelu_tanh",
        )
        tied = model.lm_head.weight is stack.embed_tokens.weight
        self.embeddings = self.model.head if tied else pack([(stack.embed_tokens,)], gain)
        self.gain = _floats(gain)
        self.positions = None if stack.embed_positions is None else _floats(stack.embed_positions.weight)
        self.frequencies = _floats(rotary_frequencies(model.config) if self.positions is None else torch.empty(0))
        with _compiling:
            if not _compiled:
                example = self._batch([0], np.zeros((1, 4), np.int64), [0])
                _compiled.append(compile_cached(step, (self.model, example, np.zeros(1, np.int64), 0)))

    @property
    def nbytes(self) -> int:
        """The bytes of weights that every step reads."""
        return sum(array.nbytes for matrices in self.model[:5] for array in matrices)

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
        batch = self._batch(token_ids, np.array(places, np.int64), range(len(token_ids)) if every_position else wanted)
        memory = [(cache.states, cache.scales) for cache, _ in feeds]  # alive while any thread holds its address
        run_together(lambda counters, thread, _=memory: _compiled[0](self.model, batch, counters, thread), self.threads)  # type: ignore[misc]
        for cache, rows in feeds:
            cache.length += len(rows[0])
        return batch.logits[:, : self.config.vocab_size]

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

    def _batch(self, token_ids: list[int], places: np.ndarray, wanted: Sequence[int]) -> Batch:
        model, count, size = self.model, len(token_ids), self.config.hidden_size
        positions = places[:, 3]
        hidden = _aligned(count, round_up(size, GROUP))
        hidden[:] = unpack_rows(self.embeddings, np.array(token_ids))
        hidden[:, :size] /= self.gain
        if self.positions is not None:
            hidden[:, :size] += self.positions[positions]
        angles = positions.astype(np.float32)[:, None, None] * self.frequencies
        groups = max(matrices.values.shape[2] for matrices in model[:5])
        group_heads, longest = model.heads // model.key_value_heads, round_up(int(positions.max()) + 1 + LANES, LANES)
        return Batch(
            hidden=hidden,
            places=places,
            rotations=np.concatenate((np.cos(angles), np.sin(angles)), axis=1),
            wanted=np.array(wanted, np.int64),
            logits=_aligned(len(wanted), model.head.biases.shape[1]),
            wide=_aligned(count, max(model.qkv.biases.shape[1], model.up.biases.shape[1]) + LANES),
            floats=_aligned(count, groups * GROUP),
            quantised=Activations(
                np.empty((count, groups * GROUP), np.int8),
                np.empty((count, groups), np.float32),
                np.empty((count, groups), np.int32),
            ),
            scores=_aligned(self.threads * group_heads, longest).reshape(self.threads, group_heads, longest),
        )
