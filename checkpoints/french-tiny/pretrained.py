"""What makes our models ordinary transformers models: loading, and a cache for generate()."""

import os
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import GenerationConfig, PreTrainedConfig, PreTrainedModel, initialization
from transformers.utils import cached_file

from .cache import KVCache
from .checkpoint import (
    INDEX_FILE,
    NOT_WEIGHTS,
    RENAMES,
    SINGLE_FILE,
    TIED,
    Checkpoint,
    damaged,
    refuse_faults,
    weight_files,
)
from .config import GPTDecoderConfig
from .norms import RMSNormPlusOne
from .shipped import locate
from .transformers_private import GenerationHooks, LoadingHooks, check_attention_name

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


def read_generation_config(source: str | Path, config: GPTDecoderConfig, **hub_options: Any) -> GenerationConfig:
    try:
        return GenerationConfig.from_pretrained(source, **hub_options)
    except OSError:  # This file is optional.
        return GenerationConfig.from_model_config(config)


def _folder_with_weights(source: str, hub_options: dict[str, Any]) -> Path:
    try:
        folder = Path(str(cached_file(source, SINGLE_FILE, **hub_options))).parent
    except OSError:
        folder = Path(str(cached_file(source, INDEX_FILE, **hub_options))).parent
    for file in weight_files(folder):
        cached_file(source, file.name, **hub_options)
    return folder


class GPTDecoderPreTrainedModel(LoadingHooks, GenerationHooks, PreTrainedModel):
    config: GPTDecoderConfig
    base_model_prefix = "model"
    _no_split_modules = ["Block"]
    _skip_keys_device_placement = ["cache"]
    _supports_sdpa = True
    _can_compile_fullgraph = True
    supports_gradient_checkpointing = True
    _keys_to_ignore_on_load_unexpected = [NOT_WEIGHTS]

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Load our checkpoint, or one of a family in families.py. A missing or unused weight is an error."""
        source = locate(pretrained_model_name_or_path)
        wants_report = kwargs.pop("output_loading_info", False)
        # We never read a pickle, which can run code. Wrong shapes pass here, so that we can name them below.
        kwargs |= {"use_safetensors": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
        hub_options = {name: kwargs[name] for name in HUB_OPTIONS if name in kwargs}
        family = PreTrainedConfig.get_config_dict(source, **hub_options)[0].get("model_type")
        try:
            if family in RENAMES:
                model, report = cls._from_other_names(source, hub_options, kwargs)
            else:
                model, report = super().from_pretrained(source, *args, **kwargs)  # type: ignore[misc]
        except SafetensorError as error:
            raise damaged(source, error) from error
        mismatched = [name for name, *_ in report["mismatched_keys"]]
        refuse_faults(source, report["missing_keys"], mismatched, report["unexpected_keys"])
        return (model, report) if wants_report else model

    @classmethod
    def _from_other_names(cls, source: str, hub_options: dict[str, Any], kwargs: dict[str, Any]) -> Any:
        config = kwargs.pop("config", None)
        if not isinstance(config, GPTDecoderConfig):
            config = GPTDecoderConfig.from_pretrained(source, **hub_options)
        for name in set(kwargs) & set(config.to_dict()) - {"dtype"}:
            setattr(config, name, kwargs.pop(name))
        if "generation_config" not in kwargs:
            kwargs["generation_config"] = read_generation_config(source, config, **hub_options)
        checkpoint = Checkpoint(_folder_with_weights(source, hub_options), config)
        names = list(checkpoint)
        # transformers ties the head to the embeddings itself. Offloading to disk, though, needs the head's own copy.
        head_is_tied = checkpoint.origins.get(TIED[1], "") == checkpoint.origins.get(TIED[0])
        if head_is_tied and not kwargs.get("device_map"):
            names.remove(TIED[1])
        weights = {name: checkpoint[name].clone(memory_format=torch.contiguous_format) for name in names}
        loaded: Any = super().from_pretrained(None, config=config, state_dict=weights, **kwargs)
        loaded[0].name_or_path = loaded[0].config.name_or_path = source
        return loaded

    def get_correct_attn_implementation(self, requested_attention: str | None, is_init_check: bool = False) -> str:
        check_attention_name(requested_attention or "sdpa")
        return super().get_correct_attn_implementation(requested_attention, is_init_check)

    def _init_weights(self, module: Any) -> None:
        if isinstance(module, RMSNormPlusOne):
            initialization.zeros_(module.weight)
        else:
            super()._init_weights(module)

    def new_cache(self, capacity: int, rows: int) -> Any:
        offloaded = self.device.type == "meta"
        return KVCache(self.config, capacity, rows, self.dtype, "cpu" if offloaded else self.device)
