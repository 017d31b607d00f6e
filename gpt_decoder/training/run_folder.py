"""The folder that a training run writes to, kept so that being killed at any moment loses little.

training.json                the settings; when finished, the history of the loss too
work/checkpoint-N/           Trainer's state at step N; it counts once it holds a file named "complete"
model.safetensors and so on  the finished model, after which work/ is removed
"""

import json
import shutil
from pathlib import Path
from typing import Any


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / "work"
        self.record = path / "training.json"

    def claim(self, settings: dict[str, Any]) -> None:
        """Take an empty folder, or the one that a run with these very settings left."""
        settings = json.loads(json.dumps(settings))
        if self.record.exists() and self.record.read_bytes().startswith(b'{\n "settings"'):  # as _write leaves it
            earlier = self.read()["settings"]
            changed = sorted(name for name in settings | earlier if settings.get(name) != earlier.get(name))
            if not changed:
                return
            if self.finished or self.last_checkpoint():
                raise ValueError(
                    f"{self.path} holds a run with other settings ({', '.join(changed)}). "
                    "Repeat its command to resume it, or choose another output folder."
                )
            shutil.rmtree(self.work, ignore_errors=True)  # that run saved nothing
        elif self.path.is_file() or (self.path.exists() and any(self.path.iterdir())):
            raise ValueError(f"{self.path} already holds something else. Choose an empty output folder.")
        self.work.mkdir(parents=True)
        self._write({"settings": settings})

    def read(self) -> dict[str, Any]:
        return json.loads(self.record.read_bytes())

    @property
    def finished(self) -> bool:
        return "history" in self.read()

    def last_checkpoint(self) -> Path | None:
        complete = (marker.parent for marker in self.work.glob("checkpoint-*/complete"))
        return max(complete, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)

    def keep_checkpoint(self, step: int) -> None:
        """Mark this step's checkpoint as whole, and only then remove the others."""
        newest = self.work / f"checkpoint-{step}"
        (newest / "complete").touch()
        for folder in set(self.work.glob("checkpoint-*")) - {newest}:
            shutil.rmtree(folder)

    def finish(self, history: list[dict[str, float]]) -> None:
        self._write(self.read() | {"history": history})
        shutil.rmtree(self.work)

    def _write(self, record: dict[str, Any]) -> None:
        draft = self.work / self.record.name
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
        draft.replace(self.record)
