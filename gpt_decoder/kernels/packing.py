"""From a stack's float weights to what the compiled step reads, one tensor at a time."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from .coverage import bits_for
from .weights import Matrices, empty_matrices, finite, write_matrix


class Weights(NamedTuple):
    qkv: Matrices
    output: Matrices
    cross_query: Matrices
    cross_output: Matrices
    up: Matrices  # The rows of gate_proj, followed by those of up_proj.
    down: Matrices
    head: Matrices
    embeddings: Matrices  # This is empty if they are tied to the head, or are looked up elsewhere.
    positions: Any  # [context or 0, hidden_size]
    norms: Any  # [sublayers + 1, 2 (weight, bias), hidden_size]: the norm before each sublayer, then the final norm.
    output_norms: Any  # The same for the norms after each sublayer, if the model has them.
    head_norms: Any  # [layers or 0, 2 (query, key), 2 (weight, bias), head_dim]


def floats_of(tensor: Tensor) -> np.ndarray:
    return finite(tensor).detach().float().numpy().copy()  # A view would follow later changes to the tensor.


def block_matrices(config: Any, cross_attention: bool = False) -> dict[str, list[str]]:
    """For each matrix of a block in Weights, return the linear modules that are fused into it."""
    return {
        "qkv": ["self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"],
        "output": ["self_attn.o_proj"],
        "cross_query": ["cross_attn.q_proj"] * cross_attention,
        "cross_output": ["cross_attn.o_proj"] * cross_attention,
        "up": ["mlp.gate_proj"] * config.gated_mlp + ["mlp.up_proj"],
        "down": ["mlp.down_proj"],
    }


def balance(weight: Tensor, input_squares: np.ndarray) -> np.ndarray:
    """Return input scales that make each input as large as its column of weights, as SmoothQuant and AWQ do.

    A group's rounding error grows with the size of its weights times that of its inputs, and this makes it least.
    """
    weight_squares = sum(np.square(rows.float().contiguous().numpy()).sum(axis=0) for rows in weight.split(64))
    # An input that was small on the calibration text may be large on another text.
    weights, inputs = (each + 0.1 * np.median(each) + 1e-20 for each in (weight_squares, input_squares))
    scales = (weights / inputs) ** 0.25
    return scales / np.median(scales)


class Packer:
    def __init__(
        self,
        config: Any,
        weights: Mapping[str, Tensor],
        stack: str,
        layers: int,
        input_squares: Mapping[str, np.ndarray] | None = None,
        bits: int = 8,
    ) -> None:
        """`weights` is a state dict, or a Checkpoint. `stack` is the name of the stack's module in it.

        `input_squares` has, for each linear module, the mean square of each of its inputs.
        """
        self.input_squares, self.bits = input_squares or {}, bits
        self.config, self.weights, self.stack = config, weights, stack
        self.blocks = [f"{stack}.layers.{layer}" for layer in range(layers)]

    @torch.no_grad()
    def pack(
        self, head: Sequence[str], embeddings: bool = False, progress: Callable[[float], None] = lambda _: None
    ) -> Weights:
        """`head` is the linear modules that read the stack's output."""
        config, last_norm = self.config, self._norm(f"{self.stack}.norm")
        cross = f"{self.blocks[0]}.cross_layernorm.weight" in self.weights
        if "lm_head" in head:
            last_norm /= config.logits_scaling
        # The largest tensors come first, while little else is in memory.
        packed = {
            "head": self._matrices([head], 8),
            "embeddings": self._matrices([[f"{self.stack}.embed_tokens"]] * embeddings, 8),
        }
        kinds = block_matrices(config, cross)

        def report(number: int, share: float) -> None:
            progress((number + share) / len(kinds))

        for number, (kind, modules) in enumerate(kinds.items()):
            layers = [[f"{block}.{module}" for module in modules] for block in self.blocks if modules]
            packed[kind] = self._matrices(layers, bits_for(config, kind, self.bits), partial(report, number))

        before = ["input_layernorm", *["cross_layernorm"] * cross, "post_attention_layernorm"]
        after = ["attention_output_norm", "mlp_output_norm"] * config.output_norms
        per_head = ["self_attn.q_norm", "self_attn.k_norm"] * config.qk_norm
        positions = self.weights.get(f"{self.stack}.embed_positions.weight", torch.empty(0, config.hidden_size))
        return Weights(
            **packed,
            positions=floats_of(positions),
            norms=np.concatenate((self._norms(before, config.hidden_size), last_norm[None])),
            output_norms=self._norms(after, config.hidden_size),
            head_norms=self._norms(per_head, config.head_dim).reshape(-1, 2, 2, config.head_dim),
        )

    def _norm(self, module: str) -> np.ndarray:
        weight = floats_of(self.weights[f"{module}.weight"]) + np.float32(self.config.norm_type == "rms_plus_one")
        return np.stack((weight, floats_of(self.weights.get(f"{module}.bias", torch.zeros(len(weight))))))

    def _norms(self, modules: Sequence[str], size: int) -> np.ndarray:
        norms = [self._norm(f"{block}.{module}") for block in self.blocks for module in modules]
        return np.array(norms, np.float32).reshape(-1, 2, size)

    def _joined(self, modules: Sequence[str], kind: str) -> Tensor:
        parts = [self.weights[f"{module}.{kind}"] for module in modules]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    def _matrices(
        self, layers: Sequence[Sequence[str]], bits: int, progress: Callable[[float], None] = lambda _: None
    ) -> Matrices:
        matrices = empty_matrices(0, 0, 0)
        for layer, modules in enumerate(layers):
            weight = self._joined(modules, "weight")
            if layer == 0:
                matrices = empty_matrices(len(layers), len(weight), weight.shape[1], bits)
            if modules[0] in self.input_squares:
                matrices.input_scales[layer, : weight.shape[1]] = balance(weight, self.input_squares[modules[0]])
            if f"{modules[0]}.bias" in self.weights:
                matrices.biases[layer, : len(weight)] = floats_of(self._joined(modules, "bias"))
            write_matrix(matrices, layer, weight)
            progress((layer + 1) / len(layers))
        return matrices
