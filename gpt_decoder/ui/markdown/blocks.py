"""Markdown's blocks, made to give way where their marker is more likely an operator, or where they would drop text."""

import re
from collections.abc import Callable

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore

Rule = Callable[[StateBlock, int, int, bool], bool]
ITEM = re.compile(r"(?:[-*+]|\d+[.)])\s+\S")
# A line that starts with "+", or with "-" or "*" right under a calculation, goes on with that calculation.
CALCULATION = re.compile(r"(?!#)(?!.*[^\W\d]{4}).*[\w)]\s*$")
UNDERLINE = re.compile(r"[-|: ]{3,}")
GLUED_FENCE = re.compile(r"^([^`\n]*[^`\s][ \t]*)(```\w*[ \t]*)$", re.MULTILINE)


def _line(state: StateBlock, index: int) -> str:
    return state.src[state.bMarks[index] + state.tShift[index] : state.eMarks[index]]


def _only_if(rule: Rule, allowed: Callable[[StateBlock, int], object]) -> Rule:
    return lambda state, start, last, silent: bool(allowed(state, start)) and rule(state, start, last, silent)


def _is_list(state: StateBlock, start: int) -> bool:
    line, before = _line(state, start), state.src[state.bMarks[start] : state.bMarks[start] + state.tShift[start]]
    if not ITEM.match(line) or before.strip():  # In "1. - 3", the second sign is a minus.
        return False
    if line[0] == "+":
        return bool(re.match(r"\+\s+\W{0,3}[^\W\d]{3}", line))
    above = _line(state, start - 1)[:400] if start else ""
    in_a_list = state.listIndent >= 0 and (state.sCount[start] < state.blkIndent or ITEM.match(above))
    return bool(line[0].isdigit() or in_a_list or not (CALCULATION.match(above) and CALCULATION.match(line[:400])))


def _is_table(state: StateBlock, start: int) -> bool:
    """Markdown would drop the cells beyond the header's, as in a row with |x|, and the backslash of \\|."""
    if start + 1 >= state.lineMax or not UNDERLINE.fullmatch(_line(state, start + 1)):
        return False
    rows: list[str] = []
    while start < state.lineMax and (row := _line(state, start).strip()):
        if len(rows) > 1 and UNDERLINE.fullmatch(row):
            break  # Reading on would make a text of such lines take quadratic time.
        rows.append(row.removeprefix("|").removesuffix("|"))
        start += 1
    return all(row.count("|") <= rows[0].count("|") and "\\|" not in row for row in rows)


# Each rule may end a paragraph, as it does in Markdown.
RULES = {
    "list": _only_if(rules_block.list_block, _is_list),
    "table": _only_if(rules_block.table, _is_table),
    "blockquote": _only_if(rules_block.blockquote, lambda *at: re.match(r"> ?[\W_]{0,3}[^\W\d]{2}", _line(*at))),
    "hr": _only_if(rules_block.hr, lambda state, start: _line(state, start).strip() == "---"),
}


def unglue_fences(state: StateCore) -> None:
    """A core rule. A fence at the end of a line of text is given its own line, where Markdown looks for it."""
    state.src = GLUED_FENCE.sub(lambda match: f"{match[1]}\n{match[2]}", state.src)


def keep_layout(state: StateCore) -> None:
    """A core rule. A paragraph keeps the indentation of its first line, and an item keeps its own number."""
    lines = state.src.split("\n")
    for token in state.tokens:
        token.hidden = False  # The styles keep the spaces of paragraphs, so the items of a list need paragraphs too.
        if token.type == "inline" and token.level == 1 and token.map:
            first = lines[token.map[0]]
            if first.lstrip()[:1] != "#":
                token.content = first[: len(first) - len(first.lstrip())] + token.content
        if token.type == "list_item_open" and token.info:
            token.attrSet("value", int(token.info))
