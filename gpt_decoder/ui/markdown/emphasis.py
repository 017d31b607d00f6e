"""Bold and italics, read more strictly than Markdown does: `2*3*4`, `*args` and `__init__` keep their signs."""

import re

from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

SIGNS = re.compile(r"\*+|~+")
TAGS = {"*": ["em"], "**": ["strong"], "***": ["em", "strong"], "~~": ["s"]}
OPENS = re.compile(r"""(?<![^\s(\["'«“’])[*~]+(?!(?:kw)?args\b|[\s*~.,;:)\]/]|$)""")
CLOSES = re.compile(r"(?<![\s(\[/\\])[*~]+(?![\w(\[*~\\])")
WORD, OPERATOR = re.compile(r"[^\W\d_]{2}"), re.compile(r"[=+*/^<>{};\n]")


def signs(state: StateInline, silent: bool) -> bool:
    """An inline rule of markdown-it. A run of signs stays text unless `pair_signs` finds its partner."""
    run = SIGNS.match(state.src, state.pos, state.posMax)
    if not run:
        return False
    if not silent:
        token = state.push("text_special", "", 0)
        opens, closes = (pattern.match(state.src, state.pos) for pattern in (OPENS, CLOSES))
        token.content = run[0]
        token.meta = {"opens": opens, "closes": closes, "span": run.span()} if run[0] in TAGS else {}
    state.pos = run.end()
    return True


def _emphasises(sign: str, text: str) -> bool:
    """A single star is also an operator, so it needs plain words."""
    return sign != "*" or bool(WORD.search(text) and not OPERATOR.search(text.replace("**", "")))


def _pair(source: str, tokens: list[Token]) -> None:
    waiting: dict[tuple[str, int], Token] = {}  # The newest opening of each kind; a link has a level of its own.
    for token in tokens:
        if token.type != "text_special" or not token.meta:
            continue
        sign, start = token.content, token.meta["span"][0]
        opening = waiting.pop((sign, token.level), None) if token.meta["closes"] else None
        if opening and _emphasises(sign, source[opening.meta["span"][1] : start]):
            opening.type = token.type = "html_inline"
            opening.content = "".join(f"<{name}>" for name in TAGS[sign])
            token.content = "".join(f"</{name}>" for name in reversed(TAGS[sign]))
            waiting = {key: each for key, each in waiting.items() if each.meta["span"] < opening.meta["span"]}
        elif token.meta["opens"]:
            waiting[sign, token.level] = token


def pair_signs(state: StateCore) -> None:
    """A core rule of markdown-it."""
    for token in state.tokens:
        _pair(token.content, token.children or [])
