"""Noticing that somebody has changed the model. The kernels run no line of model/, so they would ignore the change."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from torch import nn
from transformers import PreTrainedModel

from ..model import attention, causal_lm, layers, masks, norms, positions, seq2seq, stack
from ..model.shipped import shipped_file
from .torch_private import has_forward_hook

FORWARD_PASS = (attention, causal_lm, layers, masks, norms, positions, seq2seq, stack)
TORCH_LAYERS = (nn.Linear, nn.Embedding, nn.RMSNorm, nn.LayerNorm, nn.SiLU, nn.GELU, nn.Conv1d)


def _functions() -> Iterator[tuple[Any, str]]:
    """Yield each function of the forward pass, as the module or class that holds it and its name there."""
    yield from ((layer, "forward") for layer in TORCH_LAYERS)
    for module in FORWARD_PASS:
        classes = [each for each in vars(module).values() if inspect.isclass(each)]
        for owner in [module, *(each for each in classes if each.__module__ == module.__name__)]:
            yield from ((owner, name) for name, value in vars(owner).items() if inspect.isfunction(value))


# This module is imported with the package, and so before a program can patch anything.
ORIGINAL_FUNCTIONS = {(owner, name): getattr(owner, name) for owner, name in _functions()}


@cache
def _edited_file() -> str | None:
    """Each shipped checkpoint has a copy of model/, as it was when the kernels were tested against it."""
    for file in (Path(inspect.getfile(module)) for module in FORWARD_PASS):
        for copy in shipped_file("checkpoints").glob(f"*/{file.name}"):
            ours, theirs = file.read_bytes(), copy.read_bytes()
            if ours != theirs and ast.dump(ast.parse(ours)) != ast.dump(ast.parse(theirs)):  # Comments do not count.
                return f"model/{file.name} has been edited"
    return None


def edited_code() -> str | None:
    """Describe a change to the code itself, in a file or by patching, which affects every model."""
    for (owner, name), function in ORIGINAL_FUNCTIONS.items():
        if getattr(owner, name, None) is not function:
            return f"{owner.__name__}.{name} has been patched"
    return _edited_file()


def modified_module(model: nn.Module, original: nn.Module) -> str | None:
    """Describe the first module that differs from the same module of a model that was just built from the config."""
    modules, originals = (dict(each.named_modules(remove_duplicate=False)) for each in (model, original))
    for name in modules | originals:
        if change := _change(modules.get(name), originals.get(name)):
            return f"{name or 'the model'} {change}"
    return None


def _change(module: nn.Module | None, original: nn.Module | None) -> str | None:
    if module is None or original is None:
        return "has been removed" if module is None else "has been added"
    if type(module) is not type(original):
        return f"is a {type(module).__name__}, where the config gives a {type(original).__name__}"
    if has_forward_hook(module):
        return "has a hook"
    for name, value in vars(module).items():
        if callable(value) and inspect.isfunction(getattr(type(module), name, None)):
            return f"has its own {name}"
    if isinstance(module, PreTrainedModel | nn.Dropout):  # Their attributes change no logit.
        return None
    for name, value in vars(original).items():
        if name != "training" and isinstance(value, int | float | str) and getattr(module, name, None) != value:
            return f"has {name}={getattr(module, name, None)!r}, where the config gives {value!r}"
    return None
