"""One pass over the table.

The blocks are dealt into parts by the problem's shape alone. Threads take whole parts, each part
has its own sums, and the parts are added in order: the result is the same for any thread count.
"""

from typing import NamedTuple

import numpy as np

from .block import Network, Scratch, apply_masks, backward, forward, measure_masks, take_loss
from .simd import compiled, increment, inner, read, reset
from .tiles import Table, add_rows, clear, pack_inputs, pack_targets, project, span

# The counters: the parts taken and finished, then for each thread whether it is in ``sweep``.
TAKEN, FINISHED, AWAKE = 0, 1, 2
# The stages of a pass. The thread that wants the result goes through all, and its helpers WORK.
OPEN, WORK, CLOSE = 1, 2, 4
_PATIENCE = 2**19  # looks at a counter, of about half a nanosecond each, before a thread sleeps


class Shared(NamedTuple):
    """What the threads have in common: the tiles kept between passes, and each part's sums."""

    kept: np.ndarray
    packed: np.ndarray  # which of the kept tiles have been filled
    norms: np.ndarray  # of the weight vectors
    loss: np.ndarray  # (parts + 1,), with the total last
    units: np.ndarray  # (parts, *Network.units.shape): half the gradient by the unit vectors
    output: np.ndarray  # (parts, outputs, N + 1)


@compiled
def sweep(
    table: Table,
    net: Network,
    shared: Shared,
    work: Scratch,
    theta: np.ndarray,
    gradient: np.ndarray,
    scores: np.ndarray,
    counters: np.ndarray,
    thread: int,
    stages: int,
) -> bool:
    """Go through some stages of a pass. If ``scores`` has rows, fill it and skip the loss.

    Waking a thread takes as long as a small pass, so a helper looks out for the next pass for a
    while before it returns. The result is false if CLOSE has found a helper still at work.
    """
    n_parts, size = len(shared.units), work.weight.size
    n_blocks, n_kept = (table.n_rows + size - 1) // size, len(shared.kept)
    if stages & OPEN:
        _load_parameters(theta, net, shared.norms)
        reset(counters, FINISHED)
        reset(counters, TAKEN)
    looks, patience = 0, _PATIENCE if thread and not scores.size else 0
    while stages & WORK and looks <= patience:
        part = increment(counters, TAKEN) if read(counters, TAKEN) < n_parts else n_parts
        if part >= n_parts:
            looks += 1
            continue
        looks = 0
        units, output, loss = shared.units[part], shared.output[part], 0.0
        clear(units)
        clear(output)
        for block in range(part * n_blocks // n_parts, (part + 1) * n_blocks // n_parts):
            start = block * size
            tile = shared.kept[block] if block < n_kept else work.tile
            if block >= n_kept or not shared.packed[block]:
                pack_inputs(table, start, net.wide, tile, work.norms)
                shared.packed[min(block, n_kept)] = True
            ahead = span(table, start + size, 0 if block < n_kept else size)
            project(net.units, tile, net.wide, work.overlaps, ahead)
            if net.masks.size:
                measure_masks(net, tile, work, ahead)
                apply_masks(net, work)
            forward(net, work)
            if scores.size:
                for r in range(min(size, table.n_rows - start)):
                    for o in range(scores.shape[1]):
                        scores[start + r, o] = work.scores[o, r]
                continue
            pack_targets(table, start, work.y, work.weight)
            loss += take_loss(net, work)
            backward(net, work, output)
            if net.masks.size:
                apply_masks(net, work)
            add_rows(work.overlaps, tile, net.wide, units, ahead)
        shared.loss[part] = loss
        increment(counters, FINISHED)
    reset(counters, AWAKE + thread)
    if stages & CLOSE:
        while read(counters, FINISHED) < n_parts:
            looks += 1
            if looks > _PATIENCE:
                return False
        if gradient.size:
            shared.loss[n_parts] = _gather(shared, net, gradient)
    return True


@inner
def _load_parameters(theta: np.ndarray, net: Network, norms: np.ndarray) -> None:
    """Spread the flat parameters over ``net``, with the weights masked and normalised."""
    width = net.width
    for v in range(norms.size):
        weights, unit = theta[v * width : (v + 1) * width], net.units[v]
        mask = net.masks[net.mask_of[v]] if net.masks.size else unit
        square = 0.0
        for j in range(width):
            square += (weights[j] * (mask[j] if net.masks.size else 1)) ** 2
        norms[v] = np.sqrt(square)
        shrink = 1 / norms[v]
        for j in range(width):
            unit[j] = weights[j] * shrink * (mask[j] if net.masks.size else 1)
    n_outputs, n_modules = net.c.shape
    for o in range(n_outputs):
        net.b[o] = theta[theta.size - n_outputs + o]
        for i in range(n_modules):
            net.c[o, i] = theta[norms.size * width + o * n_modules + i]


@inner
def _gather(sums: Shared, net: Network, gradient: np.ndarray) -> float:
    """Add the parts into a zeroed flat gradient, carry it through the norms, return the loss."""
    norms, width = sums.norms, net.width
    for v in range(norms.size):
        row, unit = gradient[v * width : (v + 1) * width], net.units[v]
        for part in range(len(sums.units)):
            for j in range(width):
                row[j] += sums.units[part, v, j]
        radial, stretch = 0.0, 2 / norms[v]
        for j in range(width):
            radial += row[j] * unit[j]
        for j in range(width):
            row[j] = (row[j] - radial * unit[j]) * stretch
        if net.masks.size:
            for j in range(width):
                row[j] *= net.masks[net.mask_of[v], j]
    n_outputs, n_modules = net.c.shape
    loss = 0.0
    for part in range(len(sums.units)):
        loss += sums.loss[part]
        for o in range(n_outputs):
            gradient[gradient.size - n_outputs + o] += sums.output[part, o, n_modules]
            for i in range(n_modules):
                gradient[norms.size * width + o * n_modules + i] += sums.output[part, o, i]
    return loss
