"""The checkpoints that travel with the package, which go by a short name."""

import os
from pathlib import Path

SHIPPED = ("dates", "french-tiny")


def shipped_file(name: str) -> Path:
    """Inside the package in a wheel, and beside it in a clone or a Space."""
    package = Path(__file__).parent.parent
    return package / name if (package / name).exists() else package.parent / name


def locate(name: str | os.PathLike) -> str:
    """The folder of a shipped checkpoint; any other name as it is."""
    name = os.fspath(name)
    if name in SHIPPED and not Path(name, "config.json").exists() and (shipped_file("checkpoints") / name).exists():
        return str(shipped_file("checkpoints") / name)
    return os.path.expanduser(name)
