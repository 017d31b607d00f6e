"""What the comparison tab holds. static/compare.js brings it to life."""

from collections.abc import Sequence

from ...chat.catalog import GPT2, GRANITE, OFFLINE_MODEL, SMOLLM3, profile
from ...display.language import LANGUAGES, say
from ...display.markup import Markup, compact_json, hint, tag
from ...loading.model_files import DEFAULT_MODEL
from .. import limits
from ..controls import button, field, fold, group, model_choice, named, number_box, panel, radios, select, slider
from ..limits import Range
from .calculator import ANY_COUNT, NUMBER_BYTES, SHAPE_FIELDS, SHAPES
from .constraints import CONSTRAINTS
from .inside import inside_panels

# In the order of the arguments of /compare.
DEFAULTS = {
    "max_new_tokens": 64,
    "seed": 0,
    "num_beams": 4,
    "temperature": 0.7,
    "top_k": 40,
    "top_p": 0.9,
    "repetition_penalty": 1,
    "no_repeat_ngram_size": 0,
}
COLUMN_SETTINGS = ("repetition_penalty", "num_beams", "temperature", "top_k", "top_p")  # one above each column
EXAMPLE_TEMPERATURES = (0.7, 0.7, 1.2)


def default_model(names: Sequence[str]) -> str:
    """An owner who chose a model may have no network to fetch GPT-2 with."""
    return GPT2 if GPT2 in names and names[0] in (GRANITE, SMOLLM3, DEFAULT_MODEL) else names[0]


def opening_model(names: Sequence[str], language: str) -> str:
    """Return a model that writes this language. A base model is best, since the examples are texts to continue."""
    offered = [name for name in (default_model(names), OFFLINE_MODEL, *names) if name in names]
    return next((name for name in offered if profile(name).only_language in ("", language)), offered[0])


def _settings() -> Markup:
    seed = number_box("seed", DEFAULTS["seed"], limits.SETTINGS["seed"])
    constraint = select("constraint", named("constraint", "none", *CONSTRAINTS), "none")
    return fold(
        "compare.settings",
        group("columns", *(slider(name, DEFAULTS[name], help_key=f"compare.{name}_help") for name in COLUMN_SETTINGS)),
        group(
            "columns",
            slider("max_new_tokens", DEFAULTS["max_new_tokens"], limits.COMPARED_TOKENS),
            slider("no_repeat_ngram_size", DEFAULTS["no_repeat_ngram_size"]),
            field(say("setting.seed"), seed, say("compare.seed_help")),
            field(say("constraint.title"), constraint, say("constraint.help")),
            field(say("constraint.text"), tag("textarea", name="constraint_text", rows=3, spellcheck="false")),
        ),
        id="strategies",
    )


def _calculator() -> Markup:
    presets = named("calculator", "this_model") | {name: name for name in SHAPES} | named("calculator", "custom")
    numbers = (
        field(say(f"calculator.{name}"), number_box(name, value, ANY_COUNT, required=""))
        for name, value in zip(SHAPE_FIELDS, (*SHAPES["SmolLM2 135M"], 1), strict=True)
    )
    return fold(
        "calculator.title",
        hint(say("calculator.hint")),
        radios("preset", say("calculator.preset"), presets, "this_model"),
        group("columns narrow", *numbers),
        radios("precision", say("calculator.precision"), {name: name for name in NUMBER_BYTES}, "float16"),
        panel("calculator"),
    )


def _studies() -> list[Markup]:
    place = (
        field(say(f"mask.{name}"), number_box(name, 1, Range(1, 999, 1), required="")) for name in ("layer", "head")
    )
    drafts = group("row", button("drafts.measure", "drafts"), button("drafts.example", "drafts-example"))
    return [
        fold(
            "mask.title",
            hint(say("mask.hint")),
            group("row", *place, button("mask.show", "mask")),
            panel("mask"),
            tag("h3", say("forget.title")),
            hint(say("forget.hint")),
            button("forget.start", "forget"),
            panel("forget"),
        ),
        fold("cache.title", hint(say("cache.hint")), button("cache.measure", "cache"), panel("cache")),
        _calculator(),
        fold("drafts.title", hint(say("drafts.hint")), drafts, panel("drafts")),
    ]


def compare_layout(models: Sequence[str]) -> Markup:
    prompt = tag("textarea", name="prompt", rows=1, placeholder=say("compare.placeholder"))
    examples = (
        button(f"compare.example_{number}", "example", data_number=number, data_temperature=temperature)
        for number, temperature in enumerate(EXAMPLE_TEMPERATURES, start=1)
    )
    inspector = group(
        "halves",
        tag("section", tag("h2", say("inspect.title")), hint(say("inspect.hint")), tag("div", id="rivals")),
        panel("branch"),
    )
    return tag(
        "div",
        hint(say("compare.hint")),
        group(
            "row",
            field(say("compare.prompt"), prompt, class_="wide"),
            field(say("app.model"), model_choice(models, default_model(models)), class_="grows"),
            button("compare.start", "start", class_="primary"),
        ),
        group("status", id="constraint-in-force", role="status"),
        group("examples", tag("span", say("app.examples")), *examples),
        _settings(),
        panel("columns"),
        tag(
            "div",
            inspector,
            fold("tree.title", tag("div", id="tree"), opened=True),
            fold("home.title", hint(say("home.hint")), tag("div", id="take-home")),
            id="about-the-run",
            hidden="",
        ),
        tag("h2", say("compare.studies")),
        *inside_panels(),
        *_studies(),
        class_="sheet",
        data_opening_models=compact_json({language: opening_model(models, language) for language in LANGUAGES}),
    )
