"""Join blocks that the links do not tell apart: agglomeration by description length.

It is the merging step of Peixoto (2014), with a BIC penalty for each block in place of his priors.
"""

from collections.abc import Iterator

import numpy as np
from scipy import special

from ...model.arrays import FloatArray, IntArray
from .mixture import Mixture

_JUMP = 2.5
"""A level stands out if joining past it loses this many times more than the join before."""


def block_penalty(model: Mixture) -> float:
    """The log-likelihood that one more block must gain, for its parameters."""
    parameters = 1 + min(model.count, 4) * min(len(model.counts) - 1, 4)
    return float(np.log(model.kept.sum()) * parameters / 2)


def merge_alike(model: Mixture, least: int) -> Mixture:
    """Join while that shortens the description of labels and links, but keep `least` blocks."""
    counts, exposures, sizes, types = model.counts, model.exposures, model.sizes, model.types
    numbers: IntArray = np.arange(model.count)
    while len(sizes) > least:
        joined, apart = sizes[:, None] + sizes, sizes * np.log(sizes)
        # Each rate that a block has of its own gains half a unit by chance.
        chance_gain = (counts[1:] > 0.5).sum() / len(sizes) / 2
        losses = _losses(counts, exposures, types) - block_penalty(model) - chance_gain
        losses -= joined * np.log(joined) - apart[:, None] - apart
        own, partners, lowest = np.arange(len(sizes)), losses.argmin(axis=1), losses.min(axis=1)
        joining = np.flatnonzero((partners[partners] == own) & (partners < own) & (lowest < 0))
        joining = joining[np.argsort(lowest[joining])][: len(sizes) - least]
        if not len(joining):
            break
        own[joining] = partners[joining]
        _, firsts, targets = np.unique(own, return_index=True, return_inverse=True)
        into = np.eye(len(firsts))[targets]
        counts, exposures, sizes = into.T @ counts @ into, into.T @ exposures @ into, sizes @ into
        numbers, types = targets[numbers], types[firsts]
    return model if len(sizes) == model.count else model.joined(numbers)


def merge_path(model: Mixture, counts: FloatArray | None = None) -> Iterator[tuple[float, IntArray]]:
    """Join the two most alike communities, again and again. Yields the loss, and each block's new number."""
    counts, exposures = model.counts if counts is None else counts, model.exposures
    # A background block gets a type of its own, so it joins nothing.
    types = np.where(model.background, -1 - np.arange(model.count), model.types)
    numbers: IntArray = np.arange(model.count)
    while np.isfinite((losses := _losses(counts, exposures, types)).min()):
        first, second = sorted(np.unravel_index(losses.argmin(), losses.shape))
        targets = joining(len(types), int(second), int(first))
        into = np.eye(len(types) - 1)[targets]
        counts, exposures = into.T @ counts @ into, into.T @ exposures @ into
        numbers, types = targets[numbers], np.delete(types, second)
        yield float(losses.min()), numbers


def joining(count: int, block: int, other: int) -> IntArray:
    """The new numbers of `count` blocks, when `block` becomes part of `other`."""
    targets = np.arange(count)
    targets[block] = other
    return np.asarray(targets - (targets > block))


def coarsen(model: Mixture) -> Mixture:
    """The level of communities that stands out most, since a real graph has finer ones without end."""
    # Who sends, and how faintly, differs within any real community, so only the total weight counts here.
    path = list(merge_path(model, model.weighted_counts[None]))
    losses = np.maximum.accumulate([block_penalty(model), *(loss for loss, _ in path)])
    jumps = losses[1:] / losses[:-1]
    # The first join is measured against no join, so it says nothing of a level.
    if len(jumps) < 2 or jumps[1:].max() < _JUMP:
        return model
    return model.joined(path[int(jumps[1:].argmax())][1])


def _losses(counts: FloatArray, exposures: FloatArray, types: IntArray) -> FloatArray:
    """The log-likelihood that is lost by joining each two blocks of one type."""

    def likelihood(found: FloatArray, exposed: FloatArray) -> FloatArray:
        total = found.sum(axis=0)
        return np.asarray(
            special.xlogy(found, found).sum(axis=0) - total * np.log(np.maximum(exposed, 1e-12))
        )

    def both(cells: FloatArray) -> FloatArray:
        own = np.einsum("...aa->...a", cells)
        return np.asarray(own[..., :, None] + own[..., None, :] + cells + np.swapaxes(cells, -1, -2))

    cells = likelihood(counts, exposures)
    losses = (both(cells) - likelihood(both(counts), both(exposures))) / 2
    for a in range(len(types)):
        partners = np.flatnonzero(types[:a] == types[a])
        # Vertices of one type have few of all the kinds of link.
        used = counts[np.ix_(counts[:, types == types[a]].any(axis=(1, 2)), [a, *partners])]
        joined = likelihood(used[:, :1] + used[:, 1:], exposures[a] + exposures[partners])
        # [b, c] is the loss in the links from a and b to c.
        towards = cells[a] + cells[partners] - joined
        losses[a, partners] += towards.sum(axis=1) - towards[:, a] - towards[:, partners].diagonal()
        losses[partners, a] = losses[a, partners]
    return np.where((types[:, None] == types) & ~np.eye(len(types), dtype=bool), losses, np.inf)
