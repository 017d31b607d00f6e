"""The tree of continuations that a beam search weighed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from unicodedata import east_asian_width

from ..decoding.records import BeamNode
from ..decoding.sampling import Sampling
from ..display.charts import svg
from ..display.language import Words, joined, number, say
from ..display.markup import ONLY_LANGUAGE, Markup, hint, notice, scrolling, table, tag
from ..display.notebook import Drawn
from ..display.tokens import token_name
from ..engine.engine import Engine
from ..engine.run import Run, running
from ..text.prompts import Prompt, TemplateOptions
from ..text.stream import INVALID, token_text
from .arguments import check_engine

NODE_HEIGHT, ROW_HEIGHT, GAP = 32, 38, 30
CHARACTER_WIDTH, NARROWEST = 7.4, 8  # In pixels, at the font of drawings.css; and in characters.
FINALISTS = 4
Point = tuple[float, float]


@dataclass(frozen=True)
class BeamTree(Drawn):
    text: str  # of the best beam
    nodes: list[BeamNode] = field(repr=False)
    tokens: list[str] = field(repr=False)  # the text of each node's token
    best: int = field(repr=False)  # the node that ends the best beam
    names: list[str] = field(repr=False)  # what each node's box shows
    finalists: dict[int, str] = field(repr=False)  # the best finished texts by their last node, once the search ends
    settled: int = field(repr=False)  # the number of tokens that every possible winner shares

    @classmethod
    def of(cls, run: Run) -> "BeamTree":
        """Return the tree so far; the run may be unfinished."""
        done = run.completion()
        search = run.beam_record()
        nodes = search.nodes

        def labels(index: int) -> list[str]:
            return run.labels([nodes[each].token_id for each in _path(nodes, index)])

        def name(index: int) -> str:
            """A token that completes a character shows that character."""
            completed = labels(index)[-1] if tokens[index].startswith(INVALID) else ""
            return token_name(completed or tokens[index], nodes[index].token_id)

        tokens = [token_text(run.tokenizer, node.token_id) for node in nodes]
        finished = [index for index, node in enumerate(nodes) if node.fate == "finished" and search.done]
        finished.sort(key=lambda index: (index != search.best, -_mean(nodes[index])))
        finalists = {index: "".join(labels(index)) for index in finished[:FINALISTS]}
        names = list(map(name, range(len(nodes))))
        return cls(done.text, nodes, tokens, search.best, names, finalists, len(done.steps))

    def draw(self) -> Markup:
        step = self.nodes[-1].depth if self.nodes else 0
        verdict = self._finalists() if self.finalists else notice(say("tree.unfinished", step=step))
        return tag("div", hint(say("tree.hint")), verdict, scrolling(self._drawing(), say("tree.title")))

    def _finalists(self) -> Markup:
        rows = []
        for index, text in self.finalists.items():
            name = "strong" if index == self.best else "span"
            rows.append([tag(name, _division(self.nodes[index]), class_="count"), tag(name, text, class_="finalist")])
        return table([say("tree.score"), say("tree.text")], rows, say("tree.finalists"))

    def _drawing(self) -> Markup:
        """A column for each step, best at the top. It scrolls sideways, and so is as readable at step 64 as at 1."""
        thick = set(_path(self.nodes, self.best)[: self.settled])
        ends: dict[int, Point] = {-1: (16, 22 + NODE_HEIGHT / 2)}  # where the edges to a node's children start
        ruler, edges, boxes, x, rows = [], [], [], 46, 0
        for depth, group in groupby(range(len(self.nodes)), key=lambda index: self.nodes[index].depth):
            column = list(group)
            width = max(_width(self.nodes[index], self.names[index]) for index in column)
            ruler.append(tag("text", depth, x=x + 6, y=13, class_="score"))
            for row, index in enumerate(column):
                node, y = self.nodes[index], 22 + row * ROW_HEIGHT
                style = f"{node.fate}{' winner' * (index in thick)}"
                edges.append(_edge(ends[node.parent], (x, y + NODE_HEIGHT / 2), style))
                boxes.append(_box(node, self.names[index], (x, y), width, style, ONLY_LANGUAGE.get()))
                ends[index] = x + width, y + NODE_HEIGHT / 2
            x, rows = x + width + GAP, max(rows, len(column))
        height = 26 + rows * ROW_HEIGHT
        size = f"width:{x}px;height:{height}px"
        return svg(x, height, say("tree.title"), *ruler, *edges, *boxes, class_="tree", style=size)


def _path(nodes: Sequence[BeamNode], index: int) -> list[int]:
    """Return the nodes from the prompt to this one."""
    path = []
    while index >= 0:
        path.append(index)
        index = nodes[index].parent
    return path[::-1]


def _mean(node: BeamNode) -> float:
    """Return the score that ranks finished texts. The studies leave `length_penalty` at 1."""
    return node.score / node.depth


def _division(node: BeamNode) -> Words:
    return joined(" ", number(node.score, 2), "÷", number(node.depth), "=", number(_mean(node), 3))


def _score(node: BeamNode) -> Words:
    if node.fate == "finished":
        return joined(" ", _division(node), "■")
    return joined("", number(node.score, 2), " ✕" if node.fate == "pruned" else "")


# Each update of the page draws the whole tree again, and the model waits meanwhile. So its parts are cached.
@lru_cache(maxsize=2**12)
def _width(node: BeamNode, name: str) -> int:
    characters = sum(2 if east_asian_width(each) in ("W", "F") else 1 for each in name)
    return 14 + round(CHARACTER_WIDTH * max(NARROWEST, characters, 0.85 * len(_score(node)["en"])))


@lru_cache(maxsize=2**12)
def _edge(start: Point, end: Point, style: str) -> Markup:
    middle = (start[0] + end[0]) / 2
    return tag(
        "path", d=f"M{start[0]} {start[1]}C{middle} {start[1]} {middle} {end[1]} {end[0]} {end[1]}", class_=style
    )


@lru_cache(maxsize=2**12)
def _box(node: BeamNode, name: str, corner: Point, width: int, style: str, only_language: str | None) -> Markup:
    """`only_language` is there for the cache: `tag` writes differently for a notebook."""
    x, y = corner
    return tag(
        "g",
        tag("rect", x=x, y=y, width=width, height=NODE_HEIGHT, rx=6),
        tag("text", name, x=x + 6, y=y + 14),
        tag("text", _score(node), x=x + 6, y=y + 27, class_="score"),
        class_=style,
    )


def beam_tree(
    engine: Engine,
    prompt: Prompt,
    num_beams: int = 4,
    max_new_tokens: int = 8,
    *,
    chat_template_kwargs: TemplateOptions = None,
) -> BeamTree:
    """Run a beam search, and keep every continuation that it kept, pruned or finished."""
    check_engine(engine)
    sampling = Sampling(num_beams=num_beams, max_new_tokens=max_new_tokens)
    if num_beams < 2:
        raise ValueError(f"num_beams must be at least 2 for a tree, not {num_beams}.")
    run = engine.new_run(prompt, sampling, chat_template_kwargs)
    with running([run]):
        run.wait()
    return BeamTree.of(run)
