"""Running on a ZeroGPU Space, where each visitor has a few minutes of GPU a day."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import gradio as gr
import torch

from ..chat.replies import Reply, reply_to
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..loading.model_files import ModelFiles
from ..own_process import in_own_process

# These are generous estimates. On a GPU, Python limits the speed, so a step's time follows the number of layers.
START_SECONDS, SECONDS_A_LAYER, MOST_SECONDS = 4, 0.0012, 60

T = TypeVar("T")


def on_zerogpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def run_training(job: Callable[[], Iterator[T]]) -> Iterator[T]:
    """Yield what `job()` yields. On ZeroGPU, a job that trains a model must not run in the app's own process.

    Even for a model on the CPU, PyTorch's optimizers start CUDA, which `spaces` refuses there. The backward pass also
    loads CUDA's driver, which the workers that ZeroGPU forks would inherit.
    """
    return in_own_process(job) if on_zerogpu() else job()


def gpu_replies(name: str, weights: str, on_cpu: Engine) -> Callable[..., Iterator[Reply]]:
    """Return `reply_to` for the GPU, with no engine argument. If the GPU is refused, `on_cpu` answers and says why.

    ZeroGPU wants the model on the GPU at start-up, and then runs the marked function in a forked process.
    """
    import spaces

    files, gpu = on_cpu.files or ModelFiles(name), torch.cuda.is_available()
    model = files.model(dtype="auto" if gpu and weights == "auto" else torch.float32).to("cuda" if gpu else "cpu")

    def seconds_for(messages: Any, sampling: Sampling, *_: Any) -> int:
        """A visitor is refused if this is more than they have left, and a short request goes ahead in the queue."""
        steps = sampling.max_new_tokens * model.config.num_hidden_layers
        return min(START_SECONDS + math.ceil(SECONDS_A_LAYER * steps), MOST_SECONDS)

    @spaces.GPU(duration=seconds_for)
    def on_gpu(*arguments: Any) -> Iterator[Reply]:
        yield from reply_to(Engine(model, files.tokenizer()), *arguments)

    def reply(*arguments: Any) -> Iterator[Reply]:
        try:
            yield from on_gpu(*arguments)
        except (gr.Error, RuntimeError) as error:
            reason = "quota" if "quota" in f"{getattr(error, 'title', '')} {error}".lower() else "unavailable"
            yield from (replace(each, gpu_refused=reason) for each in reply_to(on_cpu, *arguments))

    return reply
