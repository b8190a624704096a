"""The network on one block of rows, forward and backward. Rows lie along the vector lanes."""

from typing import NamedTuple

import numpy as np

from .losses import Loss, logistic, softmax, squared
from .simd import fill32, inlined, inner, load16, load32, store, total
from .tiles import project

# Scores with Gaussian noise of variance v predict like exact ones divided by sqrt(1 + v π / 8).
_PROBIT = np.float32(np.pi / 8)


class Network(NamedTuple):
    """The parameters in float32, and what else is the same for every block."""

    units: np.ndarray  # (N k, d + 1), padded: the unit weight vectors
    c: np.ndarray  # (outputs, N)
    b: np.ndarray  # (outputs,)
    n_factors: int
    width: int  # of a weight vector
    masks: np.ndarray  # the distinct feature masks, padded like units; none if inputs are whole
    mask_of: np.ndarray  # (N k,) indices into masks
    noise: np.ndarray  # a module's variance is noise @ (1, m, m²); empty if exact
    loss: int
    wide: bool


class Scratch(NamedTuple):
    """One thread's working arrays, each with a column for every row of a block."""

    overlaps: np.ndarray  # x̂ · ŵ on the way forward, the loss's derivative by it on the way back
    products: np.ndarray  # (N, rows): the square of each is a module's output
    prefixes: np.ndarray
    stretch: np.ndarray  # 1 / the norm of the part of x̂ under each mask
    scores: np.ndarray
    slope: np.ndarray  # the loss's derivative by the scores
    variance: np.ndarray  # the scores' variance, then the loss's derivative by it
    y: np.ndarray
    weight: np.ndarray
    tile: np.ndarray
    squares: np.ndarray
    norms: np.ndarray
    spare: np.ndarray


@inlined
def measure_masks(net: Network, tile: np.ndarray, work: Scratch, ahead: tuple[int, int]) -> None:
    _square(tile, work.squares)
    project(net.masks, work.squares, net.wide, work.stretch, ahead)
    _invert_roots(work.stretch)


@inner
def _square(tile: np.ndarray, out: np.ndarray) -> None:
    for i in range(tile.shape[0]):
        for j in range(0, tile.shape[1], 16):
            store(out, i, j, load16(tile, i, j) * load16(tile, i, j))


@inner
def _invert_roots(values: np.ndarray) -> None:
    for i in range(values.shape[0]):
        for r in range(values.shape[1]):
            values[i, r] = 1 / np.sqrt(values[i, r]) if values[i, r] > 0 else 0


@inner
def apply_masks(net: Network, work: Scratch) -> None:
    """Renormalise each factor's input to its own columns. The same step serves both ways."""
    z, stretch = work.overlaps, work.stretch
    for v in range(net.mask_of.size):
        for r in range(0, z.shape[1], 32):
            store(z, v, r, load32(z, v, r) * load32(stretch, net.mask_of[v], r))


@inner
def forward(net: Network, work: Scratch) -> None:
    """From overlaps to scores."""
    z, products, c, k = work.overlaps, work.products, net.c, net.n_factors
    n_outputs, n_modules = c.shape
    for i in range(n_modules):
        for r in range(0, z.shape[1], 32):
            product = load32(z, i * k, r)
            for j in range(1, k):
                product = product * load32(z, i * k + j, r)
            store(products, i, r, product)
    for o in range(n_outputs):
        for r in range(0, z.shape[1], 32):
            score = fill32(net.b[o])
            for i in range(n_modules):
                product = load32(products, i, r)
                score = score + product * product * c[o, i]
            store(work.scores, o, r, score)


@inlined
def take_loss(net: Network, work: Scratch) -> float:
    """The block's loss, with the scores' sampling noise allowed for if there is any."""
    if net.noise.size:
        _add_noise(net, work)
    if net.loss == Loss.LOGISTIC:
        loss = logistic(work.scores, work.y, work.weight, work.slope)
    elif net.loss == Loss.SOFTMAX:
        loss = softmax(work.scores, work.y, work.weight, work.slope, work.spare)
    else:
        loss = squared(work.scores, work.y, work.weight, work.slope)
    return _through_noise(net.loss, work, loss) if net.noise.size else loss


@inner
def _add_noise(net: Network, work: Scratch) -> None:
    """Find the scores' variance. Class scores are moderated, and their factor takes its place."""
    scores, variance, noise, c = work.scores, work.variance, net.noise, net.c
    for o in range(scores.shape[0]):
        for r in range(0, scores.shape[1], 32):
            spread = fill32(0)
            for i in range(c.shape[1]):
                m = load32(work.products, i, r) * load32(work.products, i, r)
                spread = spread + (noise[0] + m * (noise[1] + m * noise[2])) * (c[o, i] * c[o, i])
            store(variance, o, r, spread)
        if net.loss != Loss.SQUARED:
            for r in range(scores.shape[1]):
                variance[o, r] = 1 / np.sqrt(1 + _PROBIT * max(variance[o, r], 0))
                scores[o, r] *= variance[o, r]


@inner
def _through_noise(kind: int, work: Scratch, loss: float) -> float:
    """Complete the loss and its slope, and leave the loss's derivative by the variance."""
    variance, slope = work.variance, work.slope
    for o in range(slope.shape[0]):
        for r in range(slope.shape[1]):
            if kind == Loss.SQUARED:
                loss += work.weight[r] * variance[o, r] / 2
                variance[o, r] = work.weight[r] / 2
            else:
                slope[o, r] *= variance[o, r]
                variance[o, r] *= -_PROBIT / 2 * slope[o, r] * work.scores[o, r]
    return loss


@inner
def backward(net: Network, work: Scratch, grad_output: np.ndarray) -> None:
    """Add to the gradient of (c | b), and turn the overlaps into half the loss's slope by them."""
    z, products, prefixes, slope = work.overlaps, work.products, work.prefixes, work.slope
    c, k, noise, variance = net.c, net.n_factors, net.noise, work.variance
    n_outputs, n_modules = c.shape
    n_rows = z.shape[1]
    for o in range(n_outputs):
        summed = fill32(0)
        for r in range(0, n_rows, 32):
            summed = summed + load32(slope, o, r)
        grad_output[o, n_modules] += total(summed)
        for i in range(n_modules):
            summed = fill32(0)
            for r in range(0, n_rows, 32):
                m = load32(products, i, r) * load32(products, i, r)
                summed = summed + m * load32(slope, o, r)
                if noise.size:
                    spread = noise[0] + m * (noise[1] + m * noise[2])
                    summed = summed + spread * load32(variance, o, r) * (c[o, i] + c[o, i])
            grad_output[o, i] += total(summed)
    for i in range(n_modules):
        for r in range(0, n_rows, 32):
            product = load32(products, i, r)
            running = fill32(0)
            for o in range(n_outputs):
                running = running + load32(slope, o, r) * c[o, i]
                if noise.size:
                    rate = noise[1] + product * product * (noise[2] + noise[2])
                    running = running + rate * load32(variance, o, r) * (c[o, i] * c[o, i])
            running = running * product
            # Prefix and suffix products: dividing by an overlap would fail where it is zero.
            for j in range(k):
                store(prefixes, j, 0, running)
                running = running * load32(z, i * k + j, r)
            running = fill32(1)
            for j in range(k - 1, -1, -1):
                overlap = load32(z, i * k + j, r)
                store(z, i * k + j, r, running * load32(prefixes, j, 0))
                running = running * overlap
