"""Scores every vertex by several kinds of evidence, weighted by how well each finds a member left out."""

import numpy as np
from scipy.special import softmax

from ...model.arrays import FloatArray
from ..calibration.checks import Folds
from ..kernels.walks import pagerank
from .region import Region

PRIOR = {
    "nearness": (0.3, 0.15),
    "degree": (-0.3, 0.2),
    "embedding": (4.6, 0.8),
    "broad embedding": (1.0, 0.8),
    "communities": (4.0, 0.8),
    "shared neighbours": (0.5, 0.8),
    "role": (5.6, 0.8),
}
"""The mean and deviation of each kind's weight. `python -m benchmarks.refit_expansion` fits the means."""
_EDGE_TYPE = (0.0, 10.0)
# One or two vertices that do not belong say little about what else does not.
_NON_MEMBERS_PRIOR = 2


def edge_evidence(region: Region, folds: Folds) -> dict[str, FloatArray]:
    """For each kind, (vertices of the region, folds). It is 0 for a vertex that is far from the answers."""
    rows = np.minimum(np.searchsorted(region.vertices, folds.vertices), len(region.vertices) - 1)
    seen = folds.seen & (region.vertices[rows] == folds.vertices)[:, None]
    yes, no = np.zeros((2, len(region.vertices), seen.shape[1]), dtype=np.float32)
    np.add.at(yes, rows[folds.is_member], seen[folds.is_member])
    np.add.at(no, rows[~folds.is_member], seen[~folds.is_member])
    yes /= yes.sum(axis=0)
    contrast = yes - no / (no.sum(axis=0) + _NON_MEMBERS_PRIOR)
    found = {
        "nearness": np.log1p(pagerank(region.links, yes) * len(yes) / region.share),
        "degree": np.log1p(region.degree / 10)[:, None] * np.ones_like(yes),
    }
    return found | {kind: rows @ (rows.T @ contrast) for kind, rows in region.resemblances.items()}


def fitted_weights(evidence: dict[str, FloatArray], region: Region, folds: Folds, outside: int) -> FloatArray:
    """The weights under which a hidden member is likeliest to be the vertex drawn, out of the unanswered.

    It is a conditional logit with a normal prior. `outside` vertices have no evidence.
    """
    mean, deviation = np.array([PRIOR.get(kind, _EDGE_TYPE) for kind in evidence]).T
    weights: FloatArray = mean.copy()
    terms = np.stack(list(evidence.values())).T
    terms = np.concatenate([terms, np.zeros_like(terms[:, :1])], axis=1)[1:].astype(np.float64)
    rows = np.searchsorted(region.vertices, folds.vertices[folds.is_member])
    hidden_in = folds.hidden_in[folds.is_member]
    if not hidden_in.any():
        return weights
    counts = np.bincount(hidden_in, minlength=len(terms) + 1)[1:]
    offsets = np.zeros(terms.shape[:2])
    offsets[:, rows], offsets[:, -1] = -1e3 * folds.seen[folds.is_member, 1:].T, np.log(outside + 1e-9)
    drawn = terms[hidden_in - 1, rows].sum(axis=0)
    for _ in range(8):
        chances = softmax(terms @ weights + offsets, axis=1)
        expected = np.einsum("fv,fvk->fk", chances, terms)
        flat = terms.reshape(-1, len(weights))
        curvature = (flat.T * (chances * counts[:, None]).ravel()) @ flat - (expected.T * counts) @ expected
        slope = drawn - counts @ expected - (weights - mean) / deviation**2
        weights += 0.6 * np.linalg.solve(curvature + np.diag(deviation**-2), slope)
    return weights
