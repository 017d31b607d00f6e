"""Three panels of the comparison tab: the causal mask, the cache measured, and the cache calculator."""

from collections.abc import Callable, Iterator
from typing import Any

import gradio as gr

from ..engine.loading import ModelFiles
from ..study.attention import attention_maps
from ..study.cache_cost import cache_bytes, study_cache
from . import charts, limits
from .columns import token_name
from .errors import Refusal, politely, reporting
from .language import Voice, choices
from .limits import Range
from .markup import notice, scrolling, table, tag
from .widgets import PAGE_EVENT, Page

MEASURED_TOKENS = 64
# layers, attention heads, key/value heads, head_dim, context
SHAPES = {
    "SmolLM2 135M": (30, 9, 3, 64, 8192),
    "GPT-2": (12, 12, 12, 64, 1024),
    "Llama 2 7B": (32, 32, 32, 128, 4096),
    "Llama 3 8B": (32, 32, 8, 128, 8192),
    "Llama 2 70B": (80, 64, 8, 128, 4096),
}
SHAPE_FIELDS = ("layers", "heads", "key_value_heads", "head_dim", "tokens", "sequences")
NUMBER_BYTES = {"float32": 4, "float16": 2, "int8": 1}


def calculate(language: str, precision: str, *values: Any) -> str:
    say = Voice(language)
    try:
        checked = (
            limits.checked_number(say(f"calculator.{name}"), value, Range(1, 10**7, 1))
            for name, value in zip(SHAPE_FIELDS, values, strict=True)
        )
        layers, heads, key_value_heads, head_dim, tokens, sequences = checked
        if heads % key_value_heads:
            raise Refusal("calculator.must_divide")
    except Refusal as refusal:
        return notice(say(refusal.key, **refusal.values))
    rows = []
    for name, count in (("multi_head", heads), ("grouped_query", key_value_heads), ("multi_query", 1)):
        size = cache_bytes(layers, count, head_dim, tokens * sequences, NUMBER_BYTES[precision])
        rows.append(
            [
                say(f"calculator.{name}"),
                count,
                tag("span", say.size(size), class_="share", style=f"--share:{count / heads:.0%}"),
            ]
        )
    return table([say("calculator.attention"), say("calculator.key_value_heads"), say("cache.bytes")], rows)


class StudyPanels:
    def __init__(self, page: Page, prompt: gr.Textbox, model: gr.Dropdown, prompt_for: Callable[..., Any]) -> None:
        self.page, self.prompt_for, label = page, prompt_for, page.label
        shared = [prompt, model, label.switch]
        with label(gr.Accordion, {"label": "mask.title"}, open=False):
            page.hint("mask.hint")
            with gr.Row(equal_height=True):
                place = [
                    label(gr.Number, {"label": f"mask.{name}"}, value=1, min_width=100) for name in ("layer", "head")
                ]
                show = page.button("mask.show")
            attention = page.results("attention")
        with label(gr.Accordion, {"label": "cache.title"}, open=False):
            page.hint("cache.hint")
            measure = page.button("cache.measure")
            measured = page.results("cache")
        self.runs = [
            gr.on(
                [show.click, *(number.submit for number in place)],
                self.on_attention,
                shared + place,
                attention,
                **PAGE_EVENT,
            ),
            measure.click(self.on_measure, shared, measured, **PAGE_EVENT),
        ]
        with label(gr.Accordion, {"label": "calculator.title"}, open=False):
            self._build_calculator(model)

    def _build_calculator(self, model: gr.Dropdown) -> None:
        label, start = self.page.label, (*SHAPES["SmolLM2 135M"], 1)
        self.page.hint("calculator.hint")
        presets = {
            "label": "calculator.preset",
            "choices": lambda say: choices("calculator", "this_model")(say) + [(name, name) for name in SHAPES],
        }
        preset = label(gr.Radio, presets, value="SmolLM2 135M")
        with gr.Row():
            shape = [
                label(gr.Number, {"label": f"calculator.{name}"}, value=value, min_width=130)
                for name, value in zip(SHAPE_FIELDS, start, strict=True)
            ]
        precision = label(gr.Radio, {"label": "calculator.precision"}, choices=list(NUMBER_BYTES), value="float16")
        result = gr.HTML(calculate("en", "float16", *start), padding=False, elem_id="calculator")
        inputs: list[Any] = [label.switch, precision, *shape]
        gr.on(
            [control.change for control in inputs], calculate, inputs, result, trigger_mode="always_last", **PAGE_EVENT
        )
        preset.input(self.on_preset, [preset, model, label.switch], shape[:-1], **PAGE_EVENT)

    def on_preset(self, preset: str, model: str, language: str) -> tuple[int, ...]:
        if preset in SHAPES:
            return SHAPES[preset]
        with reporting(Voice(language)):
            engine = self.page.models.engines.get(model)
            config: Any = engine.config if engine else ModelFiles(model).config()  # no weight is fetched for this
        return (
            config.num_hidden_layers,
            config.num_attention_heads,
            config.num_key_value_heads,
            config.head_dim,
            config.max_position_embeddings,
        )

    @politely(outputs=1)
    def on_attention(self, text: str, name: str, language: str, layer: Any, head: Any) -> Iterator[Any]:
        say = Voice(language)
        with reporting(say):
            yield from map(notice, self.page.loading(name, say))
        with reporting(say), self.page.gates.study.ticket() as places:
            yield from map(notice, self.page.waiting(places, say))
            engine = self.page.models.engines[name]
            self.prompt_for(engine, text)
            layers, heads = engine.config.num_hidden_layers, engine.config.num_attention_heads
            layer = limits.checked_number(say("mask.layer"), layer, Range(1, layers, 1))
            head = limits.checked_number(say("mask.head"), head, Range(1, heads, 1))
            all_ids = engine.tokenizer.encode(text, verbose=False)
            token_ids = all_ids[: limits.MAP_TOKENS]
            if len(token_ids) < 2:
                raise Refusal("mask.too_short")
            yield notice(say("app.working"))
            maps = attention_maps(engine, token_ids)
            report, names = maps.causality, [token_name(engine.tokenizer, token) for token in token_ids]
            verdict = say(
                "mask.passed" if report else "mask.failed",
                attention=f"{report.future_attention:g}",
                change=f"{report.logit_change:g}",
            )
            caption = say(
                "mask.caption",
                layer=layer,
                layers=layers,
                head=head,
                heads=heads,
                shown=len(token_ids),
                count=len(all_ids),
            )
            drawing = charts.heat_map(
                names, names, maps.weights[layer - 1, head - 1].tolist(), caption, say, causal=True
            )
            yield tag("div", notice(verdict), tag("p", caption, class_="hint"), drawing)

    @politely(outputs=1)
    def on_measure(self, text: str, name: str, language: str) -> Iterator[Any]:
        say = Voice(language)
        with reporting(say):
            yield from map(notice, self.page.loading(name, say))
        with reporting(say), self.page.gates.study.ticket() as places:
            yield from map(notice, self.page.waiting(places, say))
            engine = self.page.models.engines[name]
            for runs in study_cache(engine, self.prompt_for(engine, text)[1], MEASURED_TOKENS):
                yield notice(say("cache.measuring", number=min(len(runs) + 1, 3)))
            rows = [
                [
                    say(f"cache.{kind}"),
                    say.number(1000 * sum(run.seconds) / len(run.seconds), 1),
                    say.size(run.bytes_held),
                    say.number(run.kl_from_float, 6),
                ]
                for kind, run in runs.items()
            ]
            figures = table([say(f"cache.{key}") for key in ("kind", "y_axis", "bytes", "kl")], rows)
            yield tag("div", charts.time_per_token(runs, say), scrolling(figures, say("cache.title")))
