"""Heat maps and line charts, as tables and SVG that drawings.css styles."""

from collections.abc import Sequence
from typing import Any

from .language import Words, joined, number, percent
from .markup import Markup, scrolling, tag

Line = tuple[Words, Sequence[tuple[float, float]]]  # its name, and its points


def svg(width: float, height: float, label: Words, *parts: Markup, **attributes: Any) -> Markup:
    return tag("svg", *parts, viewBox=f"0 0 {width} {height}", role="img", aria_label=label, **attributes)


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


def line_chart(lines: Sequence[Line], x_label: Words, y_label: Words) -> Markup:
    """Up to three lines, each with its own dashes as well as its own colour. The vertical axis starts at 0."""
    left, right, top, bottom = 50, 540, 26, 230
    xs, ys = zip(*(point for _, points in lines for point in points), strict=True)
    first, span, highest = min(xs), max(xs) - min(xs), max(ys)

    def x_of(x: float) -> float:
        return round(left + (right - left) * (x - first) / (span or 1), 1)

    def y_of(y: float) -> float:
        return round(bottom - (bottom - top) * y / (highest or 1), 1)

    parts = [tag("text", y_label, x=4, y=14), tag("text", x_label, x=right, y=bottom + 38, text_anchor="end")]
    for quarter in range(5):
        x, y = round(first + span * quarter / 4), highest * quarter / 4
        parts.append(tag("path", d=f"M{left} {y_of(y)}H{right}", class_="grid"))
        parts.append(tag("text", number(y, 1), x=left - 6, y=y_of(y) + 4, text_anchor="end"))
        parts.append(tag("text", x, x=x_of(x), y=bottom + 18, text_anchor="middle"))
    for order, (name, points) in enumerate(lines):
        key_x, style = 4 + order * 182, f"line-{order + 1}"
        parts.append(tag("polyline", points=" ".join(f"{x_of(x)},{y_of(y)}" for x, y in points), class_=style))
        parts.append(tag("polyline", points=f"{key_x},{bottom + 54} {key_x + 20},{bottom + 54}", class_=style))
        parts.append(tag("text", name, x=key_x + 24, y=bottom + 58))
    return svg(560, 298, y_label, *parts, class_="plot")
