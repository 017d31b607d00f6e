"""The lab runs from top to bottom, offline, and its exercises tell a right answer from none."""

import re
import runpy

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT


def read(language):
    return nbformat.read(ROOT / "notebooks" / f"lab.{language}.ipynb", as_version=4)


def code_of(notebook):
    return [cell.source for cell in notebook.cells if cell.cell_type == "code"]


def test_both_are_built_from_the_source_and_use_no_private_name():
    """After a change in notebooks/source.txt, run notebooks/build.py."""
    build = runpy.run_path(str(ROOT / "notebooks" / "build.py"))["notebook"]
    for language in ("fr", "en"):
        assert (ROOT / "notebooks" / f"lab.{language}.ipynb").read_text(encoding="utf-8") == build(language)
    assert code_of(read("fr")) == code_of(read("en"))
    assert not re.search(r"\._|import _|gpt_decoder\.", "\n".join(code_of(read("fr"))))
    experiments = [code for code in code_of(read("fr")) if "check(" not in code and "import" not in code]
    assert max(len(code.splitlines()) for code in experiments) <= 5


@pytest.mark.parametrize(("language", "solved"), [("fr", True), ("en", False)])
def test_the_lab_runs(language, solved, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    notebook = read(language)
    exercises, solutions = (
        [cell for cell in notebook.cells if kind in cell.metadata.get("tags", ())] for kind in ("exercise", "solution")
    )
    for exercise, solution in zip(exercises, solutions, strict=True) if solved else ():
        exercise.source = solution.source.split("```")[1].removeprefix("python")
    NotebookClient(notebook, timeout=250, resources={"metadata": {"path": tmp_path}}).execute()
    printed = "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", ()))
    assert (printed.count("✅"), printed.count("❌")) == ((10, 0) if solved else (0, 10))
    assert len(re.findall(r"✓ +hasty_top_p", printed)) == 1  # the two filters part at one token, and it is shown
