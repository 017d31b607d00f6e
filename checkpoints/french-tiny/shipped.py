"""The checkpoints that come with the package. They are loaded by a short name, such as "french-tiny"."""

import os
from pathlib import Path

SHIPPED = ("dates", "french-tiny")


def shipped_file(name: str) -> Path:
    """Return its path, which is inside the package in a wheel, and beside the package in a clone or a Space."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).exists() else package.parent / name


def locate(name: str | os.PathLike) -> str:
    """Return the folder of a shipped checkpoint. Any other name is returned unchanged."""
    name = os.fspath(name)
    if name in SHIPPED and not Path(name, "config.json").exists() and (shipped_file("checkpoints") / name).exists():
        return str(shipped_file("checkpoints") / name)
    return os.path.expanduser(name)
