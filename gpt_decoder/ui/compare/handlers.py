"""Running the five strategies, and branching from one of their tokens."""

import json
from collections.abc import Iterator
from html import escape
from typing import Any

import gradio as gr

from ...chat.live import follow, place_in_line
from ...display.language import Words, say
from ...display.markup import tag
from ...study.columns import Column
from ...study.comparison import ALLOWED_CANDIDATES, ComparisonRun, branching, strategies
from .. import limits
from ..controls import button, group
from ..errors import Refusal, reporting
from ..page import Page, waiting
from ..routes import Request, Update, api_route, model_argument, page_job, setting_argument
from .constraints import given_constraint, refusing_invalid, typed_constraint, with_leading_space
from .layout import DEFAULTS, default_model
from .prompts import cut_remark, prompt_for, template_options, with_remark


def checked_settings(request: Request) -> dict[str, Any]:
    limits.checked_text(request["prompt"], limits.PROMPT_CHARACTERS)
    return limits.checked_settings({name: request[name] for name in DEFAULTS}, max_new_tokens=limits.COMPARED_TOKENS)


def take_home(comparison: ComparisonRun, model: str) -> dict[str, Any]:
    """The files travel with the result, so the server keeps nothing."""
    script = comparison.script(model)
    records = json.dumps({"model": model, **comparison.records()}, separators=(",", ":"), ensure_ascii=False)
    buttons = group(
        "row",
        button("home.script", "save", data_file="comparison.py"),
        button("home.records", "save", data_file="comparison.json"),
    )
    return {
        "home": tag("div", buttons, tag("pre", script, class_="scrolling script", tabindex=0)),
        "files": {"comparison.py": script, "comparison.json": records},
    }


class Compare:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_compare)
        page_job(self.on_branch)
        narrower, names = {"max_new_tokens": limits.COMPARED_TOKENS}, self.page.models.names
        settings = [
            gr.Number(value, label=say("setting.seed")["en"], visible=False)
            if name == "seed"
            else setting_argument(name, value, narrower.get(name))
            for name, value in DEFAULTS.items()
        ]
        constraints = [gr.JSON(visible=False), gr.Textbox(visible=False), gr.JSON(visible=False)]
        arguments = [gr.Textbox(visible=False), model_argument(names, default_model(names)), *settings, *constraints]
        api_route("compare", self.api, arguments, [gr.JSON(visible=False)])

    def compare(
        self, request: Request, constraint: dict[str, Any], lenient: bool = False
    ) -> Iterator[Words | ComparisonRun]:
        """Yields what it is waiting for, and then the comparison, again and again as it grows.

        With `lenient`, a base model may put a space before what the constraint allows.
        """
        settings = checked_settings(request)
        yield from self.page.loading(request["model"])
        with self.page.gates.compare.ticket() as places:
            yield from waiting(places)
            engine = self.page.models.engines[request["model"]]
            prompt = prompt_for(engine, request["prompt"])[0]
            with refusing_invalid(constraint):
                constraint = with_leading_space(constraint, prompt) if lenient else constraint
                comparison = ComparisonRun(
                    engine, prompt, strategies(**settings, **constraint), template_options(engine)
                )
            for _ in comparison.run():
                place = place_in_line(list(comparison.runs.values()))
                yield say("app.queue_place", place=place) if place else comparison

    def on_compare(self, request: Request) -> Iterator[Update]:
        constraint = typed_constraint(request["constraint"], request["constraint_text"])
        for update in self.compare(request, constraint, lenient=True):
            if isinstance(update, Words):
                yield update
                continue
            ended = all(run.finished for run in update.runs.values())
            result = update.result()
            news = {"html": with_remark(cut_remark(update.engine, request["prompt"]), result.draw())}
            news["tree"] = result.tree.draw()  # Any update may be the last that the page gets before Stop.
            yield news | (take_home(update, request["model"]) if ended else {})

    def on_branch(self, request: Request) -> Iterator[Update]:
        """Run one column again, beginning with the tokens `forced`. The one at `position` is the visitor's choice."""
        settings, forced = checked_settings(request), request["forced"]
        constraint = typed_constraint(request["constraint"], request["constraint_text"])
        name = limits.checked_choice(say("chat.strategy"), request["strategy"], strategies())
        yield from self.page.loading(request["model"])
        engine, positions = self.page.models.engines[request["model"]], range(settings["max_new_tokens"])
        if not (
            isinstance(forced, list)
            and len(forced) <= len(positions)
            and all(type(token) is int and 0 <= token < engine.config.vocab_size for token in forced)
            and type(request["position"]) is int
            and request["position"] in positions
        ):
            raise Refusal("error.bad_value")
        with self.page.gates.compare.ticket() as places:
            yield from waiting(places)
            prompt, token_ids = prompt_for(engine, request["prompt"])
            with refusing_invalid(constraint):
                sampling = strategies(**settings, **with_leading_space(constraint, prompt))[name]
                sampling = branching(sampling, len(token_ids), forced)
                (run,) = engine.new_runs([(prompt, sampling)], template_options(engine), allowed=ALLOWED_CANDIDATES)
            run.may_draft = False
            for _ in follow([run]):
                if place := place_in_line([run]):
                    yield say("app.queue_place", place=place)
                else:
                    yield Column.of(name, run).draw(forced, request["position"])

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
        choices: list[str] | None = None,
        regex: str | None = None,
        json_schema: dict[str, Any] | None = None,
    ) -> Iterator[dict[str, Any]]:
        """Run five decoding strategies on one prompt. Gives each one's text and figures."""
        values = (max_new_tokens, seed, num_beams, temperature, top_k, top_p, repetition_penalty, no_repeat_ngram_size)
        request = Request(zip(DEFAULTS, values, strict=True), prompt=prompt, model=model)
        yield {}  # see routes.page_job
        with reporting():
            constraint = given_constraint(choices=choices, regex=regex, json_schema=json_schema)
            for update in self.compare(request, constraint):
                yield {} if isinstance(update, Words) else update.columns()
            if remark := cut_remark(self.page.models.engines[model], prompt):
                gr.Warning(escape(remark["en"], quote=False))  # Gradio treats it as HTML
