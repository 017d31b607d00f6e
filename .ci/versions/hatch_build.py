"""Read this package's dependencies from constraints.txt."""

from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.version import Version


class ReadConstraints(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        lines = (Path(self.root).parents[1] / "constraints.txt").read_text(encoding="utf-8").splitlines()
        pins = [line for line in lines if line and not line.startswith("#")]
        metadata["dependencies"] = [_requirement(pin) for pin in pins]


def _requirement(pin: str) -> str:
    """Some packages exist only for Linux. uv solves Linux first, and keeps its versions on the other systems.

    It does not always keep a pre-release, so those are required on every system.
    """
    return pin if Version(pin.partition("==")[2]).is_prerelease else f"{pin}; sys_platform == 'linux'"
