"""The comparison tab, and the /compare route."""

import base64
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import gradio as gr

from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..engine.loading import DEFAULT_MODEL, GRANITE, SMOLLM3
from ..engine.prompts import Prompt, encode_prompt
from ..study.comparison import Comparison, figures, strategies
from ..study.live import follow, place_in_line
from . import charts, columns, limits
from .catalog import GPT2
from .errors import Refusal, politely, reporting
from .language import Voice
from .markup import Markup, notice, tag
from .replies import NO_THINKING
from .study_panels import StudyPanels
from .widgets import PAGE_EVENT, Page, api_route

TOKENS_JS = (Path(__file__).parent / "static" / "tokens.js").read_text(encoding="utf-8")
SETTINGS = (
    "max_new_tokens",
    "seed",
    "num_beams",
    "temperature",
    "top_k",
    "top_p",
    "repetition_penalty",
    "no_repeat_ngram_size",
)
EXAMPLE_TEMPERATURES = (0.7, 0.7, 1.2)


def prompt_for(engine: Engine, text: Any) -> tuple[Prompt, list[int]]:
    """A chat model answers the text, and any other continues it."""
    text = limits.checked_text(text, limits.PROMPT_CHARACTERS)
    prompt: Prompt = [{"role": "user", "content": text}] if engine.tokenizer.chat_template else text
    token_ids = encode_prompt(engine.tokenizer, prompt, engine.config.vocab_size, NO_THINKING)
    limit = min(limits.PROMPT_TOKENS, engine.config.max_position_embeddings - 2)
    if len(token_ids) > limit:
        raise Refusal("error.too_many_tokens", count=len(token_ids), limit=limit)
    return prompt, token_ids


def downloads(comparison: Comparison, model: str, say: Voice) -> Markup:
    """The files travel inside the page, so the server keeps nothing."""
    script = comparison.script(model)

    def link(key: str, name: str, text: str) -> Markup:
        return tag(
            "a", say(key), href=f"data:text/plain;base64,{base64.b64encode(text.encode()).decode()}", download=name
        )

    records = json.dumps({"model": model, **comparison.records()}, separators=(",", ":"))
    links = tag(
        "p",
        link("home.script", "comparison.py", script),
        link("home.records", "comparison.json", records),
        class_="downloads",
    )
    return tag("div", links, tag("pre", script, class_="scrolling script", tabindex=0))


class CompareTab:
    def __init__(self, page: Page) -> None:
        self.page, label = page, page.label
        page.hint("compare.hint")
        with gr.Row(equal_height=True):
            self.prompt = label(
                gr.Textbox,
                {"label": "compare.prompt", "placeholder": "compare.placeholder"},
                max_lines=6,
                scale=3,
                min_width=280,
                elem_id="prompt",
            )
            names = page.models.names  # an owner who chose a model may have no network to fetch GPT-2 with
            default = GPT2 if GPT2 in names and names[0] in (GRANITE, SMOLLM3, DEFAULT_MODEL) else names[0]
            self.model = page.model_choice(default, min_width=200)
        with gr.Row(elem_classes="examples"):
            self.examples = [page.button(f"compare.example_{number}", size="sm") for number in (1, 2, 3)]
        self.settings = self._build_settings()
        with gr.Row():
            self.start = page.button("compare.start", variant="primary", min_width=100)
            self.stop = page.button("app.stop", min_width=100)
        self.columns = page.results("columns", js_on_load=TOKENS_JS)
        with gr.Row():
            with gr.Column():
                label(gr.HTML, {"value": columns.inspector}, padding=False)
            with gr.Column():
                self.branch = page.results("branch", js_on_load=TOKENS_JS)
        with label(gr.Accordion, {"label": "tree.title"}):
            page.hint("tree.hint")
            self.tree = page.results("tree")
        studies = StudyPanels(page, self.prompt, self.model, prompt_for)
        with label(gr.Accordion, {"label": "home.title"}, open=False):
            page.hint("home.hint")
            self.take_home = page.results("take-home")
        self._connect(studies.runs)

    def _build_settings(self) -> dict[str, Any]:
        page, built = self.page, {}
        with gr.Row(elem_classes="strategy-settings"):
            for name, value in {
                "repetition_penalty": 1,
                "num_beams": 4,
                "temperature": 0.7,
                "top_k": 40,
                "top_p": 0.9,
            }.items():
                built[name] = page.slider(name, value, help_key=f"compare.{name}_help")
        with page.label(gr.Accordion, {"label": "app.more_settings"}, open=False), gr.Row():
            built["max_new_tokens"] = page.slider("max_new_tokens", 64, limits.COMPARED_TOKENS)
            built["no_repeat_ngram_size"] = page.slider("no_repeat_ngram_size", 0)
            seed = page.label(gr.Number, {"label": "setting.seed", "info": "compare.seed_help"}, value=0)
        return {name: built.get(name, seed) for name in SETTINGS}

    def _connect(self, study_runs: list[Any]) -> None:
        language = self.page.label.switch
        inputs = [self.prompt, self.model, language, *self.settings.values()]
        outputs = [self.columns, self.tree, self.take_home, self.branch]
        runs = [
            gr.on([self.start.click, self.prompt.submit], self.on_start, inputs, outputs, **PAGE_EVENT),
            gr.on([self.columns.submit, self.branch.submit], self.on_branch, language, self.branch, **PAGE_EVENT),
        ]
        for number, (example, temperature) in enumerate(zip(self.examples, EXAMPLE_TEMPERATURES, strict=True), start=1):

            def fill(language: str, number: int = number, temperature: float = temperature) -> tuple[str, float]:
                return Voice(language)(f"compare.prompt_{number}"), temperature

            filled = example.click(fill, language, [self.prompt, self.settings["temperature"]], **PAGE_EVENT)
            runs.append(filled.then(self.on_start, inputs, outputs, **PAGE_EVENT))
        self.stop.click(None, cancels=runs + study_runs)
        api_route(
            "compare",
            self.api,
            [gr.Textbox(visible=False), self.model, *self.settings.values()],
            [gr.JSON(visible=False)],
        )

    def compare(self, text: Any, model: str, say: Voice, values: tuple[Any, ...]) -> Iterator[Comparison | str]:
        """Yields what to show while waiting, and then the comparison, again and again as it grows."""
        with reporting(say):
            limits.checked_text(text, limits.PROMPT_CHARACTERS)
            settings = limits.checked_settings(
                dict(zip(SETTINGS, values, strict=True)), max_new_tokens=limits.COMPARED_TOKENS
            )
            yield from self.page.loading(model, say)
        with reporting(say), self.page.gates.compare.ticket() as places:
            yield from self.page.waiting(places, say)
            engine = self.page.models.engines[model]
            options = NO_THINKING if "enable_thinking" in str(engine.tokenizer.chat_template) else None
            comparison = Comparison(engine, prompt_for(engine, text)[0], strategies(**settings), options)
            for _ in comparison.run():
                place = place_in_line(list(comparison.runs.values()))
                yield say("app.queue_place", place=place) if place else comparison

    @politely(outputs=4)
    def on_start(self, text: str, model: str, language: str, *values: Any) -> Iterator[Any]:
        say, origin = Voice(language), {"model": model, "prompt": text, "token_ids": []}
        for update in self.compare(text, model, say, values):
            if isinstance(update, str):
                yield notice(update), "", "", ""
                continue
            ended = all(run.finished for run in update.runs.values())
            drawn = [
                columns.column(name, update.runs[name], each, origin, say) for name, each in update.columns().items()
            ]
            tree = charts.beam_tree(*update.beam_tree(), update.engine.tokenizer, say)
            shown = tag(
                "div",
                columns.legend(say),
                tag("div", *drawn, class_="runs"),
                tag("p", say("compare.figures_help"), class_="hint"),
            )
            yield shown, tree, downloads(update, model, say) if ended else "", ""

    @politely(outputs=1)
    def on_branch(self, event: gr.EventData, language: str) -> Iterator[Any]:
        """Continue from a rival. The engine finds the tokens before it in its cache."""
        say = Voice(language)
        with reporting(say):
            yield from map(notice, self.page.loading(event.model, say))
        with reporting(say), self.page.gates.compare.ticket() as places:
            origin = {name: getattr(event, name) for name in ("model", "prompt", "token_ids")}
            sampling = Sampling(**limits.checked_settings(event.settings, max_new_tokens=limits.COMPARED_TOKENS))
            yield from map(notice, self.page.waiting(places, say))
            engine = self.page.models.engines[origin["model"]]
            token_ids = prompt_for(engine, origin["prompt"])[1] + origin["token_ids"]
            if len(token_ids) > (limit := min(2 * limits.PROMPT_TOKENS, engine.config.max_position_embeddings - 1)):
                raise Refusal("error.too_many_tokens", count=len(token_ids), limit=limit)
            run = engine.new_run(
                token_ids,
                replace(sampling, max_new_tokens=min(sampling.max_new_tokens, int(limits.COMPARED_TOKENS.highest))),
            )
            for _ in follow([run]):
                if place := place_in_line([run]):
                    yield notice(say("app.queue_place", place=place))
                else:
                    yield columns.column("branch", run, figures(run, []), origin, say)

    def api(
        self,
        prompt: str,
        model: str,
        max_new_tokens: int,
        seed: int,
        num_beams: int,
        temperature: float,
        top_k: int,
        top_p: float,
        repetition_penalty: float,
        no_repeat_ngram_size: int,
    ) -> Iterator[dict[str, Any]]:
        """Run five decoding strategies on one prompt. Gives each one's text and figures."""
        values = (max_new_tokens, seed, num_beams, temperature, top_k, top_p, repetition_penalty, no_repeat_ngram_size)
        yield {}  # see errors.politely
        for update in self.compare(prompt, model, Voice(), values):
            yield {} if isinstance(update, str) else update.columns()
