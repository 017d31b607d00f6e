"""Staging the app as a Hugging Face Space."""

import contextlib
import re
import shutil
from collections.abc import Sequence
from fnmatch import fnmatch
from importlib.metadata import version
from pathlib import Path

import httpx2
from huggingface_hub import HfApi, SpaceCardData
from huggingface_hub.utils import validate_repo_id

from ..chat.catalog import GRANITE, SMOLLM3, app_model
from ..documents.collection import Documents
from ..documents.files import list_files
from ..loading.downloads import SMALL_FILES
from ..loading.model_files import DEFAULT_MODEL
from ..model.shipped import SHIPPED, shipped_file
from .export import export

HARDWARE = {"cpu-basic": "cpu-basic", "zerogpu": "zero-a10g"}  # This maps our names to the Hub's.
PACKAGE_FILES = ("*.py", "*.toml", "*.css", "*.js", "*.txt", "*.md")
CHECKPOINT_FILES = ("*.safetensors", "*.json", "*.py", "*.md", "*.png")
COMMON_FILES = "config.json,generation_config.json,tokenizer.json,tokenizer_config.json"
SMOLLM3_WEIGHTS = "model.safetensors.index.json,model-00001-of-00002.safetensors,model-00002-of-00002.safetensors"
APP_MODELS = {  # These are the models of the app's catalog, each with the files that it needs beyond COMMON_FILES.
    GRANITE: "chat_template.jinja,special_tokens_map.json,merges.txt,vocab.json,model.safetensors",
    SMOLLM3: f"chat_template.jinja,special_tokens_map.json,{SMOLLM3_WEIGHTS}",
    DEFAULT_MODEL: "special_tokens_map.json,merges.txt,vocab.json,model.safetensors",
    "openai-community/gpt2": "merges.txt,vocab.json,model.safetensors",
}
CPU_TORCH = "--extra-index-url https://download.pytorch.org/whl/cpu\ntorch==2.13.0+cpu"


def requirements(hardware: str) -> str:
    """A CPU should not download CUDA. ZeroGPU refuses a CPU build, and picks a torch within our range."""
    text = shipped_file("requirements.txt").read_text(encoding="utf-8")
    return re.sub(r"(?m)^torch\b.*$", CPU_TORCH, text) if hardware.startswith("cpu") else text


def _copy(source: Path, target: Path, patterns: tuple[str, ...], skip: str | None = None) -> None:
    for file in (file for pattern in patterns for file in source.rglob(pattern)):
        relative = file.relative_to(source)
        if relative.parts[0] != skip and not any(part.startswith(".") for part in relative.parts):
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / relative)


def _preloaded(model: str | None, api: HfApi | None) -> list[str]:
    """List the files that the build downloads, so that no visitor waits. With no list, it would take every file."""
    files = {name: f"{COMMON_FILES},{own}" for name, own in APP_MODELS.items()}
    if model and api and model not in files:
        with contextlib.suppress(httpx2.HTTPError):  # The build can preload only a public model.
            info = api.model_info(model, token=False)
            names, needed = (file.rfilename for file in info.siblings or ()), (*SMALL_FILES, "model*.safetensors")
            wanted = [name for name in names if "/" not in name and any(fnmatch(name, each) for each in needed)]
            files |= {model: ",".join(wanted)} if wanted and not info.gated and not info.private else {}
    return [f"{name} {listed}" for name, listed in files.items()]


def _stage_documents(folder: Path, paths: Sequence[str]) -> list[str]:
    """Return their paths in the Space. They are read here first, so that a bad file stops this and not the Space."""
    Documents.from_files(paths)
    files = {f"documents/{name}": file for name, file in list_files(paths).items()}
    for name, file in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, folder / name)
    return list(files)


def stage_space(
    folder: Path, model: str | None, hardware: str, api: HfApi | None = None, documents: Sequence[str] = ()
) -> None:
    """`model` is the chat model: a Hub name, a shipped one, or a folder, which then goes along.

    `hardware` is the Hub's name for it. With no `api`, the Hub is asked nothing.
    """
    course = f", documents={_stage_documents(folder, documents)!a}" if documents else ""
    hub_models = [model or app_model(on_zerogpu=hardware == HARDWARE["zerogpu"])]
    if model == "dates":
        raise ValueError("The Space's model must write text, which the date model does not. It goes along anyway.")
    if model in SHIPPED:
        hub_models = []
    elif model and Path(model).exists():
        export(model, folder / "model")
        model, hub_models = "model", []
    elif model and "/" in model and Path(model).parent.is_dir():
        raise FileNotFoundError(f"There is no folder {model}.")  # This is a mistyped path, not a name on the Hub.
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
        preload_from_hub=_preloaded(next(iter(hub_models), None), api),
    )
    files = {
        "app.py": f"from gpt_decoder.ui.app import launch\n\nlaunch({model!a}{course})\n",
        "requirements.txt": requirements(hardware),
        "README.md": (
            f"---\n{card.to_yaml()}\n---\n\nA GPT decoder written from scratch: chat with it, compare decoding "
            "strategies, and translate dates.\n"
        ),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
