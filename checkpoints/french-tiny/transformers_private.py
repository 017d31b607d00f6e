"""Every private part of transformers that we use. tests/test_private_parts.py fails when one of them changes."""

import warnings
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

from .checkpoint import open_weights
from .file_versions import FileVersions

# These attention functions of transformers need another kind of mask or of cache than ours.
UNUSABLE_ATTENTION = ("flash_attention_", "flex_attention", "paged|")


def attention_name(config: Any) -> str:
    """Return the `attn_implementation` that the model was given."""
    return config._attn_implementation or "sdpa"


def check_attention_name(name: str) -> None:
    if name != "eager" and (name not in ALL_ATTENTION_FUNCTIONS or name.startswith(UNUSABLE_ATTENTION)):
        raise ValueError(
            f'attn_implementation={name!r} cannot run in this model. Use "sdpa", "eager", '
            "or the name of a function that you registered with transformers' AttentionInterface."
        )


def registered_attention(config: Any) -> Callable[..., Any] | None:
    """Return the user's own attention function, or None if the model uses one of the two in attention.py."""
    check_attention_name(name := attention_name(config))
    function = ALL_ATTENTION_FUNCTIONS.get(name)
    return None if function is sdpa_attention_forward else function


def make_attention_eager(config: Any) -> None:
    config._attn_implementation = "eager"


class LoadingHooks:
    """A step of from_pretrained() that has no public hook. A model must list this class before PreTrainedModel."""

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
    """Two steps of generate() that have no public hook. A model must list this base class before GenerationMixin."""

    config: Any
    new_cache: Any

    def _prepare_cache_for_generation(
        self, generation_config: Any, model_kwargs: dict, generation_mode: Any, batch_size: int, max_cache_length: int
    ) -> None:
        """Give generate() our cache, sized for this request, unless its caller chose another cache."""
        chosen = model_kwargs.get("cache") is not None or generation_config.cache_implementation is not None
        if chosen or generation_config.use_cache is False:
            super()._prepare_cache_for_generation(  # type: ignore[misc]
                generation_config, model_kwargs, generation_mode, batch_size, max_cache_length
            )
        else:
            rows = batch_size * max(generation_config.num_beams, generation_config.num_return_sequences)
            model_kwargs["cache"] = self.new_cache(max(1, max_cache_length), rows)

    def _prepare_generated_length(self, *args: Any, **kwargs: Any) -> Any:
        """Make generate() stop at the end of the context. Otherwise it would fail there, and lose its text."""
        settings = super()._prepare_generated_length(*args, **kwargs)  # type: ignore[misc]
        context = self.config.max_position_embeddings
        if settings.max_length > context + 1:  # The last token needs no position, since it is never an input.
            warnings.warn(f"The text will stop at the end of the model's context of {context} tokens.", stacklevel=2)
            settings.max_length = context + 1
        if kwargs["input_ids_length"] > context:
            raise ValueError(f"The prompt is longer than the model's context of {context} tokens.")
        return settings
