"""The manual's samples run, and its links lead somewhere."""

import io
import json
import re
import shlex

import pytest
from support import ROOT, require_download
from transformers import CONFIG_MAPPING

from gpt_decoder.loading.model_files import DEFAULT_MODEL
from gpt_decoder.model.families import FAMILIES

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("checkpoints/*/README.md")]
SLOW_PAGES = (ROOT / "README.md", ROOT / "docs/server.md")  # their samples load downloaded models
by_page = pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page in SLOW_PAGES)) for page in sorted(PAGES)],
    ids=lambda page: str(page.relative_to(ROOT)),
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A folder with what the samples expect to find."""
    monkeypatch.chdir(tmp_path)
    chat = [{"role": "user", "content": "Bonjour"}, {"role": "assistant", "content": "Salut"}]
    (tmp_path / "checkpoints").symlink_to(ROOT / "checkpoints")
    (tmp_path / "corpus.txt").write_text("Le chat dort.\n" * 100)
    (tmp_path / "chats.jsonl").write_text(f"{json.dumps(chat)}\n" * 10)
    (tmp_path / "invoices.csv").write_text("date\n3 mars 2021\n")
    (tmp_path / "fixes.csv").write_text("text,iso\nillisible,185X\n")
    (tmp_path / "letter.txt").write_text("Le moulin, construit en 1820, est vendu.\n")


@by_page
def test_python_samples(page, clone, app, request):
    code = "\n".join(blocks(page, "python")).replace("http://127.0.0.1:7860", app.url)
    if "http://127.0.0.1:8000" in code:
        code = code.replace("http://127.0.0.1:8000", request.getfixturevalue("granite").url).replace(
            "granite-4.0-350m", "m"
        )
    for name in re.findall(r'"((?:HuggingFaceTB|openai-community)/[^"]+)"', code):
        require_download(name)
    exec(code, {})


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "README.fr.md",
        "docs/reference.md",
        "docs/spreadsheets.md",
        pytest.param("docs/training.md", marks=pytest.mark.slow),
    ],
)
def test_command_samples(name, clone, command, monkeypatch):
    """Kept short, and off the network: training takes two steps, publishing is a dry run, the app is not served."""
    monkeypatch.setattr("gpt_decoder.ui.app.serve", lambda *_, **__: print("served"))
    monkeypatch.setattr("sys.stdin", io.StringIO("Bonjour\n"))
    monkeypatch.setattr("gpt_decoder.dates.train.BATCH_CHARACTERS", 400)
    monkeypatch.setattr("gpt_decoder.dates.calibration.EXAMPLES", 10)
    lines = [
        line for block in blocks(ROOT / name, "sh") for line in block.splitlines() if line.startswith("gpt-decoder ")
    ]
    assert lines
    for line in lines:
        _, *arguments = shlex.split(line, comments=True)
        if arguments[0] == "generate" and "--model" not in arguments:
            require_download(DEFAULT_MODEL)
        assert command(*arguments, *{"train": ["--steps", 2], "publish": ["--dry-run"]}.get(arguments[0], []))


def test_the_table_of_architectures_is_what_loads():
    section = (ROOT / "docs/limits.md").read_text(encoding="utf-8").partition("## Models")[2].partition("\n## ")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    loads, refused = ({name for row in rows for name in re.findall(r"`(\w+)`", row[column])} for column in (1, 3))
    assert loads == FAMILIES.keys()
    assert refused and refused <= set(CONFIG_MAPPING.keys()) - loads


@by_page
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", file.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]
