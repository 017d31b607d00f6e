"""The studies below the comparison: the causal mask, the cache, and drafts."""

import threading
import time
from collections.abc import Callable, Iterator

from ...display.language import number, percent, say
from ...display.markup import Markup, notice, tag
from ...display.tokens import shown
from ...engine.engine import Engine
from ...study.attention_map import attention
from ...study.cache import CacheCost, study_cache
from ...study.mask import drawn_experiment
from ...study.speculation import measure_speculation
from .. import limits
from ..controls import group
from ..errors import Refusal
from ..limits import Range
from ..page import Page, waiting
from ..routes import Request, Update, page_job
from ..zerogpu import run_training
from .prompts import cut_remark, prompt_for, template_options, text_for, with_remark

MEASURED_TOKENS = 64


def mask(engine: Engine, request: Request) -> Iterator[Update]:
    prompt_for(engine, request["prompt"])  # for its limits: the map shows the text alone, with no chat template
    layers, heads = engine.config.num_hidden_layers, engine.config.num_attention_heads
    layer = limits.checked_number(say("mask.layer"), request["layer"], Range(1, layers, 1))
    head = limits.checked_number(say("mask.head"), request["head"], Range(1, heads, 1))
    text = text_for(engine, request["prompt"])
    if len(engine.encode(text)) < 2:
        raise Refusal("mask.too_short")
    yield say("app.working")
    yield attention(engine, text, layer, head).draw()


def cache(engine: Engine, request: Request) -> Iterator[Update]:
    if not engine.config.is_causal:
        raise Refusal("cache.not_causal")
    for update in study_cache(engine, prompt_for(engine, request["prompt"])[1], MEASURED_TOKENS):
        yield update.draw() if isinstance(update, CacheCost) else say("cache.measuring", number=update)


def drafts(engine: Engine, request: Request) -> Iterator[Update]:
    prompt = prompt_for(engine, request["prompt"])[0]
    for result in measure_speculation(engine, prompt, MEASURED_TOKENS, template_options(engine)):
        if result is None:
            yield say("drafts.measuring")
            continue
        tokens = (
            tag("mark" if step.from_draft else "span", shown(label))
            for step, label in zip(result.steps, result.labels, strict=True)
        )
        found = say("drafts.result", share=percent(result.accepted_share), gain=number(result.gain, 2))
        yield tag("div", notice(found if result.accepted_share else say("drafts.nothing")), group("tokens", *tokens))


class SharedExperiment:
    """One run for all visitors. Whoever is waiting advances it, so one who leaves takes nothing from the others."""

    def __init__(self) -> None:
        self.updates, self.lock = run_training(drawn_experiment), threading.Lock()
        self.latest: float | Markup = 0.0

    def advance(self, seconds: float) -> float | Markup:
        deadline = time.monotonic() + seconds
        with self.lock:
            while not isinstance(self.latest, Markup) and time.monotonic() < deadline:
                try:
                    self.latest = next(self.updates)
                except Exception:
                    self.updates = run_training(drawn_experiment)  # the next visitor starts again
                    raise
            return self.latest


class Studies:
    def __init__(self, page: Page) -> None:
        self.page, self.experiment = page, SharedExperiment()

    def add_routes(self) -> None:
        page_job(self.on_study)
        page_job(self.on_forget)

    def on_forget(self, request: Request) -> Iterator[Update]:
        with self.page.gates.experiment.ticket():
            yield say("app.working")
            while not isinstance(update := self.experiment.advance(seconds=0.3), Markup):
                yield say("forget.training", share=percent(update))
            yield update

    def on_study(self, request: Request) -> Iterator[Update]:
        studies: dict[str, Callable[..., Iterator[Update]]] = {"mask": mask, "cache": cache, "drafts": drafts}
        study = studies[limits.checked_choice(say("compare.studies"), request["study"], studies)]
        limits.checked_text(request["prompt"], limits.PROMPT_CHARACTERS)
        yield from self.page.loading(request["model"])
        with self.page.gates.study.ticket() as places:
            yield from waiting(places)
            engine = self.page.models.engines[request["model"]]
            remark = cut_remark(engine, request["prompt"])
            for update in study(engine, request):
                yield with_remark(remark, update) if isinstance(update, Markup) else update
