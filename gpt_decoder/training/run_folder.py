"""The folder that a training run writes to, kept so that being killed at any moment loses little.

training.json                the settings; when finished, the history of the loss too
work/checkpoint-N/           Trainer's state at step N; it counts once it holds a file named "complete"
work/earlier/                the model of a finished run that has been given more steps
model.safetensors and so on  the finished model, after which work/ is removed
README.md                    the model card; it is written last, so in a finished run it may still be missing or empty
"""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from ..writing import writing_into, writing_to

History = list[dict[str, float]]
UNRECORDED = {"optim": "muon", "lora": 0}  # The first release used these settings and did not record them.
MAY_CHANGE = {"steps", "learning_rate", "save_every"}  # These may differ when a finished run gets more steps.


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / "work"
        self.record = path / "training.json"
        self.card = path / "README.md"
        self._draft_record = self.work / self.record.name

    def read(self) -> dict[str, Any]:
        """Return the contents of training.json, or an empty dict if this folder holds no run."""
        try:
            record = json.loads(self.record.read_bytes())
            return record | {"settings": UNRECORDED | record["settings"]} if "steps" in record["settings"] else {}
        except (OSError, ValueError, TypeError, KeyError):
            return {}

    @property
    def finished(self) -> bool:
        return "history" in self.read()

    @property
    def has_card(self) -> bool:
        return self.card.exists() and self.card.stat().st_size > 0

    def settings_in_use(self) -> dict[str, Any]:
        """Return the run's settings, or an empty dict if the run has saved no progress yet."""
        record = self.read()
        begun = "history" in record or "earlier_history" in record or self.last_checkpoint()
        return record.get("settings", {}) if begun else {}

    def claim(self, settings: dict[str, Any], may_go_on: bool = False) -> None:
        """Accept an empty folder, or one that holds a run with the same settings. Refuse any other.

        With `may_go_on`, a finished run is also accepted if the settings give it more steps.
        """
        settings, earlier = UNRECORDED | json.loads(json.dumps(settings)), self.settings_in_use()
        changed = {name for name in settings | earlier if settings.get(name) != earlier.get(name)}
        if not changed:
            if self.finished:  # The run may have been killed before it removed work/.
                shutil.rmtree(self.work, ignore_errors=True)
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
            shutil.rmtree(self.work, ignore_errors=True)  # The earlier run saved no checkpoint.
        elif self._holds_other_files():
            raise ValueError(f"{self.path} already holds something else. Choose an empty output folder.")
        Path(os.path.realpath(self.work)).mkdir(parents=True, exist_ok=True)  # The path may be a link to a new folder.
        self._write({"settings": settings})

    def _holds_other_files(self) -> bool:
        """A run that was killed before its first record left only work/ and a draft. Those do not count."""
        if not self.path.is_dir():
            return self.path.exists()
        return any(file not in (self.work, self._draft_record) for file in self.path.rglob("*"))

    def earlier_model(self) -> Path | None:
        """Return the folder of the finished model that further steps start from, if there is one."""
        return self.path if self.finished else self.work / "earlier" if self.earlier_steps() else None

    def earlier_steps(self) -> int:
        return max((entry["step"] for entry in self.read().get("earlier_history", [])), default=0)

    def whole_history(self, history: History) -> History:
        """Append `history` to the earlier run's. Trainer counts further steps from 1, so they are renumbered."""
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
            shutil.rmtree(folder, ignore_errors=True)  # Windows cannot remove a file that is still mapped.

    def save(self, model: Any, tokenizer: Any) -> None:
        with writing_into(self.path) as draft:
            model.save_pretrained(draft)
            tokenizer.save_pretrained(draft)

    def finish(self, history: History) -> None:
        if self.has_card:
            self.card.write_bytes(b"")  # That card describes the earlier weights. The file keeps its mode.
        history = self.whole_history(history)
        taken = {"steps": max(entry["step"] for entry in history)} if history else {}  # A run may have ended early.
        self._write({"settings": self.read()["settings"] | taken, "history": history})
        shutil.rmtree(self.work, ignore_errors=True)

    def _write(self, record: dict[str, Any]) -> None:
        data = (json.dumps(record, indent=1) + "\n").encode()
        if self.record.exists():
            with writing_to(self.record) as draft:
                draft.write_bytes(data)
        else:  # If the process is killed here, it must leave nothing that _holds_other_files would count.
            self._draft_record.write_bytes(data)
            self._draft_record.replace(self.record)
