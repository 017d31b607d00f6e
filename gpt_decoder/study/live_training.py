"""The train command's own code, called from Python, with a curve and a sample that are redrawn while it runs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..engine.engine import Engine
from ..text.prompts import check_unicode
from ..training.corpus import all_text, find_files
from ..training.presets import PRESETS, Preset, Schedule
from ..training.run_folder import RunFolder
from .quiet import without_progress_bars
from .training_run import TrainingRun, run_from

STEPS, BATCH_SIZE = 300, 4  # Together they take about a minute on two cores.
LEARNING_RATE = 1e-2  # A short run needs larger steps than the command's.
CONTEXT = 256  # The app keeps half of it for the reply, and the other half must hold an ordinary sentence.
FEWEST_CHARACTERS, VALIDATION_TOKENS = 200, 4096
SAMPLE_EVERY = 25  # steps


@contextmanager
def _corpus(text: str | os.PathLike) -> Iterator[Path]:
    """The command reads files, so a text is written to one."""
    if isinstance(text, os.PathLike) or (isinstance(text, str) and text.strip() and os.path.exists(text)):
        yield Path(text)
        return
    if not isinstance(text, str):
        raise ValueError(f"text must be a string or a path, not {type(text).__name__}.")
    with TemporaryDirectory() as folder:
        (file := Path(folder, "text.txt")).write_text(check_unicode(text), encoding="utf-8", newline="")
        yield file


def _preset(characters: int, steps: int, seed: int) -> Preset:
    """The command's default model, with a longer context."""
    if characters < FEWEST_CHARACTERS:
        raise ValueError(
            f"The text has {characters} characters, and training needs at least {FEWEST_CHARACTERS}. "
            "If it was meant as the name of a file, check that name."
        )
    nano, context = PRESETS["nano"], min(CONTEXT, characters // 10)  # The held-out tenth must hold one example.
    config: dict[str, Any] = {"max_position_embeddings": CONTEXT}
    if context < CONTEXT:  # With a sliding window, a long prompt looks like the short examples that the model saw.
        config["attention_windows"] = [context] * nano.config["num_hidden_layers"]
    schedule = Schedule(steps, BATCH_SIZE, LEARNING_RATE, save_every=SAMPLE_EVERY, seed=seed)
    return replace(
        nano, schedule=schedule, context=context, config=nano.config | config, validation_tokens=VALIDATION_TOKENS
    )


def train(
    text: str | os.PathLike, steps: int = STEPS, folder: str | os.PathLike | None = None, seed: int = 0
) -> TrainingRun:
    """Train a small model on the characters of a text, or of a file. An interrupted run keeps what it has learnt.

    By default the model is saved in a new folder under runs/. Given an earlier run's folder, it goes on up to `steps`.
    """
    # These take seconds to import, which the app and the other experiments should not pay for.
    from ..training.report import plot_loss
    from ..training.train import train as train_command
    from .training_watcher import Screen, Watcher

    for name, value, lowest in (("steps", steps, 1), ("seed", seed, 0)):
        if not isinstance(value, int) or value < lowest:
            raise ValueError(f"{name} must be a whole number of {lowest} or more, not {value!r}.")
    unused = (path for number in count(1) if not os.path.lexists(path := Path("runs", f"study-{number}")))
    output = Path(next(unused) if folder is None else folder).expanduser().absolute()
    samples: dict[int, str] = {}
    with _corpus(text) as corpus, without_progress_bars():
        preset, screen = _preset(sum(map(len, all_text(find_files([corpus])))), steps, seed), Screen()
        watcher = partial(Watcher, steps=steps, samples=samples, screen=screen)
        train_command([corpus], output, preset, watcher=watcher)
        engine = Engine.from_pretrained(output, weights="float32")
    history = RunFolder(output).read()["history"]
    plot_loss(history, output / "loss.png")
    run = run_from(output, steps, history, samples, engine)
    screen.show(run)
    return run
