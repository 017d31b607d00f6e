"""Read this package's dependencies from constraints.txt."""

from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class ReadConstraints(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        """Some of these packages exist only for Linux. uv solves Linux first, and keeps its versions elsewhere."""
        lines = (Path(self.root).parents[1] / "constraints.txt").read_text(encoding="utf-8").splitlines()
        pins = [line for line in lines if line and not line.startswith("#")]
        metadata["dependencies"] = [f"{pin}; sys_platform == 'linux'" for pin in pins]
