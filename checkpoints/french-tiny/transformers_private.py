"""Every private part of transformers that we lean on. tests/test_private_parts.py says when one has changed."""

import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .checkpoint import open_weights
from .file_versions import FileVersions


def attention_is_eager(config: Any) -> bool:
    """Whether the model was loaded with attn_implementation="eager"."""
    return config._attn_implementation == "eager"


def make_attention_eager(config: Any) -> None:
    config._attn_implementation = "eager"


class LoadingHooks:
    """A step of from_pretrained() that has no public hook. This comes before PreTrainedModel among a model's bases."""

    @classmethod
    def _load_pretrained_model(
        cls, model: Any, state_dict: Any, checkpoint_files: Any, *args: Any, **kwargs: Any
    ) -> Any:
        """Give the model its own copy of each weight; transformers would leave them memory-mapped from the files.

        The public option, disable_mmap, holds each file in memory twice while it loads. This reads a tensor at a time.
        """
        files = [Path(file) for file in checkpoint_files or ()]
        with FileVersions(files).unchanged(), ExitStack() as open_files:
            if state_dict is None and files and all(file.suffix == ".safetensors" for file in files):
                shards = [open_files.enter_context(open_weights(file)) for file in files]
                state_dict = {name: shard.get_slice(name) for shard in shards for name in shard.keys()}  # noqa: SIM118
            return super()._load_pretrained_model(model, state_dict, checkpoint_files, *args, **kwargs)  # type: ignore[misc]


class GenerationHooks:
    """Two steps of generate() that have no public hook. This comes before GenerationMixin among a model's bases."""

    config: Any
    new_cache: Any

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

    def _prepare_generated_length(self, *args: Any, **kwargs: Any) -> Any:
        """Have generate() stop at the end of the context, rather than fail there and lose its text."""
        settings = super()._prepare_generated_length(*args, **kwargs)  # type: ignore[misc]
        context = self.config.max_position_embeddings
        if settings.max_length > context + 1:  # the last token is never fed back
            warnings.warn(f"The text will stop at the end of the model's context of {context} tokens.", stacklevel=2)
            settings.max_length = context + 1
        if kwargs["input_ids_length"] > context:
            raise ValueError(f"The prompt is longer than the model's context of {context} tokens.")
        return settings
