"""Proposals that change many vertices at once: refit and trim, merge communities, set groups aside."""

import numpy as np
from scipy import special

from ...model.arrays import BoolArray, FloatArray, IntArray
from .blocks import Blocks, pair_counts, weighted_median

FALSE_DISCOVERY_RATE = 0.01
_SETTLE_STEPS = 12
_SMALLEST_COMMUNITY = 4


def settle(
    blocks: Blocks, outliers: int | None = None, *, steps: int = _SETTLE_STEPS, hold: bool = False
) -> Blocks:
    """Alternate between fitting Γ̂ to the kept vertices and keeping the vertices that fit it best.

    Without `outliers`, their number is read off the fit. With `hold`, no community is left empty.
    """
    before = blocks.labels, blocks.kept
    for _ in range(steps):
        labels = blocks.likeliest_labels()
        while hold and (emptied := np.bincount(labels, minlength=blocks.count) == 0).any():
            labels = np.where(emptied[blocks.labels], blocks.labels, labels)
        kept = _best_fitting(blocks, labels, outliers, hold)
        # Vertices move all at once, so a few can swing to and fro for ever.
        changes = [
            ((labels != old) | (kept != was)).sum() for old, was in ((blocks.labels, blocks.kept), before)
        ]
        if changes[0]:
            before, blocks = (blocks.labels, blocks.kept), blocks.moved(labels, kept)
        if min(changes) <= len(labels) // 500:
            break
    return blocks


def merge(blocks: Blocks, down_to: int | None = None) -> Blocks:
    """Join the most similar communities until `down_to` are left, or while that shortens the description."""
    arcs, sizes = blocks.arcs, blocks.sizes.astype(np.float64)
    numbers: IntArray = np.arange(blocks.count)
    while len(sizes) > (down_to or 1):
        losses = _merge_losses(arcs, sizes, blocks.corrected)
        own = np.arange(len(sizes))
        if down_to is None:
            # Labels and parameters cost bits too (the integrated classification likelihood).
            joined, apart = sizes[:, None] + sizes, sizes * np.log(sizes)
            losses -= joined * np.log(joined) - apart[:, None] - apart
            losses -= np.log(sizes.sum()) * (1 + min(len(sizes), 4)) / 2
        partners, least = losses.argmin(axis=1), losses.min(axis=1)
        joining = (partners[partners] == own) & (least < 0) if down_to is None else own == least.argmin()
        if not joining.any():
            break
        targets = own.copy()
        targets[np.maximum(own, partners)[joining]] = np.minimum(own, partners)[joining]
        targets = np.unique(targets, return_inverse=True)[1]
        into = np.eye(targets.max() + 1)[targets]
        arcs, sizes, numbers = into.T @ arcs @ into, sizes @ into, targets[numbers]
    return blocks if len(sizes) == blocks.count else blocks.moved(numbers[blocks.labels], blocks.kept)


def divide(blocks: Blocks, count: int) -> Blocks:
    """Halve the largest community until there are `count`, where the links tell no more apart."""
    while blocks.count < count:
        largest = np.flatnonzero(blocks.kept & (blocks.labels == blocks.sizes.argmax()))
        labels = blocks.labels.copy()
        labels[largest[::2]] = blocks.count
        blocks = blocks.moved(labels, blocks.kept)
    return blocks


def set_aside(blocks: Blocks, unwanted: BoolArray) -> Blocks:
    """Make suspects of the members of the `unwanted` communities."""
    members = unwanted[blocks.labels] & blocks.kept
    if not members.any():
        return blocks
    return blocks.moved(blocks.labels, blocks.kept & ~members, blocks.suspects | members)


def implausible(blocks: Blocks) -> BoolArray:
    """Which blocks are outliers that act alike, and no communities.

    Such a group is a valid block, so no cost can tell. It is one that is tiny, has next to no links,
    is linked all but completely, or has no preference among the others, when most vertices are not so.
    """
    sizes = blocks.sizes
    degrees = blocks.arcs.sum(axis=1) / sizes
    tiny = sizes < min(max(_SMALLEST_COMMUNITY, 0.02 * weighted_median(sizes, sizes)), sizes.max())
    idle = degrees < 0.15 * weighted_median(degrees, sizes)
    unwanted = tiny | idle | _saturated(blocks, 0.95)
    # Where there are outliers, some of them resemble each other by chance.
    corrupted = unwanted.any() or blocks.kept.mean() < 0.97
    small = (3 if corrupted else 10) * sizes < weighted_median(sizes, sizes)
    major = ~small & ~unwanted
    apart = _stands_apart(blocks, major if major.any() else ~small)
    unwanted |= small & (~apart | (corrupted & _saturated(blocks, 0.85)))
    if (~unwanted).sum() > 2:
        logs = np.log((blocks.arcs + 1) / (pair_counts(sizes) + 1))
        logs[np.diag(~apart)] = np.nan
        preference = np.nanmax(logs[:, ~unwanted], axis=1) - np.nanmin(logs[:, ~unwanted], axis=1)
        unwanted |= preference < 0.35 * weighted_median(preference[~unwanted], sizes[~unwanted])
    for choice in (unwanted, tiny):
        if 2 * sizes[~choice].sum() > len(blocks.kept):
            return choice
    return np.zeros_like(tiny)


def _saturated(blocks: Blocks, density: float) -> BoolArray:
    # Of two blocks that are completely linked, the one that is so linked to more vertices is to blame.
    reach = (blocks.connectivity > 0.8) @ blocks.sizes
    peaks = np.where(reach[:, None] >= reach, blocks.connectivity, 0).max(axis=1)
    if blocks.corrected:
        # A few vertices of low degree cling to a clique, so its core is measured.
        inner = (blocks.tallies * blocks.membership).sum(axis=1)
        totals = np.maximum(blocks.arcs.diagonal(), 1)
        cores = (inner > (inner**2 @ blocks.membership / totals)[blocks.labels] / 2) @ blocks.membership
        core_densities = totals / np.maximum(cores * (cores - 1), 1)
        peaks = np.where((2 * cores > blocks.sizes) & (cores > 8), np.maximum(peaks, core_densities), peaks)
    saturated: BoolArray = (peaks > density) & (weighted_median(peaks, blocks.sizes) < 0.8)
    return saturated


def _stands_apart(blocks: Blocks, major: BoolArray) -> BoolArray:
    """Whether each block favours its own members as the `major` ones do, or shuns them if they do."""
    own = blocks.connectivity.diagonal()
    assortative = own[major].mean() >= blocks.connectivity[np.ix_(major, major)].mean()
    others = major & ~np.eye(blocks.count, dtype=bool)
    if assortative:
        return np.asarray(own > 1.3 * blocks.connectivity.max(axis=1, where=others, initial=0))
    return np.asarray(1.3 * own < blocks.connectivity.min(axis=1, where=others, initial=1))


def needs_correction(blocks: Blocks) -> bool:
    """Whether ordinary vertices, and not just outliers, vary in degree more than a block model allows."""
    degrees, labels, kept = blocks.degrees, blocks.labels, blocks.kept
    centres = np.array([np.median(degrees[kept & (labels == label)]) for label in range(blocks.count)])
    for _ in range(3):
        deviations = (degrees - centres[labels]) / np.sqrt(
            np.maximum(centres * (1 - centres / kept.sum()), 1)[labels]
        )
        near = kept & (np.abs(deviations) < 3.5)
        counts = np.bincount(labels[near], minlength=blocks.count)
        totals = np.bincount(labels[near], degrees[near], blocks.count)
        centres = np.where(counts > 0, totals / np.maximum(counts, 1), centres)
    if 2 * near.sum() < kept.sum() or np.mean(deviations[near] ** 2) > 2:
        return True
    # Where most degrees are small, real variation shows only as an unbroken tail of well-behaved hubs.
    hubs = deviations > 3
    behaved = hubs & kept & (blocks.surprise(labels) < 2)
    unbroken = (behaved & (deviations < 6)).sum() > max(0.02 * len(kept), 2, 0.25 * hubs.sum())
    return bool(unbroken and behaved.sum() > 0.8 * hubs.sum())


def unplaceable(blocks: Blocks) -> BoolArray:
    """With degree correction, a vertex with no links to kept ones fits every community equally."""
    return np.asarray((blocks.degrees == 0) & blocks.corrected)


def _best_fitting(blocks: Blocks, labels: IntArray, outliers: int | None, hold: bool) -> BoolArray:
    surprise = blocks.surprise(labels)
    proven = np.log10(len(labels) / FALSE_DISCOVERY_RATE)
    # Suspects were picked out as a group, so each needs less evidence of its own.
    surprise[blocks.suspects & (surprise > (3 if blocks.corrected else 1.5))] += proven
    surprise[unplaceable(blocks)] = proven
    order = np.argsort(-surprise, kind="stable")
    if outliers is None:
        outliers = _count_outliers(10 ** -surprise[order], blocks.corrected)
    if hold:
        best_of_each = len(order) - 1 - np.unique(labels[order][::-1], return_index=True)[1]
        order = np.delete(order, best_of_each)
    kept = np.ones(len(labels), dtype=bool)
    kept[order[:outliers]] = False
    return kept


def _count_outliers(chances: FloatArray, cautious: bool) -> int:
    """How many of the ascending p-values are outliers: always under half, and none unless some stand out."""
    ranks = np.arange(1, (len(chances) + 1) // 2)
    by_chance = len(chances) * chances[: len(ranks)]
    # Benjamini and Hochberg (1995).
    certain = int(ranks[by_chance <= FALSE_DISCOVERY_RATE * ranks].max(initial=0))
    # Less certain ones are added while they are clearly more often right than wrong.
    gains = ranks - certain - 3 * by_chance
    clear = gains > 3 * np.sqrt(by_chance) + 2
    return certain if cautious or not clear.any() else int(ranks[gains.argmax()])


def _merge_losses(arcs: FloatArray, sizes: FloatArray, corrected: bool) -> FloatArray:
    """The log-likelihood that is lost by joining each two communities."""
    weights = np.maximum(arcs.sum(axis=1), 1e-9) if corrected else sizes
    pairs = np.outer(weights, weights) - np.diag(sizes) * (not corrected)

    def likelihood(found: FloatArray, trials: FloatArray) -> FloatArray:
        rate = found / np.maximum(trials, 1e-18)
        value: FloatArray = special.xlogy(found, rate)
        return value if corrected else value + special.xlog1py(trials - found, -rate)

    cells = likelihood(arcs, pairs)
    # [a, b, c] is the loss in the links from a and b to c.
    towards = cells[:, None] + cells - likelihood(arcs[:, None] + arcs, pairs[:, None] + pairs)
    own = np.einsum("aba->ab", towards)
    joined = likelihood(*(np.add.outer(m.diagonal(), m.diagonal()) + 2 * m for m in (arcs, pairs)))
    inside = (np.add.outer(cells.diagonal(), cells.diagonal()) + 2 * cells - joined) / 2
    losses: FloatArray = towards.sum(axis=2) - own - own.T + inside
    np.fill_diagonal(losses, np.inf)
    return losses
