"""French and English. Every string of the page is in strings.toml, and is chosen on the server.

gr.I18n covers neither results nor errors, and cannot follow a switch of ours.
"""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import gradio as gr

STRINGS = tomllib.loads(Path(__file__).with_name("strings.toml").read_text(encoding="utf-8"))
LANGUAGES = {"en": "English", "fr": "Français"}
Component = TypeVar("Component")


@dataclass(frozen=True)
class Voice:
    """say("chat.title") gives a string, and say.number(1.5, 1) a number, in one language."""

    language: str = "en"

    def __call__(self, key: str, **values: Any) -> str:
        section, name = key.split(".")
        text = STRINGS[section][name][self.language]
        return text.format(**{name: self._written(value) for name, value in values.items()})

    def _written(self, value: Any) -> Any:
        return self.number(value, decimals=int(type(value) is float)) if type(value) in (int, float) else value

    def number(self, value: float, decimals: int = 0) -> str:
        text = f"{value:,.{decimals}f}"
        return text.translate({ord(","): "\u202f", ord("."): ","}) if self.language == "fr" else text

    def percent(self, share: float, decimals: int = 0) -> str:
        return self.number(100 * share, decimals) + ("\u202f%" if self.language == "fr" else "%")

    def size(self, count: float) -> str:
        power = min((len(str(int(count))) - 1) // 3, 4)
        return f"{self.number(count / 1000**power, 1 if power else 0)}\u00a0{self('app.byte_units').split()[power]}"


class Labels:
    """Builds components in English, and remembers how to say each again in another language."""

    def __init__(self) -> None:
        self.worded: dict[Any, dict[str, Any]] = {}
        self.switch = gr.Radio(
            [(name, code) for code, name in LANGUAGES.items()],
            value="en",
            label="Language / Langue",
            show_label=False,
            container=False,
            elem_id="language",
            render=False,
        )

    def __call__(self, kind: Callable[..., Component], words: dict[str, Any], **fixed: Any) -> Component:
        """`words` gives, for each property that has words, a key of strings.toml or a function of a Voice."""
        component = kind(**self._say(words, Voice()), **fixed)
        self.worded[component] = words
        return component

    @staticmethod
    def _say(words: dict[str, Any], say: Voice) -> dict[str, Any]:
        return {name: say(source) if isinstance(source, str) else source(say) for name, source in words.items()}

    def connect(self, page: gr.Blocks) -> None:
        def reword(language: str) -> list[dict[str, Any]]:
            return [gr.update(**self._say(words, Voice(language))) for words in self.worded.values()]

        self.switch.change(
            reword, self.switch, list(self.worded), queue=False, show_progress="hidden", api_visibility="private"
        )
        self.switch.change(None, self.switch, None, js="(language) => { document.documentElement.lang = language; }")
        page.load(None, None, self.switch, js="() => navigator.language.toLowerCase().startsWith('fr') ? 'fr' : 'en'")


def choices(section: str, *names: str) -> Callable[[Voice], list[tuple[str, str]]]:
    return lambda say: [(say(f"{section}.{name}"), name) for name in names]
