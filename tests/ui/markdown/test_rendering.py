"""A reply keeps every sign that carries meaning, and is still Markdown."""

import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpt_decoder.ui.markdown.rendering import render


def text_of(html):
    return unescape(re.sub(r"<[^>]*>", "", re.sub(r'<div class="code-bar">.*?</div>', "", html)))


def inside(name, reply):
    return [text_of(each) for each in re.findall(rf"<{name}\b[^>]*>(.*?)</{name}>", render(reply), re.DOTALL)]


@pytest.mark.parametrize(
    "reply",
    [
        "2*3*4 = 24",
        "a*b*c, (a+b)*(c+d)*(e+f) et 2**3**2",
        "So x *y* z and 2 *3* 4.",
        "Use __init__, _private_ and a_b_c.",
        "*args and **kwargs go to a function.*",
        "Try COUNT(*) or SUM(*), *.txt and /* this */.",
        r"Open C:\Users\_me\*.txt or \\server\share, and match \d+\.\d+ or a\*b.",
        "Write &lt; or &#42; for it.",
        "5 $ et 10 $, soit 5 $ + 10 $ = 15 $.",
        "It costs $5 and $10, or 5$ et 10$, from $5-$10.",
        "Print $HOME and $PATH, then ${a}${b}.",
        "x = 2\n+ 3\n- 4\n* 5",
        "Total\n=====",
        "It is\n> 5 and\n>= 3",
        "[1]: https://example.org",
        "  Un vers\n   et un autre",
        "| a | b |\n|---|---|\n| |x| | 2 |",
        r"It is \( \frac{a*b*c}{ \) or $\nosuch{x}_1$.",
        "\\[\na\n- b",
        r"$\href{https://example.org}{a}$ $\eqref{a}$ $\newcommand{\a}{b}\a$",
        "$" + "{" * 600 + "}" * 600 + "$",
    ],
    ids=lambda reply: reply[:30],
)
def test_these_are_shown_as_written(reply):
    assert text_of(render(reply)) == f"{reply}\n"


@pytest.mark.parametrize(
    "code",
    [
        "class Dog:\n    def __init__(self, name):\n        self.name = name\n\n    def bark(self):\n        pass",
        '# A dog\nclass Dog:\n    """\nA dog that barks.\n"""\n\n# Try it\ndog = Dog("Rex")\nprint(dog)\nx = 2',
        "import math\n\nfor each in my list of things:\n\tprint(each)",
        "x = 0\nwhile x < 3:\n  x += 1",
        "#include <stdio.h>\n\nint main() {\n    int *a, *b;\n    /*\n     * Note\n     */\n}",
        "const f = (a) => `${a}!`;",
        "server:\n  ports:\n    - 80\nname: web",
        '{\n  "a": [\n    1\n  ]\n}',
        "<ul>\n<li>One</li>\n</ul>",
        "SELECT *\nFROM books\nWHERE id > 3;",
        ">>> 2**3\n8",
        "  458\n+ 367\n-----\n  825",
        "*\n**\n***\n* * * *",
        "    One line\n      and another",
    ],
    ids=lambda code: code[:20],
)
@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_code_with_no_fence_is_one_exact_block(code, gap):
    reply = f"Here it is:{gap}{code}{gap}This is **all** of it."
    assert inside("pre", reply) == [code]
    assert inside("p", reply) == ["Here it is:", "This is all of it."]


def test_code_in_a_list_and_a_fence_after_words():
    assert inside("pre", "1. Write:\n   def f():\n       pass\n2. Run it.") == ["def f():\n    pass"]
    assert inside("pre", "- Write:\n\n      ```\n      a\n       b\n      ```") == ["a\n b"]
    assert inside("pre", "Voici : ```python\nif a:\n  b\n```\nFin.") == ["if a:\n  b"]


def test_markdown_is_still_markdown():
    reply = (
        "# Title\n\n**2*3*4**, **Note:** l’*autre* mot, ***both***, ~~no~~ and `a*b*`.\n\n> Une citation\n\n---\n\n"
        "1. **One**:\n   3x = 15\n    - nested\n5. Five\n\nItems:\n- a\n- -3\n\n| a | b |\n|---|---|\n| 1 | 2 |"
    )
    assert inside("strong", reply) == ["2*3*4", "Note:", "both", "One"]
    assert [inside(name, reply) for name in ("h1", "em", "s", "code", "td")] == [
        ["Title"], ["autre", "both"], ["no"], ["a*b*"], ["1", "2"]
    ]  # fmt: skip
    html = render(reply)
    assert [html.count(part) for part in ("<blockquote>", "<hr", '<li value="5">', "<li", "<pre")] == [1, 1, 1, 5, 0]
    assert "-3" in inside("p", reply)


@pytest.mark.parametrize(
    ("reply", "formulas"),
    [
        (r"Soit \( Q \), $K$, $ d_k $ et $2*3*4$.", [" Q ", "K", " d_k ", "2*3*4"]),
        (r"So $$a_1 + b_1$$ and \[c\].", ["a_1 + b_1", "c"]),
        ("1. Then:\n   \\[\n   a\n   - b\n   \\]\n2. Done", ["\na\n- b\n"]),
        ("Voici :\n$$\nx = f(y);\n$$", ["\nx = f(y);\n"]),
        (r"\begin{cases} a \\ b \end{cases}", [r"\begin{cases} a \\ b \end{cases}"]),
        (r"Pay $5 for **$x^2$**, not `$y$`.", ["x^2"]),
        (r"\(20% \times 1,5\)", [r"20\% \times 1{,}5"]),
    ],
)
def test_formulas_are_typeset(reply, formulas):
    assert inside("annotation", reply) == formulas
    assert "<pre" not in render(reply)


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.opened = []
        self.feed(html)

    def handle_starttag(self, name, attributes):
        assert name != "b" and not {"href", "id", "onclick"} & dict(attributes).keys()
        self.opened.append(name)

    def handle_endtag(self, name):
        assert self.opened.pop() == name


PIECES = [
    "*",
    "**",
    "~~",
    "_",
    "$",
    "$$",
    r"\(",
    r"\)",
    r"\[",
    r"\]",
    "\n",
    "\n\n",
    "    ",
    " ",
    "- ",
    "1. ",
    "> ",
    "|",
]
PIECES += ["`", "```\n", "---", "# ", "{", "}", r"\text{", '<b onclick="a">', "def f():", r"\begin{a}", "é", "éé", "é"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join).filter(lambda reply: "```é" not in reply))
def test_any_reply_is_balanced_html_that_keeps_its_letters(reply):
    html = render(reply)
    assert Elements(html).opened == []
    assert text_of(re.sub("<annotation.*?</annotation>", "", html, flags=re.DOTALL)).count("é") == reply.count("é")
