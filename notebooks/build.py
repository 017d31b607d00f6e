"""Writes each notebook in French and in English from one source, such as lab.txt, so that both have the same code.

There, a line "%% KIND" starts a cell: fr, en, code, exercise, or the solution of the exercise before it.
LANGUAGE stands for "fr" or "en".
"""

import json
import re
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
NAMES, LANGUAGES = ("lab", "workshop"), ("fr", "en")
FOLDED = "<details>\n<summary>Solution</summary>\n\n```python\n{}\n```\n\n</details>"


def notebook(name: str, language: str) -> str:
    source = (FOLDER / f"{name}.txt").read_text(encoding="utf-8").replace("LANGUAGE", f'"{language}"')
    _, *parts = re.split(r"(?m)^%% (\w+)\n", source)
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
    for name in NAMES:
        for language in LANGUAGES:
            (FOLDER / f"{name}.{language}.ipynb").write_text(notebook(name, language), encoding="utf-8", newline="\n")
