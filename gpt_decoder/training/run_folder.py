"""The folder that a training run writes to, kept so that being killed at any moment loses little.

training.json                the settings; when finished, the history of the loss too
work/checkpoint-N/           Trainer's state at step N; it counts once it holds a file named "complete"
work/earlier/                the model of a finished run that has been given more steps
model.safetensors and so on  the finished model, after which work/ is removed
"""

import json
import shutil
from pathlib import Path
from typing import Any

History = list[dict[str, float]]
UNRECORDED = {"optim": "muon", "lora": 0}  # what a run that records neither was made with
MAY_CHANGE = {"steps", "learning_rate", "save_every"}  # when a finished run goes on


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / "work"
        self.record = path / "training.json"

    def read(self) -> dict[str, Any]:
        """Empty if this is no run's folder."""
        try:
            record = json.loads(self.record.read_bytes())
            return record | {"settings": UNRECORDED | record["settings"]} if "steps" in record["settings"] else {}
        except (OSError, ValueError, TypeError, KeyError):
            return {}

    @property
    def finished(self) -> bool:
        return "history" in self.read()

    def settings_in_use(self) -> dict[str, Any]:
        """Those of a run that has something to lose, and otherwise none."""
        record = self.read()
        begun = "history" in record or "earlier_history" in record or self.last_checkpoint()
        return record.get("settings", {}) if begun else {}

    def claim(self, settings: dict[str, Any], may_go_on: bool = False) -> None:
        """Take an empty folder, or the one that a run with these very settings left, but for more steps."""
        settings, earlier = UNRECORDED | json.loads(json.dumps(settings)), self.settings_in_use()
        changed = {name for name in settings | earlier if settings.get(name) != earlier.get(name)}
        if not changed:
            return
        if may_go_on and self.finished and changed <= MAY_CHANGE and settings["steps"] > earlier["steps"]:
            shutil.rmtree(self.work, ignore_errors=True)
            shutil.copytree(self.path, self.work / "earlier", ignore=shutil.ignore_patterns(self.work.name))
            self._write({"settings": settings, "earlier_history": self.read()["history"]})
            return
        if earlier:
            advice = f"give it more than its {earlier['steps']} steps" if may_go_on and self.finished else "resume it"
            raise ValueError(
                f"{self.path} holds a run with other settings ({', '.join(sorted(changed))}). "
                f"Repeat its command to {advice}, or choose another output folder."
            )
        if self.read():
            shutil.rmtree(self.work, ignore_errors=True)  # that run saved nothing
        elif self.path.is_file() or (self.path.exists() and any(self.path.iterdir())):
            raise ValueError(f"{self.path} already holds something else. Choose an empty output folder.")
        self.work.mkdir(parents=True, exist_ok=True)
        self._write({"settings": settings})

    def earlier_model(self) -> Path | None:
        """What further steps start from."""
        return self.path if self.finished else self.work / "earlier" if self.earlier_steps() else None

    def earlier_steps(self) -> int:
        return max((entry["step"] for entry in self.read().get("earlier_history", [])), default=0)

    def whole_history(self, history: History) -> History:
        """Trainer counts further steps from 1 again."""
        done = self.earlier_steps()
        return self.read().get("earlier_history", []) + [entry | {"step": done + entry["step"]} for entry in history]

    def last_checkpoint(self) -> Path | None:
        complete = (marker.parent for marker in self.work.glob("checkpoint-*/complete"))
        return max(complete, key=lambda folder: int(folder.name.rpartition("-")[2]), default=None)

    def keep_checkpoint(self, step: int) -> None:
        """Mark this step's checkpoint as whole, and only then remove the others."""
        newest = self.work / f"checkpoint-{step}"
        (newest / "complete").touch()
        for folder in set(self.work.glob("checkpoint-*")) - {newest}:
            shutil.rmtree(folder, ignore_errors=True)  # Windows keeps a file that is still mapped

    def finish(self, history: History) -> None:
        self._write({"settings": self.read()["settings"], "history": self.whole_history(history)})
        shutil.rmtree(self.work, ignore_errors=True)

    def _write(self, record: dict[str, Any]) -> None:
        draft = self.work / self.record.name
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8", newline="\n")
        draft.replace(self.record)
