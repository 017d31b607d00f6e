"""Two changes to a model that would otherwise give a wrong result with no error."""

import warnings
from typing import Any

from torch import nn

# The modules read these settings once, when they are built.
SETTINGS_READ_ONCE = ["hidden_act", "norm_type", "norm_eps", "attention_multiplier", "residual_multiplier", "dropout"]
SETTINGS_READ_ONCE += ["gated_mlp", "qk_norm", "output_norms", "parallel_residual", "num_key_value_heads"]


def warn_of_late_settings(config: Any, settings_when_built: dict[str, Any]) -> None:
    for name, value in settings_when_built.items():
        if getattr(config, name) != value:
            warnings.warn(
                f"config.{name} changed after the model was built, so the change has no effect.", stacklevel=2
            )


def check_cache_slots(blocks: nn.ModuleList) -> None:
    """Each attention module finds its keys and values in the cache by its `layer_idx`, so two must not share one."""
    slots = [getattr(getattr(block, "self_attn", None), "layer_idx", None) for block in blocks]
    for index, slot in enumerate(slots):
        if slot is not None and slot in slots[:index]:
            raise ValueError(
                f"layers.{slots.index(slot)} and layers.{index} both have self_attn.layer_idx={slot}, so they would "
                "overwrite each other in the cache. Number them from 0, and update config.num_hidden_layers."
            )
