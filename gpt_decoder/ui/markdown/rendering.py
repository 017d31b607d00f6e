"""The parser and its HTML. A model may write anything, so its HTML stays text, and nothing that it names is fetched."""

import re
from collections.abc import Sequence
from functools import lru_cache
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from pygments import token as kinds
from pygments.lexers import get_lexer_by_name

from ...display.language import say
from ...display.markup import Markup, tag
from .. import limits
from ..controls import button, group
from . import blocks, emphasis, formulas, unfenced

# A list, because a reply picks the lexer, and Pygments has hundreds of rare ones that nobody has tried on odd input.
LANGUAGES = re.compile(
    "python3?|py|javascript|js|typescript|ts|json|html|xml|css|bash|sh|shell|sql|c|cpp|c\\+\\+|csharp|java|go|rust|"
    "ruby|php|r|yaml|toml|diff"
)
COLOURED = {
    kinds.Comment: "comment",
    kinds.Keyword: "keyword",
    kinds.Operator.Word: "keyword",
    kinds.Name.Tag: "keyword",
    kinds.String: "string",
    kinds.Number: "number",
    kinds.Name.Function: "name",
    kinds.Name.Class: "name",
    kinds.Name.Builtin: "name",
}


@lru_cache(maxsize=64)  # a block that has ended is drawn again with each update of its reply
def _highlighted(code: str, language: str) -> Markup:
    spans = []
    for _, kind, text in get_lexer_by_name(language).get_tokens_unprocessed(code + "\n"):
        colour = next((name for family, name in COLOURED.items() if kind in family), None)
        spans.append((colour, text))
    if "".join(text for _, text in spans) != code + "\n":  # Copy reads what is shown, so it must be exact
        return tag("code", code)
    spans[-1] = spans[-1][0], spans[-1][1][:-1]
    return tag("code", *(tag("span", text, class_=f"code-{colour}") if colour else text for colour, text in spans))


def _code_block(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    code, language = tokens[index].content.removesuffix("\n"), tokens[index].info.strip().split(" ")[0].lower()
    coloured = LANGUAGES.fullmatch(language) and len(code) <= limits.HIGHLIGHTED_CHARACTERS
    copy = button("chat.copy", "copy-code", class_="quiet", aria_label=say("chat.copy_code"))
    body = tag("pre", _highlighted(code, language) if coloured else tag("code", code), tabindex=0)
    return group("code-block", group("code-bar", tag("span", language[:20]), copy), body)


def _link(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return f'<a href="{escape(str(tokens[index].attrs["href"]))}" target="_blank" rel="noopener noreferrer nofollow">'


def _image(renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    """Its description and its address, as text."""
    return escape(f"[{tokens[index].content}: {tokens[index].attrs['src']}]")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("https://", "http://", "mailto:"))


# These rules would drop signs: backslashes, the "&" of "&lt;", underscores, and spaces or dashes that lay text out.
LOSSY_RULES = ["escape", "entity", "emphasis", "newline", "code", "lheading", "reference"]
ENDS_A_PARAGRAPH: Any = {"alt": ["paragraph", "blockquote"]}
PARSER = _Parser("commonmark", {"html": False}).enable("table").disable(LOSSY_RULES)
for _name, _block in blocks.RULES.items():
    PARSER.block.ruler.at(_name, _block, ENDS_A_PARAGRAPH)
PARSER.block.ruler.before("table", "display_formula", formulas.display_formula, ENDS_A_PARAGRAPH)
PARSER.block.ruler.before("table", "unfenced_code", unfenced.unfenced_code, ENDS_A_PARAGRAPH)
PARSER.block.ruler.at("paragraph", unfenced.paragraph_before_code)
PARSER.inline.ruler.before("backticks", "formula", formulas.inline_formula)
PARSER.inline.ruler.before("backticks", "signs", emphasis.signs)
PARSER.core.ruler.before("block", "unglue_fences", blocks.unglue_fences)
PARSER.core.ruler.before("block", "locate_code", unfenced.locate_code)
PARSER.core.ruler.after("block", "keep_layout", blocks.keep_layout)
PARSER.core.ruler.after("inline", "pair_signs", emphasis.pair_signs)
for _name, _rule in {
    "fence": _code_block,
    "link_open": _link,
    "image": _image,
    "table_open": lambda *_: '<div class="scrolling" tabindex="0"><table class="plain">',
    "table_close": lambda *_: "</table></div>",
}.items():
    PARSER.add_render_rule(_name, _rule)


def render(text: str) -> Markup:
    return Markup(PARSER.render(text))
