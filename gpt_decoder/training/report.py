"""What a run shows of itself: sample text as it goes, and a plot of the loss."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from tqdm import tqdm
from transformers import TrainerCallback

from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from .run_folder import RunFolder


class Reporter(TrainerCallback):
    def __init__(self, tokenizer: Any, prompt: list[int], folder: RunFolder) -> None:
        self.tokenizer, self.prompt, self.folder = tokenizer, prompt, folder

    def sample(self, model: Any) -> str:
        sampling = Sampling(temperature=0.8, top_p=0.95, max_new_tokens=60, seed=0)
        return Engine(model, self.tokenizer).generate(self.prompt, sampling).text

    def on_evaluate(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero:
            tqdm.write(f"sample: {self.sample(kwargs['model'])!r}")
            plot_loss(self.folder.whole_history(state.log_history), self.folder.path / "loss.png")


def plot_loss(history: list[dict[str, float]], file: Path) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, label, style in (("loss", "training", "-"), ("eval_loss", "validation", "o--")):
        entries = [entry for entry in history if name in entry]
        axes.plot([entry["step"] for entry in entries], [entry[name] for entry in entries], style, label=label)
    axes.set(xlabel="step", ylabel="loss (nats per token)")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(file, dpi=110)
