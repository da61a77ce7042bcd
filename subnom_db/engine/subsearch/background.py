"""Outliers that link to everyone alike. Each may look ordinary, but as one more block they show.

This is the block model with a background class of noise vertices. Each such block is proposed from the
vertices' likelihood ratios, fitted with the rest, and kept if it gains more than a penalty.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import special

from ...model.arrays import FloatArray
from ..limits import CLEANING_ROUNDS
from .merging import block_penalty
from .misfit import mixed_share
from .mixture import Mixture
from .roles import indifferent

_ACTIVITY_LEVELS = (0.02, 0.3, 0.6, 1.0, 1.7, 3.0, 6.0)
"""How many times the mean degree the members of a new background block are first taken to have."""
_LEAST_GAIN = 0.5
"""The log-likelihood that a proposal must gain, before any fitting, to be fitted."""
_SMALLEST_FREED = 0.08
"""The least share of the vertices in a background block that may turn out to be a community."""


def with_background(model: Mixture) -> Mixture:
    """`model`, which is fitted, with the background blocks that are worth their parameters."""
    for block in np.flatnonzero(model.background):
        model = _as_community_if_likelier(model, block)
    while model.background.sum() < CLEANING_ROUNDS and not model.links.types.any():
        gain, beliefs = max(_proposals(model), key=lambda proposal: proposal[0])
        if gain < _LEAST_GAIN:
            break
        larger = _with_block(model, beliefs).fitted()
        # A weak community first shows by its degree, as a background block whose members are unsure.
        freed = _as_community_if_likelier(larger, larger.count - 1)
        if freed is not larger and freed.likelihood > model.likelihood + block_penalty(model):
            return freed
        # The block's two parameters cost half of their BIC penalty. Where outliers cannot be told one by
        # one, missing the block biases Γ̂ far more than a needless one does.
        minority = larger.sizes[larger.background].sum() < larger.sizes.sum() / 2
        if not minority or larger.likelihood <= model.likelihood + np.log(model.kept.sum()) / 2:
            break
        model = larger
    return model


def _as_community_if_likelier(model: Mixture, block: int) -> Mixture:
    beliefs = model.beliefs[:, block]
    if beliefs @ beliefs >= 0.9 * beliefs.sum():
        return model
    freed = replace(model, background=model.background & (np.arange(model.count) != block)).fitted()
    likelier = freed.likelihood > model.likelihood + block_penalty(model) / 2
    sizeable = freed.sizes[block] > _SMALLEST_FREED * freed.sizes.sum()
    return freed if likelier and sizeable and not indifferent(freed)[block] else model


def _proposals(model: Mixture) -> Iterator[tuple[float, FloatArray]]:
    """For each level of activity, what a background block would gain, and the beliefs in it."""
    links, kept = model.links, model.kept
    assert model.evidence is not None
    degrees, others = links.degrees_to(kept)[kept], kept.sum() - 1
    totals, by_kind = model.counts[1:].sum(axis=(1, 2)) + 1e-9, 0
    if len(totals) > 1:
        by_kind = (links.valued(np.log(totals / totals.sum())[links.kinds - 1]) @ kept)[kept]
    for activity in _ACTIVITY_LEVELS:
        chance = np.clip(activity * degrees.mean() / others, 1e-12, 1 - 1e-6)
        missing = (others - degrees) * np.log1p(-chance) if model.is_complete else -others * chance
        log_ratios = degrees * np.log(chance) + by_kind + missing - model.evidence[kept]
        share, gain = mixed_share(log_ratios)
        beliefs = np.zeros(len(kept), dtype=np.float32)
        beliefs[kept] = special.expit(log_ratios + special.logit(max(share, 0.02)))
        yield gain, beliefs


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
