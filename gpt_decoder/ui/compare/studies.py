"""Three studies of the visitor's prompt: the causal mask, the cache, and drafts."""

from collections.abc import Callable, Iterator

from ...engine.engine import Engine
from ...study.attention import attention_maps
from ...study.cache_cost import study_cache
from ...study.speculation import measure_speculation
from .. import charts, limits
from ..controls import group
from ..errors import Refusal
from ..language import number, percent, say, size
from ..limits import Range
from ..markup import hint, notice, table, tag
from ..page import Page, waiting
from ..routes import Request, Update, page_job
from .columns import shown
from .prompts import prompt_for, template_options

MEASURED_TOKENS = 64


def mask(engine: Engine, request: Request) -> Iterator[Update]:
    prompt_for(engine, request["prompt"])  # for its limits: the map shows the text alone, with no chat template
    layers, heads = engine.config.num_hidden_layers, engine.config.num_attention_heads
    layer = limits.checked_number(say("mask.layer"), request["layer"], Range(1, layers, 1))
    head = limits.checked_number(say("mask.head"), request["head"], Range(1, heads, 1))
    all_ids = engine.tokenizer.encode(request["prompt"], verbose=False)
    token_ids = all_ids[: limits.MAP_TOKENS]
    if len(token_ids) < 2:
        raise Refusal("mask.too_short")
    yield say("app.working")
    maps = attention_maps(engine, token_ids)
    report, names = maps.causality, [charts.token_name(engine.tokenizer, token) for token in token_ids]
    found = {"attention": f"{report.future_attention:g}", "change": f"{report.logit_change:g}"}
    place = {"layer": layer, "layers": layers, "head": head, "heads": heads}
    caption = say("mask.caption", **place, shown=len(token_ids), count=len(all_ids))
    drawing = charts.heat_map(names, names, maps.weights[layer - 1, head - 1].tolist(), caption, causal=True)
    yield tag("div", notice(say("mask.passed" if report else "mask.failed", **found)), hint(caption), drawing)


def cache(engine: Engine, request: Request) -> Iterator[Update]:
    for runs in study_cache(engine, prompt_for(engine, request["prompt"])[1], MEASURED_TOKENS):
        yield say("cache.measuring", number=min(len(runs) + 1, 3))
    rows = [
        [
            say(f"cache.{kind}"),
            number(1000 * sum(run.seconds) / len(run.seconds), 1),
            size(run.bytes_held),
            number(run.kl_from_float, 6),
        ]
        for kind, run in runs.items()
    ]
    headings = [say(f"cache.{key}") for key in ("kind", "y_axis", "bytes", "kl")]
    yield tag("div", charts.time_per_token(runs), table(headings, rows, say("cache.title")))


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
        yield tag("div", notice(found), group("tokens", *tokens))


class Studies:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_study)

    def on_study(self, request: Request) -> Iterator[Update]:
        studies: dict[str, Callable[..., Iterator[Update]]] = {"mask": mask, "cache": cache, "drafts": drafts}
        study = studies[limits.checked_choice(say("compare.studies"), request["study"], studies)]
        limits.checked_text(request["prompt"], limits.PROMPT_CHARACTERS)
        yield from self.page.loading(request["model"])
        with self.page.gates.study.ticket() as places:
            yield from waiting(places)
            yield from study(self.page.models.engines[request["model"]], request)
