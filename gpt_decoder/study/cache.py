"""What the cache saves and what it costs: measured on a prompt, counted, and worked out for any shape of model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import torch

from ..chat.live import follow
from ..decoding.filters import ban
from ..decoding.metrics import kl_divergence
from ..decoding.sampling import Sampling
from ..display.charts import line_chart
from ..display.language import joined, number, percent, say, size
from ..display.markup import Markup, hint, table, tag
from ..display.notebook import Drawn
from ..engine.engine import Engine
from ..loading.options import CACHES
from ..text.prompts import Prompt, TemplateOptions
from .arguments import check_engine
from .operations import Operations, count_operations

LONGER = (1, 16, 256, 4096)  # operations are counted for texts this many times the measured one


@dataclass(frozen=True)
class CacheRun:
    first_position: int
    seconds: list[float] = field(repr=False)  # for each token after the first
    bytes_held: int
    kl_from_float: float

    @property
    def milliseconds_per_token(self) -> float:
        return 1000 * sum(self.seconds) / len(self.seconds)


@dataclass(frozen=True)
class CacheCost(Drawn):
    runs: dict[str, CacheRun]  # by cache: "float", "int8" and "off"
    with_cache: dict[int, Operations] = field(repr=False)  # by the length of the text
    without_cache: dict[int, Operations] = field(repr=False)

    def draw(self) -> Markup:
        lines = [
            (say(f"cache.{kind}"), list(enumerate((1000 * each for each in run.seconds), start=run.first_position)))
            for kind, run in self.runs.items()
        ]
        rows = [
            [
                say(f"cache.{kind}"),
                number(run.milliseconds_per_token, 1),
                size(run.bytes_held),
                number(run.kl_from_float, 6),
            ]
            for kind, run in self.runs.items()
        ]
        measured = table([say(f"cache.{key}") for key in ("kind", "y_axis", "bytes", "kl")], rows, say("cache.title"))
        chart = line_chart(lines, say("cache.x_axis"), say("cache.y_axis"))
        counted = hint(say("counted.hint")), self._counted(), hint(say("counted.moral"))
        return tag("div", chart, measured, hint(say("cache.kl_help")), *counted)

    def _counted(self) -> Markup:
        def cell(count: float, exponent: float) -> Markup:
            power = int(math.log10(float(f"{count:.2g}")))  # 9.96 is written 1.0×10¹
            written = joined("", number(count / 10**power, 1), "×10")
            growth = tag("strong", "N", tag("sup", number(exponent, 1)))
            return tag("span", written, tag("sup", power), " ~ ", growth, class_="count")

        rows = [
            [
                say(f"counted.{kind}"),
                number(length),
                cell(each.attention, each.attention_exponent),
                cell(each.rest, each.rest_exponent),
                cell(each.total, each.total_exponent),
                percent(each.attention / each.total),
            ]
            for kind, counts in (("without", self.without_cache), ("with", self.with_cache))
            for length, each in counts.items()
        ]
        headings = [
            say("cache.kind"),
            *(say(f"counted.{key}") for key in ("tokens", "attention", "rest", "total", "share")),
        ]
        return table(headings, rows, say("counted.hint"))


class Replay:
    """A logits processor that keeps the logits, and forces these tokens, or else the best that is no end token."""

    def __init__(self, tokens: list[int], end_tokens: frozenset[int]) -> None:
        self.tokens, self.end_tokens = tokens, end_tokens
        self.logits: dict[int, np.ndarray] = {}  # by the length of the text

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        logits = self.logits[input_ids.shape[1]] = scores[0].numpy()
        if len(self.tokens) < len(self.logits):
            self.tokens.append(int(ban(logits, self.end_tokens).argmax()))
        forced = np.where(np.arange(len(logits)) == self.tokens[len(self.logits) - 1], logits, -np.inf)
        return torch.from_numpy(forced)[None]


def study_cache(
    engine: Engine, prompt: Prompt, tokens: int, options: TemplateOptions = None
) -> Iterator[int | CacheCost]:
    """Write the same greedy text with each cache. Yields the number of the run in hand, and at last the result."""
    if not engine.config.is_causal:
        raise ValueError("A model with no causal mask can have no cache.")
    runs: dict[str, CacheRun] = {}
    logits: dict[str, np.ndarray] = {}
    text: list[int] = []
    for kind in CACHES:
        twin, replay = engine.with_cache(kind), Replay(text, engine.end_tokens)
        run = twin.new_run(prompt, Sampling(temperature=0, max_new_tokens=tokens, logits_processors=[replay]), options)
        if run.sampling.max_new_tokens < 2:
            raise ValueError("max_new_tokens, and the room that the prompt leaves in the context, must be at least 2.")
        for _ in follow([run]):
            yield len(runs) + 1
        logits[kind], length = np.array(list(replay.logits.values())), len(run.prompt) + len(run.steps) - 1
        held = 0 if kind == "off" else length * twin.storage.token_bytes
        divergence = max(0.0, kl_divergence(logits["float"], logits[kind]))
        runs[kind] = CacheRun(len(run.prompt) + 1, np.diff(run.times).tolist(), held, divergence)
    with_cache, without_cache = (
        {length * times: count_operations(engine.config, length * times, cached) for times in LONGER}
        for cached in (True, False)
    )
    yield CacheCost(runs, with_cache, without_cache)


def cache_cost(
    engine: Engine, prompt: Prompt, max_new_tokens: int = 64, *, chat_template_kwargs: TemplateOptions = None
) -> CacheCost:
    """Time one text with a float cache, an int8 one and none, and count the multiplications with and without."""
    check_engine(engine)
    *_, result = study_cache(engine, prompt, max_new_tokens, chat_template_kwargs)
    assert isinstance(result, CacheCost)
    return result


def cache_bytes(layers: int, key_value_heads: int, head_dim: int, tokens: int, bytes_per_number: int) -> int:
    """A key and a value, for each layer, key/value head and token."""
    return 2 * layers * key_value_heads * head_dim * tokens * bytes_per_number
