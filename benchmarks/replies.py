"""Count the replies that lose a sign or an indentation when the page shows them.

python benchmarks/replies.py granite.jsonl smollm3.jsonl    # the files of benchmarks/collect_replies.py

The check shares no code with the renderer. It strikes out of a reply what is plainly markup, and looks for all the
rest, in order, in the text of the HTML.
"""

import argparse
import importlib
import json
import re
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

from measuring import print_table

FENCED = re.compile(r"^[ \t]*```.*\n((?:.*\n)*?)(?:[ \t]*```[ \t]*\n|\Z)", re.MULTILINE)
FORMULA = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|(?<!\w)\$([^$\n]+)\$(?!\w)", re.DOTALL)
TABLE = re.compile(r"^\|.*\n\|[-:| ]+\|[ \t]*\n(?:\|.*\n)*", re.MULTILINE)
ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
MARKUP = [  # Each pattern is replaced by its group.
    r"^#{2,6} (.*)|^# (.*)(?=\n\n)",
    r"^\s*\d+[.)] (.)",
    r"^\s*[-*+] (.*[^\W\d]{3}|\W*\0)",  # A bullet comes before words or a formula. Before bare numbers, see below.
    r"(?<![\w)])\*\*(?!kwargs)([^\s*](?:.*?[^\s*])?)\*\*(?![\w(])",
    r"(?<![\w)*])\*(?!args)([^\W\d]{2}[^*=+\n]*(?<=\S))\*(?![\w(*])",
    r"^> ([^\W\d])",
    r"^---[ \t]*$()",
    r"\[([^\]\n]+)\]\(https?://\S+\)",
]


class Shown(HTMLParser):
    """The text that a reader sees. A formula stands for its source, once its digits have been found in it."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.text, self.blocks, self.formulas, self.inside = "", [], [], []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        if name not in ("br", "hr"):
            self.inside.append("bar" if ("class", "code-bar") in attributes else name)
        self.blocks += [""] * (name == "pre")
        self.formulas += [{"drawn": "", "source": ""}] * (name == "math")

    def handle_startendtag(self, name, attributes):
        pass

    def handle_endtag(self, name):
        self.inside.pop()
        self.text += "\n" * (name == "pre")

    def handle_data(self, data):
        if "math" in self.inside:
            self.formulas[-1]["source" if "annotation" in self.inside else "drawn"] += data
        if "pre" in self.inside:
            self.blocks[-1] += data
        if "bar" not in self.inside and ("math" not in self.inside or "annotation" in self.inside):
            self.text += data


def first_missing(wanted: str, shown: str) -> str | None:
    """Return the place where `wanted` stops being a subsequence of `shown`. White space does not count."""
    wanted, rest = "".join(wanted.split()), iter(shown)
    return next((wanted[max(0, at - 12) : at + 12] for at, each in enumerate(wanted) if each not in rest), None)


def without_markup(prose: str, shown: Shown) -> str:
    literal: list[str] = []  # Code and formulas, in which nothing is markup.

    def protect(match: re.Match[str]) -> str:
        latex = next(filter(None, match.groups()[1:]), None)
        is_prose = match[5] and "\\" not in match[5] and re.search(r"\s[^\W\d_]{2,}\s", match[5])
        typeset = latex and not is_prose and any(not first_missing(latex, each["source"]) for each in shown.formulas)
        literal.append(match[1] or (latex if typeset else match[0]))
        return "\0"

    prose = re.sub(rf"`([^`\n]+)`|{FORMULA.pattern}", protect, prose, flags=re.DOTALL)
    # Lines of numbers are a list if a colon or an empty line introduces them.
    prose = re.sub(r"(?:(?<=:\n)|(?<=\n\n))(?:[ \t]*- .*\n)+", lambda run: re.sub(r"(?m)^[ \t]*- ", "", run[0]), prose)
    for pattern in MARKUP:
        prose = re.sub(pattern, lambda match: match[match.lastindex], prose, flags=re.MULTILINE)
    prose = TABLE.sub(lambda table: re.sub(r"\n\|[-:| ]+\n|\|", " ", table[0]), prose)
    return re.sub("\0", lambda _: literal.pop(0), prose)


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def lost_indentation(reply: str, shown: Shown) -> str | None:
    """A line that is indented under another must still be, by as much, and in the same block if they are code."""
    lines = [line for line in FORMULA.sub("$", reply).split("\n") if line.strip() and "```" not in line]
    for upper, lower in pairwise(lines):
        step = indentation(lower) - indentation(upper)
        if step <= 0 or ITEM.match(upper) or ITEM.match(lower) or re.search(r"[$`]|\*\*\w", upper + lower):
            continue
        pair = rf"(?m)^([ \t]*){re.escape(upper.strip())}\s*\n\1[ \t]{{{step}}}{re.escape(lower.strip())}"
        is_code = re.match(r"\s*(?:def|class|for|while|if) .*:$|.*\{$", upper)
        if not any(re.search(pair, text) for text in (shown.blocks if is_code else [shown.text])):
            return lower
    return None


def loss(reply: str, shown: Shown) -> str | None:
    parts = FENCED.split(f"{reply}\n")  # Prose and code take turns.
    wanted = "".join(part if index % 2 else without_markup(part, shown) for index, part in enumerate(parts))
    for formula in shown.formulas:
        if set(re.findall(r"\d", formula["source"])) - set(formula["drawn"]):
            return formula["source"]
    return first_missing(wanted, shown.text) or lost_indentation(reply, shown)


parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("files", type=Path, nargs="+")
parser.add_argument("--renderer", default="gpt_decoder.ui.markdown.rendering", help="a module with render(text)")
options = parser.parse_args()
render, rows = importlib.import_module(options.renderer).render, []
for file in options.files:
    replies = [json.loads(line)["reply"] for line in file.read_text(encoding="utf-8").splitlines()]
    pages = [Shown(render(reply)) for reply in replies]
    losses = {number: loss(*pair) for number, pair in enumerate(zip(replies, pages, strict=True), start=1)}
    for number in filter(losses.get, losses):
        print(f"{file.name}, line {number}: {losses[number]!r}")
    counts = (losses.values(), (page.blocks for page in pages), (page.formulas for page in pages))
    rows.append([file.name, len(replies), *(sum(map(bool, each)) for each in counts)])
print_table(["File", "Replies", "Lose something", "With a code block", "With a typeset formula"], rows)
