"""A whole forward pass, for any mix of tokens from any sequences. In PyTorch: model.layers.Block."""

from typing import Any, NamedTuple

import numpy as np

from .attention import attend
from .compiling import inlined, kernel
from .elementwise import activate, normalise, rotate, round_to_int8
from .matmul import Activations, multiply, quantise
from .team import claim_task, finish_task, wait_for_tasks
from .vectors import array_at
from .weights import Matrices

# A block's phases, in order, and then the two that follow the last block.
NORM, QKV, REMEMBER, ATTEND, GATHER, OUTPUT = range(6)
CROSS_NORM, CROSS_QUERY, CROSS_ATTEND, CROSS_GATHER, CROSS_OUTPUT = range(6, 11)  # only after an encoder
MLP_NORM, UP, ACTIVATE, DOWN = range(11, 15)
FINAL_NORM, HEAD = range(15, 17)


class Model(NamedTuple):
    qkv: Matrices
    output: Matrices
    cross_query: Matrices
    cross_output: Matrices
    up: Matrices  # the gate's rows, then up's
    down: Matrices
    head: Matrices
    norms: Any  # [those of each block in turn, then the last; 2 (weight, bias); hidden_size]
    head_norms: Any  # [layers or 0, 2 (query, key), 2 (weight, bias), head_dim]
    heads: int
    key_value_heads: int
    head_dim: int
    intermediate_size: int
    centre: bool
    eps: float
    gated: bool
    gelu: bool
    causal: bool


class Batch(NamedTuple):
    """One row for each token, whichever sequence it belongs to."""

    hidden: Any  # [tokens, hidden_size]: the embeddings, to which every block adds
    places: Any  # [tokens, 4]: the addresses of its cache row's states and scales, their capacity, its position
    sources: Any  # [tokens or 0, 4]: the same for its source's keys and values, with the source's last position
    rotations: Any  # [tokens, 2 (cos, sin), head_dim / 2 or 0]
    wanted: Any  # the tokens whose logits are wanted
    logits: Any  # [wanted, vocabulary]
    wide: Any  # the outputs of qkv, and later of up
    floats: Any  # the inputs of the next matrix product...
    quantised: Activations  # ...and the same in int8
    scores: Any  # [threads, query heads for one key/value head, longest sequence]


@inlined
def _cache_of(model: Model, place: Any, layer: int, dtype: Any) -> Any:
    """This layer's part of a row of a KVCache: states [2, heads, capacity, head_dim], scales [2, heads, capacity]."""
    shape = (layer + 1, 2, model.key_value_heads, place[2], model.head_dim)
    return array_at(place[0], shape, dtype)[layer], array_at(place[1], shape[:4], np.float32)[layer]


@kernel
def _remember(model: Model, batch: Batch, layer: int, token: int) -> None:
    """Give the token's queries and keys their position, and write its keys and values to the cache."""
    heads = array_at(
        batch.wide[token].ctypes.data, (model.heads + 2 * model.key_value_heads, model.head_dim), np.float32
    )
    for head in range(model.heads + model.key_value_heads):
        if len(model.head_norms):
            normalise(heads[head], model.head_norms[layer, int(head >= model.heads)], False, model.eps, heads[head])
        rotate(heads[head], batch.rotations[token])
    position = batch.places[token, 3]
    for kind in range(2):
        for head in range(model.key_value_heads):
            new = heads[model.heads + kind * model.key_value_heads + head]
            if batch.places[token, 1]:
                states, scales = _cache_of(model, batch.places[token], layer, np.int8)
                scales[kind, head, position] = round_to_int8(new, states[kind, head, position])
            else:
                slot = _cache_of(model, batch.places[token], layer, np.float32)[0][kind, head, position]
                for index in range(model.head_dim):
                    slot[index] = new[index]


@inlined
def _attend_as(
    model: Model, batch: Batch, place: Any, layer: int, token: int, head: int, scores: Any, dtype: Any
) -> None:
    group = model.heads // model.key_value_heads
    # The causal mask: nothing after the token's own position is read. An encoder reads its whole text.
    length = place[3] + 1 if model.causal else place[2]
    states, scales = _cache_of(model, place, layer, dtype)
    scaled = length if place[1] else 0
    shape = (model.key_value_heads, group, model.head_dim)
    attend(
        array_at(batch.wide[token].ctypes.data, shape, np.float32)[head],
        states[0, head][:length],
        states[1, head][:length],
        scales[0, head][:scaled],
        scales[1, head][:scaled],
        scores,
        array_at(batch.floats[token].ctypes.data, shape, np.float32)[head],
    )


@kernel
def _attend(model: Model, batch: Batch, places: Any, layer: int, task: int, thread: int) -> None:
    head, token = divmod(task, len(batch.hidden))  # head by head, so that its keys stay in the CPU's cache
    if places[token, 1]:
        _attend_as(model, batch, places[token], layer, token, head, batch.scores[thread], np.int8)
    else:
        _attend_as(model, batch, places[token], layer, token, head, batch.scores[thread], np.float32)


@kernel
def _prepare_input(model: Model, batch: Batch, layer: int, phase: int, row: int) -> None:
    """Make one row of the next matrix product's int8 input."""
    floats = batch.floats[row]
    if phase in (GATHER, CROSS_GATHER):
        size = model.heads * model.head_dim
    elif phase == ACTIVATE:
        size = model.intermediate_size
        activate(batch.wide[row], size, model.gated, model.gelu, floats)
    else:
        size = model.norms.shape[2]
        token = batch.wanted[row] if phase == FINAL_NORM else row
        per_block = 3 if len(batch.sources) else 2
        norm = model.norms[per_block * layer + (per_block - 1 if phase == MLP_NORM else int(phase == CROSS_NORM))]
        normalise(batch.hidden[token], norm, model.centre, model.eps, floats)
    quantise(floats, size, batch.quantised, row)


@inlined
def _run_task(model: Model, batch: Batch, layer: int, phase: int, task: int, tasks: int, thread: int) -> None:
    residual = phase in (OUTPUT, CROSS_OUTPUT, DOWN)  # these are added to the hidden state
    if phase in (QKV, CROSS_QUERY, UP):
        matrices = model.qkv if phase == QKV else model.up if phase == UP else model.cross_query
        multiply(matrices, layer, batch.quantised, batch.wide, residual, task, tasks)
    elif residual:
        matrices = model.output if phase == OUTPUT else model.down if phase == DOWN else model.cross_output
        multiply(matrices, layer, batch.quantised, batch.hidden, residual, task, tasks)
    elif phase == HEAD:
        multiply(model.head, layer - len(model.qkv.values), batch.quantised, batch.logits, residual, task, tasks)
    elif phase in (ATTEND, CROSS_ATTEND):
        _attend(model, batch, batch.places if phase == ATTEND else batch.sources, layer, task, thread)
    else:
        rows = len(batch.wanted) if phase == FINAL_NORM else len(batch.hidden)
        for row in range(rows * task // tasks, rows * (task + 1) // tasks):
            if phase == REMEMBER:
                _remember(model, batch, layer, row)
            else:
                _prepare_input(model, batch, layer, phase, row)


@inlined
def _task_count(model: Model, batch: Batch, phase: int) -> int:
    tokens, threads = len(batch.hidden), len(batch.scores)
    if CROSS_NORM <= phase <= CROSS_OUTPUT and not len(batch.sources):
        return 0
    if phase in (ATTEND, CROSS_ATTEND):
        return tokens * model.key_value_heads
    if phase == HEAD:
        return 16 * threads
    if phase in (QKV, OUTPUT, CROSS_QUERY, CROSS_OUTPUT, UP, DOWN):
        return threads if tokens < 16 else 3 * threads  # long runs of weights stream best; short ones share best
    return min(tokens, threads)


def step(model: Model, batch: Batch, counters: Any, thread: int) -> bool:
    """Work on the step beside the other threads. False means: tired of waiting for one, call again."""
    layers, end = len(model.qkv.values), 0
    for layer in range(layers + 1):
        for phase in range(NORM, FINAL_NORM) if layer < layers else range(FINAL_NORM, HEAD + 1):
            start, end = end, end + _task_count(model, batch, phase)
            task = claim_task(counters, end)
            while task >= 0:
                _run_task(model, batch, layer, phase, task - start, end - start, thread)
                finish_task(counters, end)
                task = claim_task(counters, end)
            if not wait_for_tasks(counters, end):
                return False
    return True
