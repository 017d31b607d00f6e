"""Staging the app as a Hugging Face Space."""

import re
import shutil
from importlib.metadata import version
from pathlib import Path

from huggingface_hub import SpaceCardData
from huggingface_hub.utils import validate_repo_id

from ..engine.loading import app_model
from ..model.shipped import SHIPPED, shipped_file
from .export import export

HARDWARE = {"cpu-basic": "cpu-basic", "zerogpu": "zero-a10g"}  # our name, and the Hub's
PACKAGE_FILES = ("*.py", "*.toml", "*.css", "*.js", "*.txt")
CHECKPOINT_FILES = ("*.safetensors", "*.json", "*.py", "*.md", "*.png")
CPU_TORCH = "--extra-index-url https://download.pytorch.org/whl/cpu\ntorch==2.13.0+cpu"


def requirements(hardware: str) -> str:
    """CPU Basic should not download CUDA. ZeroGPU refuses a CPU build, and picks a torch within our range."""
    text = shipped_file("requirements.txt").read_text(encoding="utf-8")
    return re.sub(r"(?m)^torch\b.*$", CPU_TORCH, text) if hardware == "cpu-basic" else text


def _copy(source: Path, target: Path, patterns: tuple[str, ...], skip: str | None = None) -> None:
    for file in (file for pattern in patterns for file in source.rglob(pattern)):
        relative = file.relative_to(source)
        if relative.parts[0] != skip and not any(part.startswith(".") for part in relative.parts):
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / relative)


def stage_space(folder: Path, model: str | None, hardware: str) -> None:
    """`model` is the chat model: a Hub name, a shipped one, or a folder, which then goes along."""
    if hardware not in HARDWARE:
        raise ValueError(f"hardware must be one of {', '.join(HARDWARE)}, not {hardware!r}.")
    hub_models = [model or app_model(on_zerogpu=hardware == "zerogpu")]
    if model == "dates":
        raise ValueError("The Space's model must write text, which the date model does not. It goes along anyway.")
    if model in SHIPPED:
        hub_models = []
    elif model and Path(model).exists():
        export(model, folder / "model")
        model, hub_models = "model", []
    elif model and "/" in model and Path(model).parent.is_dir():
        raise FileNotFoundError(f"There is no folder {model}.")  # a mistyped path, rather than a name on the Hub
    elif model:
        validate_repo_id(model)
    _copy(Path(__file__).parent.parent, folder / "gpt_decoder", PACKAGE_FILES, skip="checkpoints")
    for name in SHIPPED:
        _copy(shipped_file("checkpoints") / name, folder / "checkpoints" / name, CHECKPOINT_FILES)
    shutil.copyfile(shipped_file("LICENSE"), folder / "LICENSE")
    card = SpaceCardData(
        title="gpt-decoder",
        emoji="🔮",
        sdk="gradio",
        sdk_version=version("gradio"),
        python_version="3.12",
        app_file="app.py",
        license="mit",
        short_description="Chat, decoding strategies and dates on a readable GPT",
        models=hub_models or None,
    )
    files = {
        "app.py": f"from gpt_decoder.ui.app import launch\n\nlaunch({model!a})\n",
        "requirements.txt": requirements(hardware),
        "README.md": (
            f"---\n{card.to_yaml()}\n---\n\nA GPT decoder written from scratch: chat with it, compare decoding "
            "strategies, and translate dates.\n"
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
