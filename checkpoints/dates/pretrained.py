"""What makes our models ordinary transformers models: loading, and a cache for generate()."""

import os
from typing import Any

from safetensors import SafetensorError
from transformers import GenerationConfig, PreTrainedConfig, PreTrainedModel

from .cache import KVCache
from .config import GPTDecoderConfig
from .conversion import read_gpt2_weights

HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "proxies", "revision", "subfolder", "token")


class GPTDecoderPreTrainedModel(PreTrainedModel):
    config: GPTDecoderConfig
    base_model_prefix = "model"
    _no_split_modules = ["Block"]
    _supports_sdpa = True
    _keys_to_ignore_on_load_unexpected = [r"rotary_emb\.inv_freq"]  # older Llama files saved this table

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: str | os.PathLike, *args: Any, **kwargs: Any) -> Any:  # type: ignore[override]
        """Load our checkpoint, or a GPT-2, Llama, Qwen2 or Qwen3 one, whole or not at all."""
        source = os.fspath(pretrained_model_name_or_path)
        wants_report = kwargs.pop("output_loading_info", False)
        # Never a pickle. Wrong shapes are let through only to be named below.
        kwargs |= {"use_safetensors": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
        hub_options = {name: kwargs[name] for name in HUB_OPTIONS if name in kwargs}
        family = PreTrainedConfig.get_config_dict(source, **hub_options)[0].get("model_type")
        try:
            if family == "gpt2":
                loaded = cls._from_gpt2(source, hub_options, kwargs)
            else:
                loaded = super().from_pretrained(source, *args, **kwargs)
        except SafetensorError as error:
            raise OSError(
                f"The weights of {source} are truncated or damaged ({error}). Download or copy them again."
            ) from error
        model, report = loaded
        faults = {
            "lacks the weights": report["missing_keys"],
            "has the wrong shape for": [name for name, *_ in report["mismatched_keys"]],
            "has weights that its config has no place for:": report["unexpected_keys"],
        }
        for fault, names in faults.items():
            if names:
                raise ValueError(f"The checkpoint {source} {fault} {', '.join(sorted(names)[:8])}.")
        return (model, report) if wants_report else model

    @classmethod
    def _from_gpt2(cls, source: str, hub_options: dict[str, Any], kwargs: dict[str, Any]) -> Any:
        config = kwargs.pop("config", None)
        if not isinstance(config, GPTDecoderConfig):
            config = GPTDecoderConfig.from_pretrained(source, **hub_options)
        for name in set(kwargs) & set(config.to_dict()) - {"dtype"}:
            setattr(config, name, kwargs.pop(name))
        if "generation_config" not in kwargs:
            try:
                kwargs["generation_config"] = GenerationConfig.from_pretrained(source, **hub_options)
            except OSError:  # the file is optional
                kwargs["generation_config"] = GenerationConfig.from_model_config(config)
        weights = read_gpt2_weights(source, **hub_options)
        loaded: Any = super().from_pretrained(None, config=config, state_dict=weights, **kwargs)
        loaded[0].name_or_path = loaded[0].config.name_or_path = source
        return loaded

    def new_cache(self, capacity: int, rows: int) -> Any:
        return KVCache(self.config, capacity, rows, self.dtype, self.device)

    def _prepare_cache_for_generation(
        self, generation_config: Any, model_kwargs: dict, generation_mode: Any, batch_size: int, max_cache_length: int
    ) -> None:
        """Hand generate() our cache, sized for this request, unless its caller chose another."""
        chosen = model_kwargs.get("cache") is not None or generation_config.cache_implementation is not None
        if chosen or generation_config.use_cache is False:
            super()._prepare_cache_for_generation(  # type: ignore[misc]
                generation_config, model_kwargs, generation_mode, batch_size, max_cache_length
            )
        else:
            rows = batch_size * max(generation_config.num_beams, generation_config.num_return_sequences)
            model_kwargs["cache"] = self.new_cache(max(1, max_cache_length), rows)
