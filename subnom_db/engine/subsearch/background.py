"""Outliers that link to everyone alike. Each may look ordinary, but as one more block they show."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from ...model.arrays import FloatArray
from .merging import block_price, joining
from .misfit import mixed_share
from .mixture import Mixture
from .roles import indifferent

# How many times the mean degree the members of a new background block are first taken to have.
_ACTIVITY = (0.02, 0.3, 0.6, 1.0, 1.7, 3.0, 6.0)
_MOST_BLOCKS = 3
_LEAST_SHARE = 0.08
_WORTH_TRYING = 1.5


def with_background(model: Mixture, share: float | None) -> Mixture:
    """`model`, fitted, with the background blocks that pay their price. `share` is what the user expects."""
    price = np.log(model.kept.sum())
    for block in np.flatnonzero(model.background)[::-1]:
        if _is_doubtful(model, block):
            host = np.argmax(model.sizes * ~model.background * (model.types == model.types[block]))
            without = model.joined(joining(model.count, block, int(host))).fitted()
            model = without if without.likelihood > model.likelihood - price else model
    while model.background.sum() < _MOST_BLOCKS and not model.links.types.any():
        expected = share if share and not model.background.any() else None
        gain, beliefs = max(_proposals(model, expected), key=lambda proposal: proposal[0])
        if gain < _WORTH_TRYING and not expected:
            break
        larger = _with_block(model, beliefs).fitted(share=expected)
        minority = larger.sizes[larger.background].sum() < larger.sizes.sum() / 2
        if minority and larger.likelihood > model.likelihood + (-2 if expected else price):
            model = larger
        else:
            model = _freed(larger, larger.count - 1, model.likelihood + block_price(model)) or model
            break
    for block in np.flatnonzero(model.background):
        if _is_doubtful(model, block):
            model = _freed(model, block, model.likelihood + block_price(model) / 2) or model
    return model


def _freed(model: Mixture, block: int, bar: float) -> Mixture | None:
    """With `block` as a community, if the likelihood passes `bar`. A weak one first shows by its degree."""
    freed = replace(model, background=model.background & (np.arange(model.count) != block)).fitted()
    sizeable = freed.sizes[block] > _LEAST_SHARE * freed.sizes.sum()
    return freed if freed.likelihood > bar and sizeable and not indifferent(freed)[block] else None


def _is_doubtful(model: Mixture, block: int) -> bool:
    beliefs = model.beliefs[:, block]
    return bool(beliefs @ beliefs < 0.9 * beliefs.sum() or beliefs.sum() < 3)


def _proposals(model: Mixture, share: float | None) -> Iterator[tuple[float, FloatArray]]:
    """What each sort of background block would gain, and the beliefs in it.

    Its links are like the average one, at some level of activity, or like those between communities.
    """
    links, kept = model.links, model.kept
    assert model.evidence is not None
    degrees, others = links.degrees_to(kept)[kept], kept.sum() - 1
    cells = model.counts[1:] + 1e-9
    sorts = [(activity * degrees.mean() / others, cells.sum(axis=(1, 2))) for activity in _ACTIVITY]
    if model.count > 1:
        between = 1 - np.eye(model.count)
        totals = (cells * between).sum(axis=(1, 2))
        sorts.append((totals.sum() / (model.possible_links * between).sum(), totals))
    for number, (chance, totals) in enumerate(sorts):
        chance, by_kind = np.clip(chance, 1e-12, 1 - 1e-6), 0
        if len(totals) > 1:
            by_kind = (links.valued(np.log(totals / totals.sum())[links.kinds - 1]) @ kept)[kept]
        missing = (others - degrees) * np.log1p(-chance) if model.is_complete else -others * chance
        log_ratios = degrees * np.log(chance) + by_kind + missing - model.evidence[kept]
        found, gain = mixed_share(log_ratios)
        beliefs = np.zeros(len(kept), dtype=np.float32)
        beliefs[kept] = special.expit(log_ratios + special.logit(share or max(found, 0.02)))
        # Where nothing gains, a block that the user expects starts at the mean degree.
        yield gain + _WORTH_TRYING * (number == _ACTIVITY.index(1) and share is not None), beliefs


def _with_block(model: Mixture, beliefs: FloatArray) -> Mixture:
    """With one more background block, whose links are first those of its likely members, spread evenly."""
    pairs = model.pairs
    both = np.column_stack([model.beliefs * (1 - beliefs[:, None]), beliefs])
    sizes = both.sum(axis=0, dtype=np.float64)
    kept_share = sizes[:-1] / model.sizes
    counts = np.zeros((len(model.counts), model.count + 1, model.count + 1))
    counts[:, :-1, :-1] = model.counts * np.outer(kept_share, kept_share)
    by_kind = np.bincount(
        pairs.kinds, np.repeat(beliefs, pairs.degrees) * model.kept[pairs.matrix.indices], len(counts)
    )
    counts[:, -1] = np.outer(by_kind, sizes / sizes.sum())
    counts[:, :, -1] = counts[model.links.mirrors, -1]
    return Mixture(model.links, False, model.kept, both, counts, np.r_[model.background, True])
