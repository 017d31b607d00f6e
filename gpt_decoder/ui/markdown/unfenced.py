"""Finding the code that a model wrote with no fence around it, so that it is shown whole and with its indentation."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Sequence

from markdown_it.rules_block import StateBlock, paragraph
from markdown_it.rules_core import StateCore

FENCE = re.compile(r"```|~~~")
LIST_MARKER = re.compile(r"(?:[-*+•]|\d{1,9}[.)])\s")
PYTHON = re.compile(r"^\s*(?:(?:async )?def \w+\(|class \w+(?:\(.*\))?:|import [\w.]+$|from [\w.]+ import )", re.M)
CODE = re.compile(
    r"""
      (?:async\ )?(?:def|function|func|fn)\ \w+\(
    | class\ \w+(?:\(.*\))?:
    | import\ [\w.]+(?:\ as\ \w+|(?:,\ [\w.]+)+)?;?$ | from\ [\w.]+\ import\s
    | (?:const|let|var)\ \w+\ =
    | \#(?:include|define|!) | <\?php | /\* | >>> | @[\w.]+(?:\(.*\))?$
    | </?[A-Za-z!][^<>]*>(?:.*>)?$                 # a line of HTML or XML
    | (?:SELECT|INSERT\ INTO|CREATE\ TABLE|DELETE\ FROM)\b
    | [A-Za-z_][\w.]{3,}\(.*\);?(?:\s+(?:\#|//).*)?$   # a call
    | [A-Za-z_][\w.]*\ =\ (?:["'\[{]|[\w.]{4,}\()  # an assignment that is no equation
    | [^\\$]*\{$ | [}\])]+[;,]?$
    """,
    re.VERBOSE,
)
STATEMENT = re.compile(r"[=(].*\S;$")
NUMBER, OPERAND = re.compile(r"\d[\d .,]*$"), re.compile(r"[-+*x×]\s*\d[\d .,]*$")
COMMENT = re.compile(r"#(?!#)|//|--\s")
MARKDOWN = re.compile(r"#{2,6}\s|\*+\w|[|>`]|---$|\$\$|\\[\[\]()]|\\begin|!?\[[^\]]*\]\(")
SENTENCE = re.compile(r"[A-ZÀ-Ý][a-zà-ÿ'’]*(?:[,:.!?]|$|\s+[^\s=])|(?:[^\W\d_]+[,'’]?[\s'’]){4}|.*(?:\\[(\[]|`)")
SHELL = re.compile(r"(?:for|while|if|elif)\s.*(?::|; ?do|; ?then)$|echo\s")
LONGEST_LINE = 400  # Only this much of a line is matched, so that the patterns stay quick.


def indentation(line: str) -> int:
    spaced = line.expandtabs(4)
    return len(spaced) - len(spaced.lstrip())


def _is_prose(text: str) -> bool:
    if LIST_MARKER.match(text) or MARKDOWN.match(text):
        return True
    return bool(SENTENCE.match(text)) and not (COMMENT.match(text) or SHELL.match(text))


def _is_code(text: str) -> bool:
    if not text.strip("* "):  # a line of a drawing made of stars
        return True
    if LIST_MARKER.match(text):
        return False
    return bool(CODE.match(text) or (STATEMENT.search(text) and not _is_prose(text)))


def find_code(lines: Sequence[str]) -> dict[int, int]:
    """Return the end of each block of code, by its first line.

    A block is a run of lines with no prose in it, where some line is clearly code or is indented under another.
    """
    blocks: dict[int, int] = {}
    start: int | None = None
    previous, in_list, in_docstring, in_fence = "", False, False, False
    for index, line in enumerate(lines):
        text = line.strip()[:LONGEST_LINE]
        in_fence ^= bool(FENCE.match(text))
        if in_fence or FENCE.match(text):
            start, in_docstring = None, False
        elif text:
            in_a_sum = OPERAND.match(text) and NUMBER.match(previous)
            underline = start in blocks and previous and not text.strip("-_= ")
            nested = start is not None and indentation(line) > indentation(lines[start])
            nested &= start in blocks or not (in_list and LIST_MARKER.match(text))
            indented = indentation(line) >= 4 and not in_list and not LIST_MARKER.match(text)
            if _is_code(text) or in_docstring or nested or indented or in_a_sum or underline:
                start = index if start is None else start
                blocks[start] = index + 1
                in_docstring ^= text.count('"""') % 2 == 1
            elif _is_prose(text):
                start = None
                in_list = bool(LIST_MARKER.match(text)) or (in_list and indentation(line) > 0)
            elif start is None or (in_list and indentation(line) < indentation(lines[start])):
                start = index
            elif start in blocks:
                blocks[start] = index + 1
        previous = text
    return blocks


def locate_code(state: StateCore) -> None:
    """A core rule of markdown-it, which prepares the two rules below."""
    lines = state.src.split("\n")
    blocks = find_code(lines)
    state.env.update(lines=lines, code=blocks, code_starts=[*blocks, len(lines)])


def paragraph_before_code(state: StateBlock, start: int, last: int, silent: bool) -> bool:
    """A block rule. Markdown's own paragraph would run on into indented code."""
    starts, whole = state.env["code_starts"], state.lineMax
    state.lineMax = min(whole, starts[bisect_right(starts, start)])
    paragraph(state, start, last, silent)
    state.lineMax = whole
    return True


def unfenced_code(state: StateBlock, start: int, last: int, silent: bool) -> bool:
    """A block rule."""
    end = state.env["code"].get(start)
    if end is None:
        return False
    if not silent:
        code = "\n".join(state.env["lines"][start:end]) + "\n"
        token = state.push("fence", "code", 0)
        token.content = textwrap.dedent(code) if state.blkIndent else code
        token.info, state.line = "python" if PYTHON.search(code) else "", min(end, last)
    return True
