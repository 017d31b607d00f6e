"""Showing a drawing in a notebook, which has neither the page's styles nor its scripts."""

import locale
from collections.abc import Callable
from pathlib import Path

from .language import LANGUAGES, Words
from .markup import ONLY_LANGUAGE, Markup, tag

STYLES = ("notebook.css", "drawings.css")
_chosen: str | None = None


def set_language(language: str | None) -> None:
    """Captions are then in "en" or "fr". With None, they follow the system's language."""
    global _chosen
    if language not in (*LANGUAGES, None):
        raise ValueError(f"language must be one of {', '.join(LANGUAGES)}, or None, not {language!r}.")
    _chosen = language


def chosen_language() -> str:
    return _chosen or ("fr" if (locale.getlocale()[0] or "").lower().startswith("fr") else "en")


def in_chosen_language(words: Words) -> str:
    return words[chosen_language()]


def for_notebook(draw: Callable[[], Markup]) -> str:
    language = chosen_language()
    style = "".join(Path(__file__).with_name(name).read_text(encoding="utf-8") for name in STYLES)
    earlier = ONLY_LANGUAGE.set(language)
    try:
        # Without the last two classes, Jupyter would typeset whatever a model writes between dollar signs.
        classes = "ours gpt-decoder-notebook tex2jax_ignore mathjax_ignore"
        return str(tag("div", tag("style", Markup(style)), draw(), class_=classes, lang=language))
    finally:
        ONLY_LANGUAGE.reset(earlier)


class Drawn:
    """A result that draws itself: the page calls `draw`, and a notebook `_repr_html_`."""

    def draw(self) -> Markup:
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return for_notebook(self.draw)
