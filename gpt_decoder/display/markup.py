"""Building HTML in which text stays text."""

import json
from collections.abc import Sequence
from contextvars import ContextVar
from html import escape
from typing import Any

from .language import Words

VOID_TAGS = {"input"}
# Set while drawing for a notebook, where no script can switch between the languages.
ONLY_LANGUAGE: ContextVar[str | None] = ContextVar("only_language", default=None)
# Unicode has a picture of each control character, from U+2400 on.
SIGNS = {code: 0x2400 + code for code in range(32)} | str.maketrans(" \n\t\ufffd", "␣↵⇥◌")


class Markup(str):
    """HTML that we wrote. Any other string is escaped on its way into a tag."""


def compact_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def _child(child: Any) -> str:
    if isinstance(child, Words):
        return tag("span", child)
    return child if isinstance(child, Markup) else escape(str(child))


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """tag("td", "1 < 2", class_="wide", data_row=3) is <td class="wide" data-row="3">1 &lt; 2</td>.

    For the page, Words are written in English, and listed in data-words for ui/static/words.js.
    """
    given = {key.rstrip("_").replace("_", "-"): value for key, value in attributes.items() if value is not None}
    words = {key: value for key, value in given.items() if isinstance(value, Words)}
    language = ONLY_LANGUAGE.get() or "en"
    given |= {key: value[language] for key, value in words.items()}
    if len(children) == 1 and isinstance(children[0], Words):
        words["text"], children = children[0], (children[0][language],)
    if words and not ONLY_LANGUAGE.get():
        given["data-words"] = compact_json(words)
    written = "".join(f' {key}="{escape(str(value))}"' for key, value in given.items())
    closing = "" if name in VOID_TAGS else f"</{name}>"
    return Markup(f"<{name}{written}>{''.join(map(_child, children))}{closing}")


def notice(text: Words) -> Markup:
    return tag("p", text, class_="notice")


def hint(text: Words, **attributes: Any) -> Markup:
    """The one sentence that says what to look at."""
    return tag("p", text, class_="hint", **attributes)


def scrolling(content: Markup, label: Words) -> Markup:
    """Wider than a phone, and reachable from the keyboard."""
    return tag("div", content, class_="scrolling", tabindex=0, role="group", aria_label=label)


def table(headings: Sequence[Words], rows: Sequence[Sequence[Any]], label: Words) -> Markup:
    head = tag("thead", tag("tr", *(tag("th", heading, scope="col") for heading in headings)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return scrolling(tag("table", head, body, class_="plain"), label)


def visible(token_text: str) -> str:
    """A token shown alone: white space made visible, and a mark for a piece of a character."""
    return token_text.translate(SIGNS) or "◌"
