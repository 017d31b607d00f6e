"""Each notebook runs from top to bottom, offline, and its checks tell a right answer from none."""

import re
import runpy

import nbformat
import pytest
from nbclient import NotebookClient
from support import ROOT

VERDICTS = {"lab": 6, "workshop": 14}  # how many cells judge the student's code
SAYS_RIGHT = {"fr": "c’est juste", "en": ": right"}
SAYS_MISSING = {"fr": "il manque quelque chose", "en": "something is missing"}


def read(name, language):
    return nbformat.read(ROOT / "notebooks" / f"{name}.{language}.ipynb", as_version=4)


def code_of(notebook):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def solve(notebook):
    exercises, solutions = (
        [cell for cell in notebook.cells if kind in cell.metadata.get("tags", ())] for kind in ("exercise", "solution")
    )
    for exercise, solution in zip(exercises, solutions, strict=True):
        exercise.source = solution.source.split("```")[1].removeprefix("python")
    return notebook


def run(notebook, folder, monkeypatch):
    """Returns the text of each output. The training is cut short, since tests/study covers it."""
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for cell in notebook.cells:
        cell.source = cell.source.replace("train(text)", "train(text, steps=3)").replace('"Le", 64,', '"Le", 2,')
    NotebookClient(notebook, timeout=250, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return [output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs]


@pytest.mark.parametrize("name", VERDICTS)
def test_both_languages_are_built_from_the_source_and_use_no_private_name(name):
    """After a change in a source of notebooks/, run notebooks/build.py."""
    build = runpy.run_path(str(ROOT / "notebooks" / "build.py"))["notebook"]
    for language in ("fr", "en"):
        assert (ROOT / "notebooks" / f"{name}.{language}.ipynb").read_text(encoding="utf-8") == build(name, language)
    code = code_of(solve(read(name, "fr")))
    assert code.replace('set_language("fr")', 'set_language("en")') == code_of(solve(read(name, "en")))
    assert not re.search(r"\._(?!_init__)|import _|gpt_decoder\.", code)


@pytest.mark.parametrize("language", ["fr", "en"])
@pytest.mark.parametrize("name", VERDICTS)
def test_the_solutions_pass(name, language, tmp_path, monkeypatch):
    outputs = run(solve(read(name, language)), tmp_path, monkeypatch)
    shown = "\n".join(outputs)
    assert (shown.count("✅"), shown.count("❌")) == (VERDICTS[name], 0) and SAYS_RIGHT[language] in shown
    if name == "lab":  # The two filters part at one token, and it is shown.
        assert len(re.findall(r"✓ +hasty_top_p", shown)) == 1
    else:  # Each layer that a hook switches off changes the text.
        whole = re.search(r"(?m)^✓  (.*)$", shown)[1]
        assert len(without := re.findall(r"(?m)^✕\d (.*)$", shown)) == 5 and whole not in without


@pytest.mark.parametrize(("name", "language"), [("lab", "en"), ("workshop", "fr")])
def test_blank_exercises_run_to_the_end_and_say_what_is_missing(name, language, tmp_path, monkeypatch):
    shown = "\n".join(run(read(name, language), tmp_path, monkeypatch))
    assert (shown.count(SAYS_MISSING[language]), shown.count("✅")) == (VERDICTS[name], 0)
