"""Writes the French and the English notebook from source.txt, so that their code cells are the same.

There, a line "%% KIND" starts a cell: fr, en, code, exercise, or the solution of the exercise before it.
"""

import json
import re
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
FOLDED = "<details>\n<summary>Solution</summary>\n\n```python\n{}\n```\n\n</details>"


def notebook(language: str) -> str:
    _, *parts = re.split(r"(?m)^%% (\w+)\n", (FOLDER / "source.txt").read_text(encoding="utf-8"))
    cells: list[dict[str, Any]] = []
    for kind, text in zip(parts[::2], map(str.strip, parts[1::2]), strict=True):
        if kind in ("code", "exercise"):
            cell: dict[str, Any] = {"cell_type": "code", "execution_count": None, "outputs": []}
        elif kind in (language, "solution"):
            cell, text = {"cell_type": "markdown"}, FOLDED.format(text) if kind == "solution" else text
        else:
            continue
        if kind == "fr":  # French sets a no-break space before these signs
            text = re.sub(r"(?<=«) | (?=[:;?!»](\s|$|[*.,]))", "\u00a0", text)
        tags = {"tags": [kind]} if kind in ("exercise", "solution") else {}
        cells.append(cell | {"id": f"cell-{len(cells)}", "metadata": tags, "source": text.splitlines(keepends=True)})
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    whole = {"cells": cells, "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(whole, indent=1, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    for language in ("fr", "en"):
        (FOLDER / f"lab.{language}.ipynb").write_text(notebook(language), encoding="utf-8", newline="\n")
