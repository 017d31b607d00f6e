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
NORM, QKV, REMEMBER, ATTEND, GATHER, OUTPUT, MLP_NORM, UP, ACTIVATE, DOWN, FINAL_NORM, HEAD = range(12)


class Model(NamedTuple):
    qkv: Matrices
    output: Matrices
    up: Matrices  # the gate's rows, then up's
    down: Matrices
    head: Matrices
    norms: Any  # [2 * layers + 1, 2 (weight, bias), hidden_size]
    head_norms: Any  # [layers or 0, 2 (query, key), 2 (weight, bias), head_dim]
    heads: int
    key_value_heads: int
    head_dim: int
    intermediate_size: int
    centre: bool
    eps: float
    gated: bool
    gelu: bool


class Batch(NamedTuple):
    """One row for each token, whichever sequence it belongs to."""

    hidden: Any  # [tokens, hidden_size]: the embeddings, to which every block adds
    places: Any  # [tokens, 4]: the addresses of its cache row's states and scales, their capacity, its position
    rotations: Any  # [tokens, 2 (cos, sin), head_dim / 2 or 0]
    wanted: Any  # the tokens whose logits are wanted
    logits: Any  # [wanted, vocabulary]
    wide: Any  # the outputs of qkv, and later of up
    floats: Any  # the inputs of the next matrix product...
    quantised: Activations  # ...and the same in int8
    scores: Any  # [threads, query heads for one key/value head, longest sequence]


@inlined
def _cache_of(model: Model, batch: Batch, token: int, layer: int, dtype: Any) -> Any:
    """This layer's part of the token's KVCache: states [2, heads, capacity, head_dim], scales [2, heads, capacity]."""
    place = batch.places[token]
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
                states, scales = _cache_of(model, batch, token, layer, np.int8)
                scales[kind, head, position] = round_to_int8(new, states[kind, head, position])
            else:
                slot = _cache_of(model, batch, token, layer, np.float32)[0][kind, head, position]
                for index in range(model.head_dim):
                    slot[index] = new[index]


@inlined
def _attend_as(model: Model, batch: Batch, layer: int, token: int, head: int, scores: Any, dtype: Any) -> None:
    group = model.heads // model.key_value_heads
    length = batch.places[token, 3] + 1  # the causal mask: nothing after the token's own position is read
    states, scales = _cache_of(model, batch, token, layer, dtype)
    scaled = length if batch.places[token, 1] else 0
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
def _attend(model: Model, batch: Batch, layer: int, task: int, thread: int) -> None:
    head, token = divmod(task, len(batch.hidden))  # head by head, so that its keys stay in the CPU's cache
    if batch.places[token, 1]:
        _attend_as(model, batch, layer, token, head, batch.scores[thread], np.int8)
    else:
        _attend_as(model, batch, layer, token, head, batch.scores[thread], np.float32)


@kernel
def _prepare_input(model: Model, batch: Batch, layer: int, phase: int, row: int) -> None:
    """Make one row of the next matrix product's int8 input."""
    floats = batch.floats[row]
    if phase == GATHER:
        size = model.heads * model.head_dim
    elif phase == ACTIVATE:
        size = model.intermediate_size
        activate(batch.wide[row], size, model.gated, model.gelu, floats)
    else:
        size = model.norms.shape[2]
        token = batch.wanted[row] if phase == FINAL_NORM else row
        norm = model.norms[2 * layer + (phase == MLP_NORM)]
        normalise(batch.hidden[token], norm, model.centre, model.eps, floats)
    quantise(floats, size, batch.quantised, row)


@inlined
def _run_task(model: Model, batch: Batch, layer: int, phase: int, task: int, tasks: int, thread: int) -> None:
    residual = phase in (OUTPUT, DOWN)  # these two are added to the hidden state
    if phase in (QKV, UP):
        multiply(model.qkv if phase == QKV else model.up, layer, batch.quantised, batch.wide, residual, task, tasks)
    elif residual:
        multiply(
            model.output if phase == OUTPUT else model.down, layer, batch.quantised, batch.hidden, residual, task, tasks
        )
    elif phase == HEAD:
        multiply(model.head, layer - len(model.qkv.values), batch.quantised, batch.logits, residual, task, tasks)
    elif phase == ATTEND:
        _attend(model, batch, layer, task, thread)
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
    if phase == ATTEND:
        return tokens * model.key_value_heads
    if phase == HEAD:
        return 16 * threads
    if phase in (QKV, OUTPUT, UP, DOWN):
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
