"""The drawings: the beam tree, attention maps and the time per token. All are SVG or tables, styled by results.css."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..decoding.records import BeamNode
from ..study.cache_cost import CacheRun
from .language import Words, joined, number, percent, say
from .markup import Markup, scrolling, tag, visible

NODE_WIDTH, NODE_HEIGHT, STEP_WIDTH, ROW_HEIGHT = 92, 32, 122, 38


@lru_cache(maxsize=2**15)
def token_name(tokenizer: Any, token_id: int) -> str:
    """A token on its own. One that is only part of a character also shows its id, to tell it from the others."""
    text = tokenizer.decode([token_id], clean_up_tokenization_spaces=False)
    return visible(text) + (f" #{token_id}" if "\ufffd" in text or not text else "")


def _svg(width: float, height: float, label: Words, *parts: Markup, **attributes: Any) -> Markup:
    return tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=label, **attributes)


def beam_tree(nodes: Sequence[BeamNode], best: int, tokenizer: Any) -> Markup:
    """A column for each step, best at the top. It scrolls sideways, so it is as readable at step 64 as at step 1."""
    winners = set()
    while best >= 0:
        winners.add(best)
        best = nodes[best].parent
    filled: Counter[int] = Counter()
    corners = {-1: (16.0 - NODE_WIDTH, 22.0)}
    edges, boxes = [], []
    for index, node in enumerate(nodes):
        x, y = corners[index] = 46 + (node.depth - 1) * STEP_WIDTH, 22 + filled[node.depth] * ROW_HEIGHT
        filled[node.depth] += 1
        style = f"{node.fate}{' winner' * (index in winners)}"
        start_x, start_y = corners[node.parent][0] + NODE_WIDTH, corners[node.parent][1] + NODE_HEIGHT / 2
        middle, end_y = (start_x + x) / 2, y + NODE_HEIGHT / 2
        edges.append(
            tag("path", d=f"M{start_x} {start_y}C{middle} {start_y} {middle} {end_y} {x} {end_y}", class_=style)
        )
        name = token_name(tokenizer, node.token_id)
        mark = {"kept": "", "pruned": " ✕", "finished": " ■"}[node.fate]
        boxes.append(
            tag(
                "g",
                tag("title", name),
                tag("rect", x=x, y=y, width=NODE_WIDTH, height=NODE_HEIGHT, rx=6),
                tag("text", name if len(name) <= 11 else f"{name[:10]}…", x=x + 6, y=y + 14),
                tag("text", joined("", number(node.score, 2), mark), x=x + 6, y=y + 27, class_="score"),
                class_=style,
            )
        )
    ruler = [tag("text", depth, x=52 + (depth - 1) * STEP_WIDTH, y=13, class_="score") for depth in filled]
    width, height = 50 + len(filled) * STEP_WIDTH, 26 + max(filled.values(), default=0) * ROW_HEIGHT
    drawing = _svg(
        width,
        height,
        say("tree.title"),
        *ruler,
        *edges,
        *boxes,
        class_="tree",
        style=f"width:{width}px;height:{height}px",
    )
    return scrolling(drawing, say("tree.title"))


def heat_map(
    rows: Sequence[Words | str],
    columns: Sequence[str],
    weights: Sequence[Sequence[float]],
    label: Words,
    causal: bool = False,
) -> Markup:
    """With `causal`, the cells that the mask has set to zero are hatched."""

    def cell(row: int, column: int) -> Markup:
        weight = weights[row][column]
        masked = causal and column > row and weight == 0
        title = joined(" ", rows[row], "→", columns[column], "=", percent(weight, 1))
        return tag("td", class_="masked" if masked else None, style=f"--weight:{weight**0.5:.0%}", title=title)

    head = tag("tr", tag("td"), *(tag("th", tag("span", name), scope="col") for name in columns))
    body = [
        tag("tr", tag("th", name, scope="row"), *(cell(row, column) for column in range(len(columns))))
        for row, name in enumerate(rows)
    ]
    return scrolling(
        tag("table", tag("thead", head), tag("tbody", *body), class_=f"heat{' causal' * causal}", aria_label=label),
        label,
    )


def time_per_token(runs: dict[str, CacheRun]) -> Markup:
    left, right, top, bottom = 50, 540, 26, 230
    slowest = max(max(run.seconds) for run in runs.values()) * 1000
    first, count = next((run.first_position, len(run.seconds)) for run in runs.values())

    def x_of(index: float) -> float:
        return round(left + (right - left) * index / max(1, count - 1), 1)

    def y_of(milliseconds: float) -> float:
        return round(bottom - (bottom - top) * milliseconds / slowest, 1)

    parts = [
        tag("text", say("cache.y_axis"), x=4, y=14),
        tag("text", say("cache.x_axis"), x=right, y=bottom + 38, text_anchor="end"),
    ]
    for quarter in range(5):
        value, index = slowest * quarter / 4, round((count - 1) * quarter / 4)
        parts.append(tag("path", d=f"M{left} {y_of(value)}H{right}", class_="grid"))
        parts.append(tag("text", number(value, 1), x=left - 6, y=y_of(value) + 4, text_anchor="end"))
        parts.append(tag("text", first + index, x=x_of(index), y=bottom + 18, text_anchor="middle"))
    for order, (kind, run) in enumerate(runs.items()):
        points = " ".join(f"{x_of(index)},{y_of(seconds * 1000)}" for index, seconds in enumerate(run.seconds))
        key_x = left + order * 115
        parts.append(tag("polyline", points=points, class_=f"line-{kind}"))
        parts.append(tag("polyline", points=f"{key_x},{bottom + 34} {key_x + 24},{bottom + 34}", class_=f"line-{kind}"))
        parts.append(tag("text", say(f"cache.{kind}"), x=key_x + 30, y=bottom + 38))
    return _svg(560, 280, say("cache.y_axis"), *parts, class_="plot")
