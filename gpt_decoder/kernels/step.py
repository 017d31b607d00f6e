"""A whole forward pass, for any mix of tokens from any sequences. In PyTorch: model.layers.Block."""

from typing import Any, NamedTuple

import numpy as np

from .attention import LANES, Pages, attend
from .compiling import inlined, kernel
from .elementwise import activate, add_scaled, normalise, rotate, round_to_int8
from .matmul import Activations, multiply, quantise
from .packing import Weights
from .team import claim_task, finish_task, wait_for_tasks
from .vectors import array_at

# A block's phases, in order, and then the two that follow the last block.
NORM, QKV, WRITE_CACHE, ATTEND, GATHER, OUTPUT = range(6)
CROSS_NORM, CROSS_QUERY, CROSS_ATTEND, CROSS_GATHER, CROSS_OUTPUT = range(6, 11)  # Only a seq2seq model has these.
MLP_NORM, UP, ACTIVATE, DOWN = range(11, 15)
FINAL_NORM, HEAD = range(15, 17)


class Model(NamedTuple):
    weights: Weights
    windows: Any  # [layers]: how many tokens a token sees, or 0 for all
    rotation_kinds: Any  # [layers]: which of a token's rotations the layer uses, or -1 for none
    heads: int
    key_value_heads: int
    head_dim: int
    intermediate_size: int
    activation: int
    eps: float
    attention_scale: float
    residual_multiplier: float
    centre: bool
    gated: bool
    parallel: bool


class Cache(NamedTuple):
    """Blocks of keys and values: [blocks, layers in a block, 2 (key, value), key/value heads, LANES, head_dim]."""

    states: int  # The address of the keys and values.
    scales: int  # The address of their float32 scales if they are int8, and otherwise 0.
    block_layers: int
    places: Any  # [layers, 2]: which of a sequence's tables a layer uses, and its place in a block
    tables: Any  # [sequences, tables, blocks]: the blocks that hold each sequence
    lengths: Any  # [sequences]: if given, there is no causal mask, and a token sees this many


class Batch(NamedTuple):
    """One row for each token, whichever sequence it belongs to."""

    hidden: Any  # [tokens, hidden_size]: the embeddings, to which every block adds
    positions: Any  # [tokens]
    sequences: Any  # [tokens]: its index in the caches' tables
    own: Cache
    cross: Cache  # The encoder's keys and values. It has no tables if there is no encoder.
    rotations: Any  # [tokens, kinds, 2 (cos, sin), rotated pairs]
    wanted: Any  # The indices of the tokens whose logits are wanted.
    logits: Any  # [wanted, vocabulary]
    wide: Any  # The outputs of the latest matrix product.
    floats: Any  # The inputs of the next matrix product.
    quantised: Activations  # The same inputs, in int8.
    scores: Any  # [threads, query heads for one key/value head, longest sequence]


@inlined
def _pages(model: Model, cache: Cache, sequence: int, layer: int, kind: int, head: int, dtype: Any) -> Pages:
    pages = cache.block_layers * 2 * model.key_value_heads
    return Pages(
        array_at(cache.states, (1, pages, LANES, model.head_dim), dtype),
        array_at(cache.scales, (int(cache.scales != 0), pages, LANES), np.float32),
        cache.tables[sequence, cache.places[layer, 0]],
        (cache.places[layer, 1] * 2 + kind) * model.key_value_heads + head,
    )


@kernel
def _write_cache(model: Model, batch: Batch, layer: int, token: int) -> None:
    """Apply RoPE to the token's queries and keys, and write its keys and values to the cache."""
    shape, norms = (model.heads + 2 * model.key_value_heads, model.head_dim), model.weights.head_norms
    heads = array_at(batch.wide[token].ctypes.data, shape, np.float32)
    for head in range(model.heads + model.key_value_heads):
        if len(norms):
            normalise(heads[head], norms[layer, int(head >= model.heads)], False, model.eps, heads[head])
        if model.rotation_kinds[layer] >= 0:
            rotate(heads[head], batch.rotations[token, model.rotation_kinds[layer]])
    entry, slot = divmod(batch.positions[token], LANES)
    for kind in range(2):
        for head in range(model.key_value_heads):
            new = heads[model.heads + kind * model.key_value_heads + head]
            floats = _pages(model, batch.own, batch.sequences[token], layer, kind, head, np.float32)
            place = (floats.table[entry], floats.page, slot)
            if batch.own.scales:
                rounded = _pages(model, batch.own, batch.sequences[token], layer, kind, head, np.int8)
                rounded.scales[place] = round_to_int8(new, rounded.states[place])
            else:
                target = floats.states[place]
                for index in range(model.head_dim):
                    target[index] = new[index]


@inlined
def _attend_as(
    model: Model, batch: Batch, cache: Cache, layer: int, token: int, head: int, scores: Any, dtype: Any
) -> None:
    sequence, window = batch.sequences[token], model.windows[layer]
    # The causal mask: nothing after the token's own position is read.
    end = cache.lengths[sequence] if len(cache.lengths) else batch.positions[token] + 1
    shape = (model.key_value_heads, model.heads // model.key_value_heads, model.head_dim)
    attend(
        array_at(batch.wide[token].ctypes.data, shape, np.float32)[head],
        _pages(model, cache, sequence, layer, 0, head, dtype),
        _pages(model, cache, sequence, layer, 1, head, dtype),
        max(0, end - window) if window else 0,
        end,
        model.attention_scale,
        scores,
        array_at(batch.floats[token].ctypes.data, shape, np.float32)[head],
    )


@kernel
def _attend(model: Model, batch: Batch, cache: Cache, layer: int, task: int, thread: int) -> None:
    head, token = divmod(task, len(batch.hidden))  # We go head by head, so that the keys stay in the CPU's cache.
    if cache.scales:
        _attend_as(model, batch, cache, layer, token, head, batch.scores[thread], np.int8)
    else:
        _attend_as(model, batch, cache, layer, token, head, batch.scores[thread], np.float32)


@kernel
def _add_and_normalise(model: Model, batch: Batch, layer: int, phase: int, token: int, target: Any) -> None:
    """Add the last sublayer's output to the hidden state, and normalise that for the next one."""
    weights, hidden, output = model.weights, batch.hidden[token], batch.wide[token]
    per_block = 3 if len(batch.cross.tables) else 2
    sublayer = per_block * layer + (per_block - 1 if phase == MLP_NORM else int(phase == CROSS_NORM))
    reads_block_input = model.parallel and phase == MLP_NORM
    if reads_block_input:
        normalise(hidden, weights.norms[sublayer], model.centre, model.eps, target)
    if sublayer:
        if len(weights.output_norms):
            normalise(output, weights.output_norms[sublayer - 1], model.centre, model.eps, output)
        add_scaled(output, model.residual_multiplier, hidden)
    if not reads_block_input:
        normalise(hidden, weights.norms[sublayer], model.centre, model.eps, target)


@inlined
def _matrices_of(weights: Weights, phase: int) -> Any:
    if phase in (QKV, OUTPUT):
        return weights.qkv if phase == QKV else weights.output
    if phase in (CROSS_QUERY, CROSS_OUTPUT):
        return weights.cross_query if phase == CROSS_QUERY else weights.cross_output
    return weights.up if phase == UP else weights.down if phase == DOWN else weights.head


@kernel
def _prepare_input(model: Model, batch: Batch, layer: int, phase: int, row: int) -> None:
    """Make one row of the int8 input of the matrix product that follows this phase."""
    floats = batch.floats[row]
    if phase in (GATHER, CROSS_GATHER):
        size = model.heads * model.head_dim
    elif phase == ACTIVATE:
        size = model.intermediate_size
        activate(batch.wide[row], size, model.gated, model.activation, floats)
    else:
        size = batch.hidden.shape[1]
        _add_and_normalise(model, batch, layer, phase, batch.wanted[row] if phase == FINAL_NORM else row, floats)
    input_scales = _matrices_of(model.weights, phase + 1).input_scales[0 if phase == FINAL_NORM else layer]
    quantise(floats, size, input_scales, batch.quantised, row)


@inlined
def _multiplies(phase: int) -> bool:
    return phase in (QKV, OUTPUT, CROSS_QUERY, CROSS_OUTPUT, UP, DOWN, HEAD)


@inlined
def _run_task(model: Model, batch: Batch, layer: int, phase: int, task: int, tasks: int, thread: int) -> None:
    if _multiplies(phase):
        index, outputs = (0, batch.logits) if phase == HEAD else (layer, batch.wide)
        multiply(_matrices_of(model.weights, phase), index, batch.quantised, outputs, task, tasks)
    elif phase in (ATTEND, CROSS_ATTEND):
        _attend(model, batch, batch.own if phase == ATTEND else batch.cross, layer, task, thread)
    else:
        rows = len(batch.wanted) if phase == FINAL_NORM else len(batch.hidden)
        for row in range(rows * task // tasks, rows * (task + 1) // tasks):
            if phase == WRITE_CACHE:
                _write_cache(model, batch, layer, row)
            else:
                _prepare_input(model, batch, layer, phase, row)


@inlined
def _task_count(model: Model, batch: Batch, phase: int) -> int:
    tokens, threads = len(batch.wanted) if phase >= FINAL_NORM else len(batch.hidden), len(batch.scores)
    if not tokens or (CROSS_NORM <= phase <= CROSS_OUTPUT and not len(batch.cross.tables)):
        return 0
    if phase in (ATTEND, CROSS_ATTEND):
        return tokens * model.key_value_heads
    if phase == HEAD:
        return 16 * threads
    if _multiplies(phase):
        # Memory is fastest on long runs of weights. With many tokens, smaller tasks balance the threads better.
        return threads if tokens < 16 else 3 * threads
    return min(tokens, threads)


def step(model: Model, batch: Batch, counters: Any, thread: int) -> bool:
    """Work on the step beside the other threads. Returns False if a wait timed out; the caller then calls again."""
    layers, end = len(model.windows), 0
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
