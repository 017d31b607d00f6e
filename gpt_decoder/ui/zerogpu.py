"""Replying on a ZeroGPU Space, where each visitor has a few minutes of GPU a day."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import gradio as gr
import torch

from ..chat.replies import Reply, reply_to
from ..decoding.sampling import Sampling
from ..engine.engine import Engine
from ..loading.model_files import ModelFiles

# Estimates, on the generous side: a step on a GPU is bound by Python, and so by the number of layers.
START_SECONDS, SECONDS_A_LAYER, MOST_SECONDS = 4, 0.0012, 60


def on_zerogpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def gpu_replies(name: str, weights: str, on_cpu: Engine) -> Callable[..., Iterator[Reply]]:
    """Like `reply_to`, without its engine. When the GPU is refused, `on_cpu` answers, and the reply says why.

    ZeroGPU wants the model on the GPU at start-up, and then runs the marked function in a forked process.
    """
    import spaces

    files, gpu = ModelFiles(name), torch.cuda.is_available()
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
