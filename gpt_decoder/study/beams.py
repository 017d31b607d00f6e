"""The tree of continuations that a beam search weighed."""

from collections import Counter
from dataclasses import dataclass, field

from ..decoding.records import BeamNode
from ..decoding.sampling import Sampling
from ..display.charts import svg
from ..display.language import joined, number, say
from ..display.markup import Markup, hint, scrolling, tag
from ..display.notebook import Drawn
from ..display.tokens import token_name
from ..engine.engine import Engine
from ..engine.run import Run, running
from ..text.prompts import Prompt, TemplateOptions
from ..text.stream import token_text
from .arguments import check_engine

NODE_WIDTH, NODE_HEIGHT, STEP_WIDTH, ROW_HEIGHT = 92, 32, 122, 38


@dataclass(frozen=True)
class BeamTree(Drawn):
    text: str  # of the best beam
    nodes: list[BeamNode] = field(repr=False)
    tokens: list[str] = field(repr=False)  # the text of each node's token
    best: int = field(repr=False)  # the node that ends the best beam

    @classmethod
    def of(cls, run: Run) -> "BeamTree":
        """Return the tree so far; the run may be unfinished."""
        search = run.beam_record()
        tokens = [token_text(run.tokenizer, node.token_id) for node in search.nodes]
        return cls(run.completion().text, search.nodes, tokens, search.best)

    def draw(self) -> Markup:
        """A column for each step, best at the top. It scrolls sideways, and so is as readable at step 64 as at 1."""
        winners, best = set(), self.best
        while best >= 0:
            winners.add(best)
            best = self.nodes[best].parent
        filled: Counter[int] = Counter()
        corners = {-1: (16.0 - NODE_WIDTH, 22.0)}
        edges, boxes = [], []
        for index, node in enumerate(self.nodes):
            x, y = corners[index] = 46 + (node.depth - 1) * STEP_WIDTH, 22 + filled[node.depth] * ROW_HEIGHT
            filled[node.depth] += 1
            style = f"{node.fate}{' winner' * (index in winners)}"
            start_x, start_y = corners[node.parent][0] + NODE_WIDTH, corners[node.parent][1] + NODE_HEIGHT / 2
            middle, end_y = (start_x + x) / 2, y + NODE_HEIGHT / 2
            curve = f"M{start_x} {start_y}C{middle} {start_y} {middle} {end_y} {x} {end_y}"
            edges.append(tag("path", d=curve, class_=style))
            boxes.append(_box(node, token_name(self.tokens[index], node.token_id), x, y, style))
        ruler = [tag("text", depth, x=52 + (depth - 1) * STEP_WIDTH, y=13, class_="score") for depth in filled]
        width, height = 50 + len(filled) * STEP_WIDTH, 26 + max(filled.values(), default=0) * ROW_HEIGHT
        size = f"width:{width}px;height:{height}px"
        drawing = svg(width, height, say("tree.title"), *ruler, *edges, *boxes, class_="tree", style=size)
        return tag("div", hint(say("tree.hint")), scrolling(drawing, say("tree.title")))


def _box(node: BeamNode, name: str, x: float, y: float, style: str) -> Markup:
    mark = {"kept": "", "pruned": " ✕", "finished": " ■"}[node.fate]
    return tag(
        "g",
        tag("title", name),
        tag("rect", x=x, y=y, width=NODE_WIDTH, height=NODE_HEIGHT, rx=6),
        tag("text", name if len(name) <= 11 else f"{name[:10]}…", x=x + 6, y=y + 14),
        tag("text", joined("", number(node.score, 2), mark), x=x + 6, y=y + 27, class_="score"),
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
