"""The controls that the three tabs are built from.

They are the browser's own, and so work with no server. static/fields.js keeps the value of each one that has a name.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..chat.catalog import profile
from ..display.language import Words, joined, say, size
from ..display.markup import Markup, compact_json, hint, tag
from .limits import SETTINGS, Range


def group(class_: str, *children: Any, **attributes: Any) -> Markup:
    return tag("div", *children, class_=class_, **attributes)


def button(key: str, action: str, **attributes: Any) -> Markup:
    return tag("button", say(key), type="button", data_action=action, **attributes)


def field(label: Words, control: Markup, help_: Words | None = None, class_: str = "") -> Markup:
    return group(f"field {class_}", tag("label", tag("span", label), control), hint(help_) if help_ else "")


def number_box(name: str, value: float | str, allowed: Range, **attributes: Any) -> Markup:
    step = 1 if allowed.step == 1 else "any"
    bounds = {"min": allowed.lowest, "max": allowed.highest, "step": step}
    return tag("input", type="number", name=name, value=value, **bounds, **attributes)


def slider(name: str, value: float, allowed: Range | None = None, help_key: str | None = None) -> Markup:
    """The number is the field, and the range is another way to set it."""
    allowed, label = allowed or SETTINGS[name], say(f"setting.{name}")
    return group(
        "field slider",
        tag("label", tag("span", label), number_box(name, value, allowed, required="")),
        tag("input", type="range", min=allowed.lowest, max=allowed.highest, step=allowed.step, aria_label=label),
        hint(say(help_key or f"setting.{name}_help")),
    )


def radios(name: str, label: Words, choices: Mapping[str, Words | str], value: str) -> Markup:
    options = (
        tag("label", tag("input", type="radio", name=name, value=key, checked="" if key == value else None), words)
        for key, words in choices.items()
    )
    return tag("fieldset", tag("legend", label), group("choices", *options), class_="field")


def select(name: str, choices: Mapping[str, Words | str], value: str, **attributes: Any) -> Markup:
    options = (tag("option", words, value=key, selected="" if key == value else None) for key, words in choices.items())
    return tag("select", *options, name=name, **attributes)


def named(section: str, *names: str) -> dict[str, Words | str]:
    return {name: say(f"{section}.{name}") for name in names}


def model_choice(names: Sequence[str], value: str, **attributes: Any) -> Markup:
    """Each model is listed with its size, so that nobody starts a large download unawares."""
    languages = {name: profile(name).only_language for name in names}

    def listed(name: str) -> Words | str:
        short, download = Path(name).name or name, profile(name).download
        english = (", ", say("model.in_english")) if languages[name] == "en" else ()
        return joined("", short, " (", size(download), *english, ")") if download else short

    choices = {name: listed(name) for name in names}
    control = select("model", choices, value, data_only_languages=compact_json(languages), **attributes)
    # A closed list cuts a long line, so an invisible one lies over a text that can wrap.
    return tag("span", tag("span", choices[value], aria_hidden="true"), control, class_="picker")


def fold(key: str, *children: Any, opened: bool = False, **attributes: Any) -> Markup:
    return tag("details", tag("summary", say(key)), *children, class_="fold", open="" if opened else None, **attributes)


def panel(name: str) -> Markup:
    """Where static/panel.js shows a job's progress and its result."""
    lines = (group(f"status {kind}", role="status") for kind in ("progress", "staleness"))
    return group("panel", *lines, group("result"), id=name)
