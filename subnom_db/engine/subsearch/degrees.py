"""Whether degrees vary within communities by nature, or only because of outliers."""

import numpy as np
from scipy import special, stats

from ...model.arrays import FloatArray, groups
from .misfit import measure_misfit
from .mixture import Mixture

# Variances of degrees, over what a plain block model allows.
_PLAINLY_UNEVEN = 3
_UNEVEN = 1.15
_GLARING = 12
# Below this mean degree, uneven degrees can show only as a tail of hubs.
_FEW_LINKS = 15


def are_uneven(rough: Mixture) -> bool:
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
    if _has_natural_hubs(plain, misfit, degrees):
        return True
    background = plain.beliefs[:, ~ordinary].sum(axis=1)
    if plain.is_complete or background @ background >= 0.9 * background.sum():
        return False
    # A background that shades into the communities may be no more than the tail of their degrees.
    guess = np.where(background < 1, beliefs.argmax(axis=1), np.arange(len(degrees)) % beliefs.shape[1])
    corrected = Mixture.of(plain.links, np.where(plain.kept, guess, -1), corrected=True).fitted()
    found = degrees[plain.kept]
    centres = (corrected.beliefs @ (corrected.volumes / corrected.sizes))[plain.kept]
    # The corrected likelihood takes each degree as given, so their own chance is put in its place.
    given = special.xlogy(found, found).sum() - stats.poisson.logpmf(found, found).sum()
    return bool(corrected.likelihood + given + _overdispersed(found, centres) > plain.likelihood)


def _has_natural_hubs(plain: Mixture, misfit: FloatArray, degrees: FloatArray) -> bool:
    """Whether most of the outliers differ from their communities only by having more links."""
    mean = degrees[plain.kept].mean()
    hubs = (misfit > 0) & (degrees > mean + 2 * np.sqrt(mean))
    if mean > _FEW_LINKS or hubs.sum() < max(0.005 * len(hubs), 4):
        return False
    proportions = measure_misfit(Mixture.of(plain.links, plain.labels, corrected=True)).log_odds
    natural = hubs & (proportions < 0)
    return bool(natural.sum() > 0.7 * hubs.sum() and (misfit[natural] < _GLARING).mean() > 0.4)


def _overdispersed(degrees: FloatArray, means: FloatArray) -> float:
    """The best log-likelihood of negative binomial degrees."""
    shapes = np.geomspace(0.5, 100, 10)
    return max(float(stats.nbinom.logpmf(degrees, shape, shape / (shape + means)).sum()) for shape in shapes)
