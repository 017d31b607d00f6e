"""Building HTML in which text stays text."""

from html import escape
from typing import Any


class Markup(str):
    """HTML that we wrote. Any other string is escaped on its way into a tag."""


class Notice(Markup):
    """A line that says what the visitor is waiting for, or how it went."""


def tag(name: str, /, *children: Any, **attributes: Any) -> Markup:
    """tag("td", "1 < 2", class_="wide", data_row=3) is <td class="wide" data-row="3">1 &lt; 2</td>."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    inside = "".join(child if isinstance(child, Markup) else escape(str(child)) for child in children)
    return Markup(f"<{name}{written}>{inside}</{name}>")


def notice(text: str) -> Notice:
    return Notice(tag("p", text, class_="notice", role="status"))


def hint(text: str) -> Markup:
    """The one sentence that says what to look at."""
    return tag("p", text, class_="hint")


def scrolling(content: Markup, label: str) -> Markup:
    """Wider than a phone, and reachable from the keyboard."""
    return tag("div", content, class_="scrolling", tabindex=0, role="region", aria_label=label)


def table(headings: list[str], rows: list[list[Any]]) -> Markup:
    head = tag("tr", *(tag("th", heading, scope="col") for heading in headings))
    return tag(
        "table",
        tag("thead", head),
        tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows)),
        class_="plain",
    )


def visible(token_text: str) -> str:
    """A token shown alone: white space made visible, and a mark for a piece of a character."""
    return token_text.replace(" ", "␣").replace("\n", "↵").replace("\t", "⇥").replace("\ufffd", "◌") or "◌"
