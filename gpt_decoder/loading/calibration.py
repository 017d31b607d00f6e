"""How large each input of each matrix is, measured on a short text, so that rounding can spare the large ones."""

from collections.abc import Callable, Mapping
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..text.prompts import control_tokens
from .streamed_model import StreamedLinear, streamed_model
from .threads import map_on_threads

TEXT_FILE = Path(__file__).with_name("calibration.txt")  # It holds four passages, written for this purpose.
PASSAGE_TOKENS = 144


def calibration_batches(config: Any, tokenizer: Any) -> list[Tensor]:
    """Each passage starts at position 0, because calibration must see the first token's huge activations."""
    controls = [token for token in control_tokens(tokenizer) if token in str(tokenizer.chat_template)]
    *texts, conversation = TEXT_FILE.read_text(encoding="utf-8").split("=====\n")
    texts.append("".join(map("".join, zip(cycle(controls or [""]), conversation.splitlines(keepends=True)))))
    rows = [[token % config.vocab_size for token in tokenizer.encode(text, verbose=False)] for text in texts]
    length = min(PASSAGE_TOKENS, config.max_position_embeddings, *map(len, rows))
    return list(torch.tensor([row[:length] for row in rows]).chunk(2))


def measure_inputs(
    config: Any, weights: Mapping[str, Tensor], tokenizer: Any, progress: Callable[[float], None]
) -> dict[str, np.ndarray]:
    """For each linear module, by name, return the mean square of each of its inputs."""
    batches = calibration_batches(config, tokenizer)
    jobs = [(batch, streamed_model(config, weights), dict[str, np.ndarray]()) for batch in batches]

    @torch.no_grad()
    def read(job: tuple[Tensor, Any, dict[str, np.ndarray]]) -> None:
        batch, model, squares = job
        linears = [each for each in model.model.modules() if type(each) is StreamedLinear]

        def record(module: Any, inputs: tuple[Tensor]) -> None:
            squares[module.name] = inputs[0].square().mean(dim=(0, 1)).numpy()
            progress(sum(len(each) for *_, each in jobs) / len(jobs) / (len(linears) + 1))

        for linear in linears:
            linear.register_forward_pre_hook(record)
        record(model.lm_head, (model.model(batch, use_cache=False).last_hidden_state,))

    map_on_threads(read, jobs)
    return {name: np.mean([squares[name] for *_, squares in jobs], axis=0) for name in jobs[0][2]}
