"""Spammers in a graph whose degrees vary: vertices that link to others at random.

It is a likelihood ratio between two mixtures of the usual ways in which graphs grow: triadic closure,
preferential attachment, and uniform attachment, of which spam has far more.

An ordinary link goes to a neighbour's neighbour, or to a well-linked vertex in the same kind of place as
the other neighbours. Each link is predicted from the others, so spammers that form a block gain nothing.
Where links have a direction, a vertex answers only for those that it sends.
"""

import numpy as np
from scipy import sparse, special

from ...model.arrays import BoolArray, FloatArray, IntArray
from .links import LabelledLinks
from .mixture import Mixture

_ORDINARY_RANDOM = 0.05
"""The share of its links that an ordinary vertex sends at random."""
_SPAMMERS = {0.35: 0.02, 0.7: 0.28, 1.0: 0.7}
"""The share of its links that a spammer sends at random, and how common each such share is."""
_CLOSING = (0.0, 0.3, 0.8)
"""How much of the rest goes to neighbours' neighbours. The graph says how common each of these is."""
_LEAST_REACH, _STRAYING = 0.3, 0.15
"""The least share of the graph that a directory covers, and the share of its links that go elsewhere."""
_FEW_LINKS = 4
"""Up to this degree, the graph's own degree distribution says how readily a vertex gains a link."""
_PRIOR_SHARE, _MOST_SHARE = 1e-3, 0.04
"""The bounds on the estimated share of spammers."""


def spam_log_odds(links: LabelledLinks, model: Mixture | None = None) -> FloatArray:
    """For every vertex, by its links to those that `model` keeps. Without one, places are left aside."""
    kept = np.ones(links.size, dtype=bool) if model is None else model.kept
    counted = kept[links.matrix.indices]
    rows = np.repeat(np.arange(links.size, dtype=np.int32), links.degrees)[counted]
    columns, kinds = links.matrix.indices[counted], links.kinds[counted]
    sent = links.outgoing[kinds]
    received = np.bincount(rows[links.outgoing[links.mirrors][kinds]], minlength=links.size)
    # These are ratios to the chance of drawing that neighbour at random from its type.
    by_degree = _degree_ratios(received, links.types, kept[rows] & sent, columns)
    by_block, *as_directory = [np.ones(1)] if model is None else _block_ratios(model, rows, columns)
    cells = rows.astype(np.int64) * (links.types.max() + 1) + links.types[columns]
    by_closing = links.triangles.resource_allocation[counted] * np.bincount(links.types)[links.types[columns]]
    by_closing /= np.maximum(np.bincount(cells)[cells] - 1, 1)

    def likelihoods(random: float, closing: float, by_place: FloatArray) -> FloatArray:
        ratios = random + (1 - random) * ((1 - closing) * by_place + closing * by_closing)
        return np.asarray(np.bincount(rows, np.log(ratios) * sent, links.size))

    usual = by_degree * by_block
    kinds_of_ordinary = [likelihoods(_ORDINARY_RANDOM, closing, usual) for closing in _CLOSING]
    kinds_of_ordinary += [likelihoods(_ORDINARY_RANDOM, 0, each) for each in as_directory]
    spamming = special.logsumexp(
        [likelihoods(random, _CLOSING[1], usual) for random in _SPAMMERS],
        axis=0,
        b=np.c_[list(_SPAMMERS.values())],
    )
    shares = np.ones((len(kinds_of_ordinary) + 1, 1))
    for _ in range(5):
        beliefs = special.softmax(np.vstack([*kinds_of_ordinary, spamming]) + np.log(shares), axis=0)
        shares = beliefs.sum(axis=1, keepdims=True) + 1
    ordinary = special.logsumexp(kinds_of_ordinary, axis=0, b=shares[:-1] / shares[:-1].sum())
    log_ratios = spamming - ordinary
    # Some types of vertex, such as depots or categories, link at random by nature.
    by_nature = np.bincount(links.types, log_ratios > 1) >= 0.4 * np.bincount(links.types)
    log_ratios[by_nature[links.types]] = 0
    # Where some are plain to see, others need less evidence.
    share = _PRIOR_SHARE
    for _ in range(4):
        plain = special.expit(log_ratios[log_ratios > 3] + np.log(share))
        share = np.clip(plain.sum() / links.size, _PRIOR_SHARE, _MOST_SHARE)
    return np.asarray(log_ratios + np.log(share))


def _degree_ratios(degrees: IntArray, types: IntArray, included: BoolArray, targets: IntArray) -> FloatArray:
    """How much likelier each target is to be reached by a link than by a random draw from its type.

    That goes by its degree without the link, if `degrees` has it `included`. So where no vertex lacks
    links, a leaf was not drawn at random.
    """
    frequencies = np.ones((types.max() + 1, _FEW_LINKS + 1))
    np.add.at(frequencies, (types, np.minimum(degrees, _FEW_LINKS)), 1)
    steps = np.ones(frequencies.shape)
    steps[:, :-2] = np.minimum(frequencies[:, 1:-1] / frequencies[:, :-2], 30)

    def pull(others: IntArray, of_types: IntArray) -> FloatArray:
        return np.asarray((others + 1) * steps[of_types, np.minimum(others, _FEW_LINKS)])

    means = np.bincount(types, pull(degrees, types)) / np.maximum(np.bincount(types), 1)
    return np.asarray(pull(degrees[targets] - included, types[targets]) / means[types[targets]])


def _block_ratios(model: Mixture, rows: IntArray, columns: IntArray) -> tuple[FloatArray, FloatArray]:
    """How well the far end's block suits a vertex's other neighbours, by being two steps from theirs.

    First as a ratio to drawing by volume. Then for a vertex, such as a directory, that keeps to the blocks
    which suit it, but links to the obscure as readily as to hubs.
    """
    arcs = model.counts.sum(axis=0) + 1e-3
    steps, volumes = arcs / arcs.sum(axis=1, keepdims=True), arcs.sum(axis=0)
    alike, two_steps = model.types[:, None] == model.types, steps @ steps
    favours = (two_steps / (two_steps @ alike) / (volumes / (volumes @ alike))).astype(np.float32)
    targets, ones = model.labels[columns], np.ones(len(rows), dtype=np.float32)
    sums = sparse.csr_array((ones, (rows, targets)), shape=model.beliefs.shape) @ favours
    degrees = np.bincount(rows, minlength=len(sums))
    others = np.maximum(sums[rows, targets] - favours.diagonal()[targets], 0)
    at_random = (model.sizes / model.sizes.sum()) @ favours
    reach = np.maximum((sums > degrees[:, None] * at_random) @ model.sizes / model.sizes.sum(), _LEAST_REACH)
    suits = others > (degrees[rows] - 1) * at_random[targets]
    return (others + 1) / degrees[rows], _STRAYING + (1 - _STRAYING) * suits / reach[rows]
