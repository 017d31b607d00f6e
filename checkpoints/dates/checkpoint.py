"""A checkpoint's weights under our names, read from the disk one at a time.

We use Llama's names, so only the families that name or fuse their matrices differently appear here.
"""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from .config import GPTDecoderConfig
from .file_versions import FileVersions

SINGLE_FILE, INDEX_FILE = "model.safetensors", "model.safetensors.index.json"
TIED = ("model.embed_tokens.weight", "lm_head.weight")
NOT_WEIGHTS = r"rotary_emb\.inv_freq$|\.(attn|attention)\.(masked_)?bias$"  # Older files also saved these.
# For each family, patterns and their replacements, applied in order.
RENAMES = {
    "gpt2": {
        r"^(transformer\.)?(?!lm_head)": "model.",
        r"\.h\.": ".layers.",
        "wte": "embed_tokens",
        "wpe": "embed_positions",
        "ln_f": "norm",
        "ln_1": "input_layernorm",
        "ln_2": "post_attention_layernorm",
        r"attn\.c_attn": "self_attn.qkv_proj",
        r"attn\.c_proj": "self_attn.o_proj",
        "c_fc": "up_proj",
        "c_proj": "down_proj",
    },
    "gpt_neox": {
        "^gpt_neox": "model",
        "embed_in": "embed_tokens",
        "embed_out": "lm_head",
        "final_layer_norm": "norm",
        r"attention\.query_key_value": "self_attn.qkv_proj",
        r"attention\.dense": "self_attn.o_proj",
        "dense_h_to_4h": "up_proj",
        "dense_4h_to_h": "down_proj",
    },
    "granitemoehybrid": {
        r"shared_mlp\.input_linear": "mlp.gate_up_proj",
        r"shared_mlp\.output_linear": "mlp.down_proj",
    },
    "gemma3_text": {
        "post_attention_layernorm": "attention_output_norm",
        "pre_feedforward_layernorm": "post_attention_layernorm",
        "post_feedforward_layernorm": "mlp_output_norm",
    },
    "phi3": {},  # Phi-3 has Llama's names, but fuses some matrices.
}


def convert_weight(family: str, config: Any, name: str, tensor: Tensor) -> dict[str, Tensor]:
    """Convert one tensor of a family's checkpoint to our names. A fused matrix gives several weights."""
    if re.search(NOT_WEIGHTS, name):
        return {}
    for pattern, replacement in RENAMES.get(family, {}).items():
        name = re.sub(pattern, replacement, name, count=1)
    if not name.startswith(("model.", "lm_head.")):  # The checkpoint was saved from a model without its head.
        name = f"model.{name}"
    if family == "gpt2" and "_proj.weight" in name:  # GPT-2 stores its matrices as [inputs, outputs].
        tensor = tensor.T
    if ".gate_up_proj." in name:
        return {name.replace("gate_up", part): half for part, half in zip(("gate", "up"), tensor.chunk(2), strict=True)}
    if ".qkv_proj." not in name:
        return {name: tensor}
    if family == "gpt_neox":  # GPT-NeoX interleaves the queries, keys and values of each head.
        tensor = tensor.unflatten(0, (config.num_attention_heads, 3, -1)).transpose(0, 1).flatten(0, 2)
    queries, keys = config.num_attention_heads * config.head_dim, config.num_key_value_heads * config.head_dim
    parts = tensor.tensor_split([queries, queries + keys])
    return {name.replace("qkv", letter): part for letter, part in zip("qkv", parts, strict=True)}


def weight_files(folder: Path) -> list[Path]:
    if (folder / SINGLE_FILE).exists() or not (folder / INDEX_FILE).exists():
        return [folder / SINGLE_FILE]
    return [
        folder / name for name in sorted(set(json.loads((folder / INDEX_FILE).read_bytes())["weight_map"].values()))
    ]


def checkpoint_versions(folder: Path) -> FileVersions:
    return FileVersions([folder / "config.json", *weight_files(folder)])


def open_weights(file: str | Path) -> Any:
    """Open a safetensors file so that its tensors are copied into memory.

    By default they would be memory-mapped. They would then change when the file is overwritten, and reading one while
    the file is short would kill the process with SIGBUS.
    """
    return safe_open(file, "pt", backend="pread")


def damaged(source: object, error: Exception) -> OSError:
    return OSError(f"The weights of {source} are truncated or damaged ({error}). Download or copy them again.")


def refuse_faults(source: object, missing: Any, mismatched: Any, unexpected: Any) -> None:
    faults = {
        "lacks the weights": missing,
        "has the wrong shape for": mismatched,
        "has weights that its config has no place for:": unexpected,
    }
    for fault, names in faults.items():
        if names:
            raise ValueError(f"The checkpoint {source} {fault} {', '.join(sorted(names)[:8])}.")


class Checkpoint(Mapping[str, Tensor]):
    """A tensor is read from its file on request, and takes memory only for as long as the caller holds it.

    A read raises WeightsChanged if the files no longer match `versions`. The default is their present state.
    """

    def __init__(self, folder: Path, config: GPTDecoderConfig, versions: FileVersions | None = None) -> None:
        self.folder, self.config, self.versions = folder, config, versions or checkpoint_versions(folder)
        self.origins: dict[str, tuple[Path, str]] = {}  # This maps our name to the file and to the name in that file.
        self.shapes: dict[str, torch.Size] = {}
        with self.versions.unchanged():
            self.family = json.loads((folder / "config.json").read_bytes())["model_type"]
            for file in weight_files(folder):
                self._read_header(file)
        for name, twin in (TIED, TIED[::-1]) if config.tie_word_embeddings else ():
            if name not in self and twin in self:
                self.origins[name], self.shapes[name] = self.origins[twin], self.shapes[twin]

    def _read_header(self, file: Path) -> None:
        try:
            with open_weights(file) as tensors:
                saved = {name: tensors.get_slice(name).get_shape() for name in tensors.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise damaged(self.folder, error) from error
        for name, shape in saved.items():
            parts = convert_weight(self.family, self.config, name, torch.empty(shape, device="meta"))
            for ours, part in parts.items():
                self.origins[ours], self.shapes[ours] = (file, name), part.shape

    def __getitem__(self, name: str) -> Tensor:
        file, saved_name = self.origins[name]
        with self.versions.unchanged(), open_weights(file) as tensors:
            parts = convert_weight(self.family, self.config, saved_name, tensors.get_tensor(saved_name))
        return parts[name] if name in parts else parts.popitem()[1]  # A tied weight is saved under the other's name.

    def __contains__(self, name: object) -> bool:
        return name in self.origins

    def __iter__(self) -> Iterator[str]:
        return iter(self.origins)

    def __len__(self) -> int:
        return len(self.origins)

    def refuse_unless_matching(self, model: Any) -> None:
        """Raise unless the checkpoint has exactly the weights of `model`, which may be on the meta device."""
        expected = {name: weight.shape for name, weight in model.state_dict().items()}
        mismatched = [name for name, shape in expected.items() if self.shapes.get(name, shape) != shape]
        refuse_faults(self.folder, expected.keys() - self.keys(), mismatched, self.keys() - expected.keys())

    @property
    def is_tied(self) -> bool:
        """True if the output head and the embeddings are the same matrix."""
        if self.config.tie_word_embeddings and self.origins[TIED[0]] != self.origins[TIED[1]]:
            return torch.equal(self[TIED[0]], self[TIED[1]])
        return self.config.tie_word_embeddings
