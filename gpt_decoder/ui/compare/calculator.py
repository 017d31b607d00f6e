"""The cache calculator."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...display.language import say, size
from ...display.markup import hint, table, tag
from ...loading.model_files import ModelFiles
from ...study.cache import cache_bytes
from .. import limits
from ..errors import Refusal
from ..page import Page
from ..routes import Request, Update, page_job

SHAPE_FIELDS = ("layers", "heads", "key_value_heads", "head_dim", "tokens", "sequences")
SHAPES = {  # all those fields but the last
    "SmolLM2 135M": (30, 9, 3, 64, 8192),
    "GPT-2": (12, 12, 12, 64, 1024),
    "Llama 2 7B": (32, 32, 32, 128, 4096),
    "Llama 3 8B": (32, 32, 8, 128, 8192),
    "Llama 2 70B": (80, 64, 8, 128, 4096),
}
NUMBER_BYTES = {"float32": 4, "float16": 2, "int8": 1}
ANY_COUNT = limits.Range(1, 10**7, 1)


class Calculator:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_calculate)

    def shape_of(self, model: str) -> tuple[int, ...]:
        engine = self.page.models.engines.get(model)
        try:
            config: Any = engine.config if engine else ModelFiles(model).config()  # no weight is fetched for this
        except (OSError, ValueError) as error:
            raise Refusal("error.model_unavailable", model=Path(model).name) from error
        heads = (config.num_attention_heads, config.num_key_value_heads)
        return config.num_hidden_layers, *heads, config.head_dim, config.max_position_embeddings

    def on_calculate(self, request: Request) -> Iterator[Update]:
        name = limits.checked_choice(say("calculator.preset"), request["preset"], ("this_model", "custom", *SHAPES))
        shape: tuple[int, ...] = SHAPES.get(name, ())
        if name == "this_model":
            model = limits.checked_choice(say("app.model"), request["model"], self.page.models.names)
            name, shape = Path(model).name, self.shape_of(model)
        preset = dict(zip(SHAPE_FIELDS, shape, strict=False))
        layers, heads, key_value_heads, head_dim, tokens, sequences = (
            limits.checked_number(say(f"calculator.{field}"), preset.get(field, request[field]), ANY_COUNT)
            for field in SHAPE_FIELDS
        )
        if heads % key_value_heads:
            raise Refusal("calculator.must_divide")
        precision = limits.checked_choice(say("calculator.precision"), request["precision"], NUMBER_BYTES)
        rows, real = [], "multi_head" if key_value_heads == heads else "grouped_query"
        real = "multi_query" if key_value_heads == 1 < heads else real
        for kind, count in (("multi_head", heads), ("grouped_query", key_value_heads), ("multi_query", 1)):
            held = size(cache_bytes(layers, count, head_dim, tokens * sequences, NUMBER_BYTES[precision]))
            label = say(f"calculator.{kind}")
            marked = tag("strong", say("calculator.real" if preset else "calculator.real_yours", kind=label))
            bar = tag("span", held, class_="share", style=f"--share:{count / heads:.0%}")
            rows.append([marked if kind == real else label, count, bar])
        headings = [say("calculator.attention"), say("calculator.key_value_heads"), say("cache.bytes")]
        caption = say("calculator.caption", name=name if preset else say("calculator.yours"))
        yield {"html": tag("div", hint(caption), table(headings, rows, caption)), "preset": preset}
