"""What any generation loop needs to know about a model, beyond its forward pass."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from torch import nn


def end_tokens_of(config: Any, *others: Any) -> frozenset[int]:
    """Return the `eos_token_id` of the config and of the others, such as a generation config or a tokenizer."""
    listed = [source.eos_token_id for source in (config, *others)]
    tokens = [token for each in listed for token in (each if isinstance(each, list | tuple) else [each])]
    return frozenset(token for token in tokens if token is not None and 0 <= token < config.vocab_size)


@contextmanager
def without_dropout(model: nn.Module) -> Iterator[None]:
    """Like model.eval(), but the caller gets each module back in the mode that it had."""
    in_training = [module for module in model.modules() if module.training]
    try:
        for module in in_training:
            module.training = False
        yield
    finally:
        for module in in_training:
            module.training = True
