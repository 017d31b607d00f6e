"""A whole forward pass, for any mix of tokens from any sequences. In PyTorch: model.layers.Block."""

from typing import Any, NamedTuple

import numpy as np

from .attention import LANES, QUERIES, Pages, Query, attend
from .compiling import inlined, kernel
from .elementwise import activate, add_scaled, normalise, rotate, round_to_int8
from .inputs import Activations, quantise
from .matmul import MANY_ROWS, multiply
from .packing import Weights
from .team import claim_task, finish_task, wait_for_tasks
from .vectors import array_at

# A block's phases, in order, and then the two that follow the last block.
NORM, QKV, WRITE_CACHE, ATTEND, GATHER, OUTPUT = range(6)
CROSS_NORM, CROSS_QUERY, CROSS_ATTEND, CROSS_GATHER, CROSS_OUTPUT = range(6, 11)  # Only a seq2seq model has these.
MLP_NORM, UP, ACTIVATE, DOWN = range(11, 15)
FINAL_NORM, HEAD = range(15, 17)
CALLERS_LAST_TASKS = 2  # The helpers leave this many tasks of the head to the thread that called the step.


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
    """Blocks of keys and values: [blocks, layers in a block, 2 (key, value), key/value heads, LANES * head_dim]."""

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
    scores: Any  # [threads, QUERIES, longest sequence]


@inlined
def _pages(model: Model, cache: Cache, sequence: int, layer: int, kind: int, head: int, dtype: Any) -> Pages:
    pages = cache.block_layers * 2 * model.key_value_heads
    return Pages(
        array_at(cache.states, (1, pages, LANES * model.head_dim), dtype),
        array_at(cache.scales, (int(cache.scales != 0), pages, LANES), np.float32),
        cache.tables[sequence, cache.places[layer, 0]],
        (cache.places[layer, 1] * 2 + kind) * model.key_value_heads + head,
    )


@kernel
def _write_cache(model: Model, batch: Batch, layer: int, token: int, head: int) -> None:
    """Apply RoPE to one key of the token and to the queries that read it. Write the key and its value to the cache."""
    shape, norms = (model.heads + 2 * model.key_value_heads, model.head_dim), model.weights.head_norms
    heads = array_at(batch.wide[token].ctypes.data, shape, np.float32)
    group_heads = model.heads // model.key_value_heads
    for member in range(group_heads + 1):
        is_key = member == group_heads
        vector = heads[model.heads + head if is_key else head * group_heads + member]
        if len(norms):
            normalise(vector, norms[layer, int(is_key)], False, model.eps, vector)
        if model.rotation_kinds[layer] >= 0:
            rotate(vector, batch.rotations[token, model.rotation_kinds[layer]])
    entry, slot = divmod(batch.positions[token], LANES)
    for kind in range(2):
        new = heads[model.heads + kind * model.key_value_heads + head]
        start, stride = (slot * model.head_dim, 1) if kind else (slot, LANES)  # Keys are transposed.
        floats = _pages(model, batch.own, batch.sequences[token], layer, kind, head, np.float32)
        block, page = floats.table[entry], floats.page
        if batch.own.scales:
            rounded = _pages(model, batch.own, batch.sequences[token], layer, kind, head, np.int8)
            rounded.scales[block, page, slot] = round_to_int8(new, rounded.states[block, page, start::stride])
        else:
            target = floats.states[block, page]
            for index in range(model.head_dim):
                target[np.uint64(start + index * stride)] = new[index]


@inlined
def _query(model: Model, batch: Batch, cache: Cache, layer: int, head: int, number: int) -> Query:
    """The queries that read one key/value head are numbered token by token."""
    group_heads, window = model.heads // model.key_value_heads, model.windows[layer]
    token, member = divmod(number, group_heads)
    # The causal mask: nothing after the token's own position is seen.
    end = cache.lengths[batch.sequences[token]] if len(cache.lengths) else batch.positions[token] + 1
    shape, row = (model.heads, model.head_dim), head * group_heads + member
    vector = array_at(batch.wide[token].ctypes.data, shape, np.float32)[row]
    output = array_at(batch.floats[token].ctypes.data, shape, np.float32)[row]
    return Query(vector, output, max(0, end - window) if window else 0, end)


@inlined
def _attend_as(model: Model, batch: Batch, cache: Cache, layer: int, task: int, scores: Any, dtype: Any) -> None:
    """A task is one key/value head, for QUERIES tokens. Those of the same sequence attend together."""
    tokens, group_heads = len(batch.hidden), model.heads // model.key_value_heads
    head, part = divmod(task, -(-tokens // QUERIES))  # We go head by head, so that the keys stay in the CPU's cache.
    first, end = part * QUERIES * group_heads, min((part + 1) * QUERIES, tokens) * group_heads
    while first < end:
        sequence, last = batch.sequences[first // group_heads], min(first + QUERIES, end) - 1
        while batch.sequences[last // group_heads] != sequence:
            last -= 1
        queries = (  # If there are too few, the last one is repeated.
            _query(model, batch, cache, layer, head, first),
            _query(model, batch, cache, layer, head, min(first + 1, last)),
            _query(model, batch, cache, layer, head, min(first + 2, last)),
            _query(model, batch, cache, layer, head, last),
        )
        keys = _pages(model, cache, sequence, layer, 0, head, dtype)
        attend(queries, keys, _pages(model, cache, sequence, layer, 1, head, dtype), model.attention_scale, scores)
        first = last + 1


@kernel
def _attend(model: Model, batch: Batch, cache: Cache, layer: int, task: int, thread: int) -> None:
    if cache.scales:
        _attend_as(model, batch, cache, layer, task, batch.scores[thread], np.int8)
    else:
        _attend_as(model, batch, cache, layer, task, batch.scores[thread], np.float32)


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
    matrices = _matrices_of(model.weights, phase + 1)
    quantise(floats, size, matrices, 0 if phase == FINAL_NORM else layer, batch.quantised, row)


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
    elif phase == WRITE_CACHE:
        count = len(batch.hidden) * model.key_value_heads
        for index in range(count * task // tasks, count * (task + 1) // tasks):
            head, token = divmod(index, len(batch.hidden))
            _write_cache(model, batch, layer, token, head)
    else:
        rows = len(batch.wanted) if phase == FINAL_NORM else len(batch.hidden)
        for row in range(rows * task // tasks, rows * (task + 1) // tasks):
            _prepare_input(model, batch, layer, phase, row)


@inlined
def _task_count(model: Model, batch: Batch, layer: int, phase: int) -> int:
    tokens, threads = len(batch.wanted) if phase >= FINAL_NORM else len(batch.hidden), len(batch.scores)
    if not tokens or (CROSS_NORM <= phase <= CROSS_OUTPUT and not len(batch.cross.tables)):
        return 0
    if not len(batch.wanted) and layer == len(model.windows) - 1 and phase > WRITE_CACHE:
        return 0  # The rest of the last block leads only to the logits, which nobody wants from this part of a prompt.
    if phase in (ATTEND, CROSS_ATTEND):
        return -(-tokens // QUERIES) * model.key_value_heads
    if phase == HEAD:
        return 16 * threads
    if _multiplies(phase):
        # Memory is fastest on long runs of weights. With many tokens, smaller tasks balance the threads better.
        return threads if tokens < MANY_ROWS else 4 * threads
    return threads if phase == WRITE_CACHE else min(tokens, threads)


def step(model: Model, batch: Batch, counters: Any, thread: int) -> bool:
    """Work on the step beside the other threads. Returns False if a wait timed out; the caller then calls again."""
    layers, end = len(model.windows), 0
    for layer in range(layers + 1):
        for phase in range(NORM, FINAL_NORM) if layer < layers else range(FINAL_NORM, HEAD + 1):
            start, end = end, end + _task_count(model, batch, layer, phase)
            # A helper leaves before the end. Otherwise it would need the GIL just when the caller needs it too.
            leaves_early = thread > 0 and phase == HEAD
            limit = end - CALLERS_LAST_TASKS if leaves_early else end
            task = claim_task(counters, limit)
            while task >= 0:
                _run_task(model, batch, layer, phase, task - start, end - start, thread)
                finish_task(counters, end)
                task = claim_task(counters, limit)
            if not leaves_early and not wait_for_tasks(counters, end):
                return False
    return True
