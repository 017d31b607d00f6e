"""Three looks at the visitor's text as it is, with no chat template: its tokens, its surprise, and each layer.

static/inside.js connects the panels.
"""

from collections.abc import Iterator

from ...display.language import percent, say
from ...display.markup import Markup, hint, tag
from ...engine.engine import Engine
from ...study.logit_lens import LayerPredictions, read_layers
from ...study.surprisal import measure_surprise
from ...study.tokenization import tokens
from ...text.prompts import encode_prompt
from .. import limits
from ..controls import button, field, fold, group, panel
from ..errors import Refusal
from ..page import Page, waiting
from ..routes import Request, Update, page_job


def inside_panels() -> list[Markup]:
    beside = field(say("tokens.beside"), tag("textarea", name="beside", rows=1), class_="wide")
    cutting = group("row", beside, button("tokens.show", "tokens"), button("tokens.example", "tokens-example"))
    return [
        fold("tokens.title", hint(say("tokens.hint")), cutting, panel("tokens")),
        fold("surprise.title", hint(say("surprise.hint")), button("surprise.show", "surprise"), panel("surprise")),
        fold("layers.title", hint(say("layers.hint")), button("layers.show", "layers"), panel("layers")),
    ]


def show_tokens(engine: Engine, request: Request) -> Iterator[Update]:
    beside = limits.checked_text(request["beside"], limits.PROMPT_CHARACTERS, may_be_empty=True)
    yield tokens(engine, request["prompt"], beside if beside.strip() else None).draw()


def show_surprise(engine: Engine, request: Request) -> Iterator[Update]:
    count = len(encode_prompt(engine.tokenizer, request["prompt"], engine.config.vocab_size))
    if count > limits.PROMPT_TOKENS:
        raise Refusal("surprise.too_long", count=count, limit=limits.PROMPT_TOKENS)
    if count < 2:
        raise Refusal("surprise.too_short")
    for result in measure_surprise(engine, request["prompt"]):
        yield say("app.working") if result is None else result.draw()


def show_layers(engine: Engine, request: Request) -> Iterator[Update]:
    yield say("app.working")
    for update in read_layers(engine, request["prompt"]):
        yield update.draw() if isinstance(update, LayerPredictions) else say("layers.reading", share=percent(update))


LOOKS = {"tokens": show_tokens, "surprise": show_surprise, "layers": show_layers}


class Inside:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_look)

    def on_look(self, request: Request) -> Iterator[Update]:
        look = LOOKS[limits.checked_choice(say("compare.studies"), request["look"], LOOKS)]
        limits.checked_text(request["prompt"], limits.PROMPT_CHARACTERS)
        yield from self.page.loading(request["model"])
        with self.page.gates.study.ticket() as places:
            yield from waiting(places)
            yield from look(self.page.models.engines[request["model"]], request)
