"""Heat maps and line charts, as tables and SVG that drawings.css styles."""

from collections.abc import Sequence
from typing import Any

from .language import Words, joined, number, percent, say
from .markup import Markup, scrolling, tag

Line = tuple[Words, Sequence[tuple[float, float]]]  # its name, and its points
SCALE = (0, 0.01, 0.1, 0.25, 0.5, 1)


def svg(width: float, height: float, label: Words, *parts: Markup, **attributes: Any) -> Markup:
    return tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=label, **attributes)


def _shade(weight: float) -> str:
    """The square root makes the many small weights visible."""
    return f"--weight:{weight**0.5:.0%}"


def _scale(has_mask: bool) -> Markup:
    keys = [tag("span", tag("i", class_="swatch", style=_shade(weight)), percent(weight)) for weight in SCALE]
    keys += [tag("span", tag("i", class_="swatch hatched"), say("chart.masked"))] * has_mask
    return tag("p", say("chart.scale"), *keys, class_="legend")


def heat_map(
    rows: Sequence[Words | str],
    columns: Sequence[str],
    weights: Sequence[Sequence[float]],
    label: Words,
    causal: bool = False,
) -> Markup:
    """With `causal`, the cells that the mask has set to zero are hatched."""

    def is_masked(row: int, column: int) -> bool:
        return causal and column > row and weights[row][column] == 0

    def cell(row: int, column: int) -> Markup:
        weight, masked = weights[row][column], is_masked(row, column)
        title = joined(" ", rows[row], "→", columns[column], "=", percent(weight, 1))
        return tag("td", class_="masked" if masked else None, style=_shade(weight), title=title)

    head = tag("tr", tag("td"), *(tag("th", tag("span", name), scope="col") for name in columns))
    body = [
        tag("tr", tag("th", name, scope="row"), *(cell(row, column) for column in range(len(columns))))
        for row, name in enumerate(rows)
    ]
    cells = tag("table", tag("thead", head), tag("tbody", *body), class_=f"heat{' causal' * causal}", aria_label=label)
    return tag("div", _scale(any(is_masked(0, column) for column in range(len(columns)))), scrolling(cells, label))


def line_chart(lines: Sequence[Line], x_label: Words, y_label: Words) -> Markup:
    """Up to three lines, each with its own dashes as well as its own colour. The vertical axis starts at 0."""
    left, right, top, bottom = 50, 540, 14, 218
    xs, ys = zip(*(point for _, points in lines for point in points), strict=True)
    first, span, highest = min(xs), max(xs) - min(xs), max(ys)

    def x_of(x: float) -> float:
        return round(left + (right - left) * (x - first) / (span or 1), 1)

    def y_of(y: float) -> float:
        return round(bottom - (bottom - top) * y / (highest or 1), 1)

    parts = [tag("text", x_label, x=right, y=bottom + 38, text_anchor="end")]
    for quarter in range(5):
        x, y = round(first + span * quarter / 4), highest * quarter / 4
        parts.append(tag("path", d=f"M{left} {y_of(y)}H{right}", class_="grid"))
        parts.append(tag("text", number(y, 1), x=left - 6, y=y_of(y) + 4, text_anchor="end"))
        parts.append(tag("text", x, x=x_of(x), y=bottom + 18, text_anchor="middle"))
    keys = []
    for order, (name, points) in enumerate(lines):
        style = f"line-{order + 1}"
        parts.append(tag("polyline", points=" ".join(f"{x_of(x)},{y_of(y)}" for x, y in points), class_=style))
        sample = tag("svg", tag("path", d="M0 5H24", class_=style), class_="sample", aria_hidden="true")
        keys.append(tag("span", sample, name))
    # The title and the legend are outside the drawing, where a long phrase can wrap.
    drawing = svg(560, 264, y_label, *parts, class_="plot")
    return tag("div", tag("p", y_label, class_="legend"), drawing, tag("p", *keys, class_="legend"))
