"""LaTeX formulas as MathML, which browsers typeset by themselves. One that does not parse is shown as written."""

import re
from functools import lru_cache

from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from math_core import LatexError, LatexToMathML

from ...display.markup import Markup, tag
from .. import limits

CONVERTER = LatexToMathML(annotation=True, allow_unreliable_rendering=True, fancy_error=False)
FORMULA = re.compile(
    r"""(?<!\\)(?:
      \\\( (?P<inline> (?:(?!\\\().)+? ) \\\)
    | \\\[ (?P<display> (?:(?!(?<!\\)\\\[).)+? ) \\\]
    | \$\$ (?P<double> (?:\\.|[^$\\])+ ) \$\$
    | (?<![\w$])\$ (?P<single> (?:\\.|[^$\\\n`])+ ) \$(?![\w${(])
    )""",
    re.VERBOSE | re.DOTALL,
)
OPENING = re.compile(r"\\\[|\$\$|\\begin\{(?P<environment>[a-z]+\*?)\}")
# These would define macros, which can grow without bound, or make links and anchors.
REFUSED = re.compile(r"\\(?:[a-z]*(?:command|def|ref)|let|label|url)(?![a-z])")
WORDS = re.compile(r"[\w,.]\s+[^\W\d]{2,}\s+\w|^[\s,.]+[^\W\d_]{2,}[\s,.]+$")


def _is_price(match: re.Match[str]) -> bool:
    """Tell "5 $ et 10 $" from a formula. Models also write "$ x^2 $", so spaces alone do not decide."""
    latex, before = match["single"], match.string[max(0, match.start() - 2) : match.start()]
    if re.search(r"\\[A-Za-z]", latex):
        return False
    if latex == latex.strip():
        return bool(WORDS.search(latex))
    spaced_alike = latex[0].isspace() and latex[-1].isspace()
    return not spaced_alike or before.strip().isdigit() or bool(WORDS.search(latex))


def _as_meant(latex: str) -> str:
    """LaTeX would drop what follows a "%", join lines outside an environment, and put a space in the French 1,5."""
    latex = re.sub(r"(?<=\d),(?=\d)", "{,}", re.sub(r"(?<!\\)%", r"\\%", latex))
    if "\\\\" in latex and not latex.lstrip().startswith("\\begin"):
        return rf"\begin{{aligned}}{latex}\end{{aligned}}"
    return latex


@lru_cache(maxsize=256)  # Each update of a reply draws its formulas again.
def typeset(latex: str, display: bool) -> Markup | None:
    if len(latex) > limits.FORMULA_CHARACTERS or REFUSED.search(latex) or not latex.strip():
        return None
    try:
        mathml = Markup(CONVERTER.convert_with_local_state(_as_meant(latex), displaystyle=display))
    except LatexError:
        return None
    return tag("span", mathml, class_="formula display" if display else "formula", tabindex=0 if display else None)


def inline_formula(state: StateInline, silent: bool) -> bool:
    """An inline rule of markdown-it."""
    match = FORMULA.match(state.src, state.pos, state.posMax)
    if not match or (match["single"] and _is_price(match)):
        return False
    if not silent:
        html = typeset(match[str(match.lastgroup)], match.lastgroup in ("display", "double"))
        state.push("html_inline" if html else "text", "", 0).content = html or match[0]
    state.pos = match.end()
    return True


def display_formula(state: StateBlock, start: int, last: int, silent: bool) -> bool:
    """A block rule of markdown-it, for a formula on lines of its own. A "-" that starts one of them is no bullet."""

    def line(index: int) -> str:
        return state.src[state.bMarks[index] + state.tShift[index] : state.eMarks[index]].rstrip()

    opening = OPENING.match(line(start))
    if not opening:
        return False
    environment = opening["environment"]
    closing = rf"\end{{{environment}}}" if environment else opening[0].replace("[", "]")
    end, closed = start + 1, closing in line(start)[opening.end() :]
    if closed and not environment:
        return False  # The inline rule reads it, with the words that may follow it.
    if silent:
        return True
    while not closed and end < last and line(end):
        end, closed = end + 1, closing in line(end)
    written = state.getLines(start, end, state.blkIndent, False)
    state.push("paragraph_open", "p", 1)
    html = typeset(written, True) if environment else None
    token = state.push("html_inline" if html else "inline", "", 0)
    token.content, token.children = html or written, []
    state.push("paragraph_close", "p", -1)
    state.line = end
    return True
