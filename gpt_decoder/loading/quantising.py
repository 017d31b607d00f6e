"""From float weights to packed ones: calibrate, round, and keep the result for the next start."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from torch import Tensor

from ..kernels import packed_files
from ..kernels.packing import Packer, Weights
from .calibration import TEXT_FILE, measure_inputs
from .memory import return_freed_memory
from .model_files import ModelFiles, OnProgress, empty_model
from .threads import on_one_thread

PACKAGE = Path(__file__).parent.parent
FORMAT_SOURCES = [
    TEXT_FILE,
    *PACKAGE.glob("model/*.py"),
    *(
        PACKAGE / f"{name}.py"
        for name in (
            "loading/calibration",
            "kernels/coverage",
            "kernels/packing",
            "kernels/weights",
            "kernels/packed_files",
        )
    ),
]


def quantise(
    config: Any, weights: Mapping[str, Tensor], tied: bool, tokenizer: Any, bits: int, progress: OnProgress
) -> Weights:
    def calibrating(share: float) -> None:
        if abandoned:  # After Ctrl-C, this ends the threads that are still calibrating.
            raise InterruptedError
        progress("packing", share / 2)

    abandoned = False
    try:
        squares = measure_inputs(config, weights, tokenizer, calibrating)
    finally:
        abandoned = True
    return_freed_memory()
    packer = Packer(config, weights, "model", config.num_hidden_layers, squares, bits)
    with on_one_thread():
        return packer.pack(["lm_head"], not tied, lambda share: progress("packing", (1 + share) / 2))


def packed_weights(files: ModelFiles, config: Any, bits: int, progress: OnProgress) -> Weights:
    file = packed_files.file_for(files.folder, FORMAT_SOURCES, bits)
    if (packed := packed_files.load(file)) is None:
        checkpoint = files.checkpoint(config)
        checkpoint.refuse_unless_matching(empty_model(config))
        packed = quantise(config, checkpoint, checkpoint.is_tied, files.tokenizer(), bits, progress)
        packed_files.save(file, packed)
    return packed
