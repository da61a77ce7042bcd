"""Judgements that no likelihood can make, since outliers that act alike are a valid block too.

Which blocks are communities, and whether degrees vary by nature or only because of outliers, are decided by
what most vertices do: by definition, most are ordinary.
"""

import numpy as np
from scipy import special

from ...model.arrays import BoolArray, FloatArray, groups
from .misfit import GLARING, measure_misfit, weighted_median
from .mixture import Mixture

_SMALLEST_COMMUNITY = 4
_INDIFFERENT = 0.13
"""A block favours nobody if its preference, or its degree, is under this share of the typical block's."""
_SELF_CONTRAST = 1.3
"""How many times a community's density within differs from its densities to the others."""
_PLAINLY_UNEVEN, _UNEVEN = 3, 1.15
"""The variance of degrees over what a plain block model allows, with the outliers and without."""
_SPARSE_DEGREE = 15
"""Below this mean degree, uneven degrees can show only as a tail of hubs."""


def indifferent(model: Mixture) -> BoolArray:
    """The blocks that link to all others of a type alike, where most vertices have clear favourites."""
    degrees = model.counts[1:].sum(axis=(0, 2)) / model.sizes
    # A block with next to no links favours nobody either, whatever its few links say.
    idle = (degrees < _INDIFFERENT * _typical(model, degrees)) & (not model.corrected)
    ordinary = ~model.background
    # Outliers that link alike would make each other look choosy, so the second pass leaves them out.
    for _ in range(2):
        alike = (model.types[:, None] == model.types) & ordinary[:, None] & ordinary
        pooled = (
            (model.counts @ alike) / np.maximum(model.possible_links @ alike, 1e-12) * model.possible_links
        )
        divergence = special.kl_div(model.counts, pooled + 1e-12)[..., ordinary].sum(axis=(0, 2))
        preference = divergence / np.maximum(model.counts[1:, :, ordinary].sum(axis=(0, 2)), 1)
        unwanted = _minority(
            model, model.background | idle | (preference < _INDIFFERENT * _typical(model, preference))
        )
        ordinary = ~unwanted
    return unwanted


def implausible(model: Mixture) -> BoolArray:
    """The blocks that are tiny, or that are small and unlike the large ones in how they link within."""
    sizes, typical = model.sizes, _typical(model, model.sizes)
    # Where there are outliers, some of them resemble each other by chance.
    share = 0.1 if model.kept.mean() < 0.95 and not model.corrected else 0.01
    tiny = sizes < np.minimum(np.maximum(_SMALLEST_COMMUNITY, share * typical), typical)
    major = (2 * sizes >= typical) & ~model.background
    densities = model.weighted_counts / model.possible_links
    others, own = major & ~np.eye(model.count, dtype=bool), densities.diagonal()
    favours = own > _SELF_CONTRAST * densities.max(axis=1, where=others, initial=0)
    shuns = _SELF_CONTRAST * own < densities.min(axis=1, where=others, initial=np.inf)
    for apart in (favours, shuns):
        if apart[major].all():
            return _minority(model, tiny | (~major & ~apart & ~model.background))
    return _minority(model, tiny)


def degrees_are_uneven(rough: Mixture) -> bool:
    """Whether even the middle half of each block's degrees is far wider than a block model allows."""
    degrees, spreads = rough.weights[rough.kept], []
    for members in groups(rough.labels[rough.kept]):
        middle = np.median(degrees[members])
        spreads.append((degrees[members] - middle) ** 2 / max(middle * (1 - middle / len(degrees)), 1))
    return bool(np.median(np.concatenate(spreads)) > _PLAINLY_UNEVEN * special.chdtri(1, 0.5))


def correction_explains(plain: Mixture, misfit: FloatArray) -> bool:
    """Whether degree correction suits the graph better than this plain fit, with its outliers."""
    if plain.links.is_all_linked:
        return False
    degrees, ordinary = plain.links.degrees_to(plain.kept), ~plain.background
    chances = plain.counts[1:].sum(axis=0) / np.maximum(plain.exposures, 1e-9)
    means = plain.counts[1:].sum(axis=(0, 2)) / plain.sizes
    variances = (chances * np.maximum(1 - chances, 0)) @ plain.sizes
    beliefs = plain.beliefs[:, ordinary]
    squares = (
        degrees**2 @ beliefs - 2 * means[ordinary] * (degrees @ beliefs) + (means**2 * plain.sizes)[ordinary]
    )
    size = plain.sizes[ordinary].sum()
    # The more links there are, the more a few mild outliers add, and the more true unevenness would.
    slack = 4 / np.sqrt(size) + min(degrees.mean() / 200, 0.5)
    if squares.sum() > (_UNEVEN + slack) * ((variances + 0.1) * plain.sizes)[ordinary].sum():
        return True
    return _has_natural_hubs(plain, misfit, degrees)


def _has_natural_hubs(plain: Mixture, misfit: FloatArray, degrees: FloatArray) -> bool:
    """Whether most of the outliers differ from their communities only by having more links."""
    mean = degrees[plain.kept].mean()
    hubs = (misfit > 0) & (degrees > mean + 2 * np.sqrt(mean))
    if mean > _SPARSE_DEGREE or hubs.sum() < max(0.005 * len(hubs), 4):
        return False
    proportions = measure_misfit(Mixture.of(plain.links, plain.labels, corrected=True)).log_odds
    natural = hubs & (proportions < 0)
    return bool(natural.sum() > 0.7 * hubs.sum() and (misfit[natural] < GLARING).mean() > 0.4)


def _typical(model: Mixture, values: FloatArray) -> FloatArray:
    """For each block, the value of the median vertex of its type, outside the background."""
    weights = model.sizes * np.where(model.background, 1e-9, 1)
    return np.array([weighted_median(values, weights * (model.types == code)) for code in model.types])


def _minority(model: Mixture, unwanted: BoolArray) -> BoolArray:
    """`unwanted`, in the types where most vertices are not."""
    alike = model.types[:, None] == model.types
    return np.asarray(unwanted & (2 * (alike @ (model.sizes * unwanted)) < alike @ model.sizes))
