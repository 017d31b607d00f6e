"""A stack of blocks, packed for the compiled step. In PyTorch: model.stack.Stack."""

import threading
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import nn

from ..model.positions import rotary_frequencies
from .attention import LANES
from .compiling import compile_cached
from .matmul import Activations
from .step import Batch, Model, step
from .team import run_together
from .weights import GROUP, Matrices, finite, pack, round_up

NO_SOURCES = np.empty((0, 4), np.int64)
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
    if config.is_encoder_decoder and config.qk_norm:
        return "its cross-attention normalises queries and keys"
    if any(name.endswith(("_proj", "lm_head")) and type(part) is not nn.Linear for name, part in model.named_modules()):
        return "it has adapters that are not merged"
    with torch.device("meta"):
        expected = type(model)(config).state_dict()
    if {name: weight.shape for name, weight in model.state_dict().items()} != {
        name: weight.shape for name, weight in expected.items()
    }:
        return "its weights are not those that its config describes"
    return None


def floats_of(tensor: torch.Tensor) -> np.ndarray:
    return finite(tensor).float().numpy().copy()  # a view would keep the whole checkpoint file mapped


def _weight_and_bias(norm: Any) -> torch.Tensor:
    bias = getattr(norm, "bias", None)
    return torch.stack((norm.weight, torch.zeros_like(norm.weight) if bias is None else bias)).float()


def _aligned(rows: int, columns: int) -> np.ndarray:
    """Float32 rows that start on a cache line, so that no vector straddles two."""
    spare = np.empty(rows * columns + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + rows * columns].reshape(rows, columns)


class Int8Stack:
    """Holds no reference to the model that it was packed from."""

    @torch.no_grad()
    def __init__(self, stack: Any, head: Sequence[nn.Module], causal: bool, threads: int) -> None:
        """`head` is the linear modules that read the stack's output."""
        # A plain copy: a transformers config is slow to read, and every step reads it.
        self.config = config = SimpleNamespace(**stack.config.to_dict())
        self.threads, blocks = threads, stack.layers
        attentions, mlps = [block.self_attn for block in blocks], [block.mlp for block in blocks]
        crosses = [block.cross_attn for block in blocks if hasattr(block, "cross_attn")]

        # GPT-2's last norm multiplies a few inputs of the head by up to 17, and the head's rounding errors
        # with them. With that gain moved into the head's weights, its inputs are all of a size.
        gain = stack.norm.weight.float().abs()
        gain = gain.clamp_min(gain.median().clamp_min(1e-6))
        norm_names = ["input_layernorm", *["cross_layernorm"] * bool(crosses), "post_attention_layernorm"]
        norms = [_weight_and_bias(getattr(block, name)) for block in blocks for name in norm_names]
        head_norms = [
            _weight_and_bias(norm) for each in attentions for norm in (each.q_norm, each.k_norm) if config.qk_norm
        ]
        self.model = Model(
            qkv=pack([(each.q_proj, each.k_proj, each.v_proj) for each in attentions]),
            output=pack([(each.o_proj,) for each in attentions]),
            cross_query=pack([(each.q_proj,) for each in crosses]),
            cross_output=pack([(each.o_proj,) for each in crosses]),
            up=pack([(mlp.gate_proj, mlp.up_proj) if config.gated_mlp else (mlp.up_proj,) for mlp in mlps]),
            down=pack([(mlp.down_proj,) for mlp in mlps]),
            head=pack([head], gain),
            norms=floats_of(torch.stack([*norms, _weight_and_bias(stack.norm) / gain])),
            head_norms=np.array([floats_of(norm) for norm in head_norms], np.float32).reshape(
                -1, 2, 2, config.head_dim
            ),
            heads=config.num_attention_heads,
            key_value_heads=config.num_key_value_heads,
            head_dim=config.head_dim,
            intermediate_size=config.intermediate_size,
            centre=config.norm_type == "layer",
            eps=float(config.norm_eps),
            gated=config.gated_mlp,
            gelu=config.hidden_act == "gelu_tanh",
            causal=causal,
        )
        self.matrices = [field for field in self.model if isinstance(field, Matrices)]
        self.gain = floats_of(gain)
        self.positions = None if stack.embed_positions is None else floats_of(stack.embed_positions.weight)
        self.frequencies = floats_of(rotary_frequencies(stack.config) if self.positions is None else torch.empty(0))
        with _compiling:
            if not _compiled:
                example = self._batch(np.zeros((1, config.hidden_size)), np.zeros((1, 4), np.int64), [0], NO_SOURCES)
                _compiled.append(compile_cached(step, (self.model, example, np.zeros(1, np.int64), 0)))

    @property
    def nbytes(self) -> int:
        """The bytes of weights that every step reads."""
        return sum(array.nbytes for matrices in self.matrices for array in matrices)

    def run(
        self,
        embedded: np.ndarray,
        places: np.ndarray,
        wanted: Sequence[int],
        caches: object,
        sources: np.ndarray = NO_SOURCES,
    ) -> np.ndarray:
        """The head's outputs for the `wanted` tokens. See step.Batch for `places` and `sources`.

        The caller has checked them. They point into `caches`, which is kept alive while any thread holds them.
        """
        batch = self._batch(embedded, places, wanted, sources)
        run_together(lambda counters, thread, _=caches: _compiled[0](self.model, batch, counters, thread), self.threads)  # type: ignore[misc]
        return batch.logits

    def _batch(self, embedded: np.ndarray, places: np.ndarray, wanted: Sequence[int], sources: np.ndarray) -> Batch:
        model, (count, size) = self.model, embedded.shape
        positions = places[:, 3]
        hidden = _aligned(count, round_up(size, GROUP))
        hidden[:, :size], hidden[:, size:] = embedded, 0
        if self.positions is not None:
            hidden[:, :size] += self.positions[positions]
        angles = positions.astype(np.float32)[:, None, None] * self.frequencies
        groups = max(matrices.values.shape[2] for matrices in self.matrices)
        group_heads = model.heads // model.key_value_heads
        longest = round_up(max(positions.tolist() + sources[:, 3].tolist()) + 1 + LANES, LANES)
        return Batch(
            hidden=hidden,
            places=places,
            sources=sources,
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
