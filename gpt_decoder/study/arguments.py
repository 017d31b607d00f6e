"""The lab holds a model, an engine and a translator, which are easy to mix up."""

from typing import Any

from ..engine.engine import Engine


def check_engine(engine: Any) -> None:
    if not isinstance(engine, Engine):
        raise ValueError(
            f"engine must be an Engine, not {type(engine).__name__}. "
            "Make one with Engine(model, tokenizer) or Engine.from_pretrained(name)."
        )
