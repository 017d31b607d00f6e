"""The models that the app offers by default, and what it knows of each without loading it."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

GRANITE, SMOLLM3 = "ibm-granite/granite-4.0-350m", "HuggingFaceTB/SmolLM3-3B"
GPT2, OFFLINE_MODEL = "openai-community/gpt2", "french-tiny"


@dataclass(frozen=True)
class Profile:
    """The defaults are for a model that the catalog lacks."""

    about: str | None = None
    download: int = 0
    memory: int = 0
    temperature: float = 0.7
    top_p: float = 0.9
    thinks: bool = False
    system_prompt: dict[str, str] = field(default_factory=dict)  # by the reply's language, for a user who gives none
    examples: dict[str, list[str]] = field(default_factory=dict)  # by language
    cpu_weights: str = "auto"  # unless the owner names others
    only_language: str = ""  # if it writes no other


CATALOG = {
    name: Profile(**known)
    for name, known in tomllib.loads(Path(__file__).with_name("catalog.toml").read_text(encoding="utf-8")).items()
}


def profile(name: str) -> Profile:
    return CATALOG.get(name, Profile())


def app_model(on_zerogpu: bool) -> str:
    """What the app starts on. SmolLM3 writes the best French, but is too large to be a CPU's first download."""
    return SMOLLM3 if on_zerogpu else GRANITE
