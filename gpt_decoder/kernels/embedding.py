"""Looking tokens up in an int8 matrix. In PyTorch: nn.Embedding."""

from typing import Any

import numpy as np

from .vectors import hadamard, load, store
from .weights import GROUP, PLANES, TILE, Matrices


def unpack_rows(matrices: Matrices, rows: Any, outputs: Any) -> None:
    """Dequantise these rows of the first layer's matrix, by undoing each step of weights.write_matrix."""
    for index in range(len(rows)):
        tile, lane = divmod(rows[index], TILE)
        for group in range(matrices.scales.shape[2]):
            start = group * GROUP
            for turn in range(GROUP // 4):
                for place in range(4):
                    byte = matrices.values[0, turn % PLANES, tile, group, turn // PLANES, lane, place]
                    outputs[index, start + 4 * turn + place] = np.float32(byte) - np.float32(128)
            values = hadamard(load(outputs, (index, start), GROUP))
            scale = np.int32(np.int32(matrices.scales[0, tile, group, lane]) << 16).view(np.float32)
            store(outputs, (index, start), values * scale * load(matrices.input_scales, (0, start), GROUP))
