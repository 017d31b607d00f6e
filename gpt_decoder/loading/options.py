"""Checking an engine's options, before anything is loaded."""

import os

from .backend_choice import check_weights
from .devices import Device, parse_device

CACHES = ("float", "int8", "off")
CACHE_BUDGET = 2**31

Draft = str | os.PathLike | None


def check_options(weights: str | None, cache: str, cache_budget: int, device: Device, draft: Draft) -> None:
    if not isinstance(draft, str | os.PathLike | None) or draft == "":
        raise ValueError(f'draft must be "off", "lookup" or the name of a model, not {draft!r}.')
    parse_device(device)
    if weights is not None:
        check_weights(weights, device)
    if cache not in CACHES:
        raise ValueError(f"cache must be one of {CACHES}, not {cache!r}.")
    if not isinstance(cache_budget, int) or cache_budget < 1:
        raise ValueError(f"cache_budget must be a number of bytes above 0, not {cache_budget!r}.")
