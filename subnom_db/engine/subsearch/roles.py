"""Tell communities from blocks of outliers that act alike. Both are valid blocks, so no likelihood can."""

import numpy as np
from scipy import special

from ...model.arrays import BoolArray, FloatArray
from .misfit import weighted_median
from .mixture import Mixture

_SMALLEST_COMMUNITY = 4
# Shares of the typical block's preference, and of its degree.
_INDIFFERENT = 0.12
_IDLE = 0.15
# How many times a community's bond to itself differs from those to others.
_APART = 1.3


def indifferent(model: Mixture) -> BoolArray:
    """The blocks that link to all others of a type alike, where most vertices have clear favourites."""
    degrees = model.counts[1:].sum(axis=(0, 2)) / model.sizes
    # A block with next to no links favours nobody either, whatever its few links say.
    idle = (degrees < _IDLE * _typical(model, degrees)) & (not model.corrected)
    judges = ~model.background
    # Outliers that link alike would make each other look choosy, so the second pass leaves them out.
    for _ in range(2):
        alike = (model.types[:, None] == model.types) & judges[:, None] & judges
        pooled = (
            (model.counts @ alike) / np.maximum(model.possible_links @ alike, 1e-12) * model.possible_links
        )
        divergence = special.kl_div(model.counts, pooled + 1e-12)[..., judges].sum(axis=(0, 2))
        preference = divergence / np.maximum(model.counts[1:, :, judges].sum(axis=(0, 2)), 1)
        unwanted = _minority(
            model, model.background | idle | (preference < _INDIFFERENT * _typical(model, preference))
        )
        judges = ~unwanted
    return unwanted


def implausible(model: Mixture) -> BoolArray:
    """The blocks that are tiny, or that are small and lack the bond to their own that the large ones have."""
    sizes, typical = model.sizes, _typical(model, model.sizes)
    # Where there are outliers, some of them resemble each other by chance.
    share = 0.1 if model.kept.mean() < 0.95 and not model.corrected else 0.01
    tiny = sizes < np.minimum(np.maximum(_SMALLEST_COMMUNITY, share * typical), typical)
    major = (2 * sizes >= typical) & ~model.background
    bonds = model.bonds / model.possible_links
    others, own = major & ~np.eye(model.count, dtype=bool), bonds.diagonal()
    favours = own > _APART * bonds.max(axis=1, where=others, initial=0)
    shuns = _APART * own < bonds.min(axis=1, where=others, initial=np.inf)
    for apart in (favours, shuns):
        if apart[major].all():
            return _minority(model, tiny | (~major & ~apart & ~model.background))
    return _minority(model, tiny)


def _typical(model: Mixture, values: FloatArray) -> FloatArray:
    """For each block, the value of the median vertex of its type, outside the background."""
    weights = model.sizes * np.where(model.background, 1e-9, 1)
    return np.array([weighted_median(values, weights * (model.types == code)) for code in model.types])


def _minority(model: Mixture, unwanted: BoolArray) -> BoolArray:
    """`unwanted`, in the types where most vertices are not."""
    alike = model.types[:, None] == model.types
    return np.asarray(unwanted & (2 * (alike @ (model.sizes * unwanted)) < alike @ model.sizes))
