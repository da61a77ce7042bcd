"""How many places as good as a result chance would put in a graph with the host's types and clustering."""

import numpy as np

from ...model.arrays import FloatArray, IntArray
from ..kernels.adjacency import Adjacency, degree, mix, seek
from ..kernels.compiled import compiled
from .compare import Compared
from .index import Index
from .ratios import AMOUNT

_SAMPLE = 100_000


def surprise(compared: Compared) -> FloatArray:
    """Minus the logarithm of that number, for each mapping. It is negative for what occurs everywhere."""
    shape, ratios = compared.shape, compared.ratios
    index, types, rules = shape.index, shape.adjacency.types, shape.rules
    counts = np.maximum(rules.spans[types, 2], 1)
    choices = np.where(compared.wrong_type, np.log(index.size), np.log(counts)) * compared.present
    triples, entries = index.remembered("triples", lambda: _triples(index))
    ends, pair_of = shape.pairs
    # The chance of the rarest edge of each pair, between two vertices of the right types.
    wanted = np.column_stack([types[shape.sources], shape.kinds, types[shape.targets]])
    distinct, which = np.unique(wanted, axis=0, return_inverse=True)
    tables = rules.accepts_type, rules.accepts_kind, rules.accepts_type
    found = np.array(
        [
            entries @ np.all([t[w][c] for t, w, c in zip(tables, row, triples, strict=True)], axis=0)
            for row in distinct
        ]
    )
    chances = np.minimum(
        np.maximum(found[which.ravel()], 1) / counts[shape.sources] / counts[shape.targets], 1
    )
    mean_chance = min(max(len(index.adjacency.kinds), 1) / index.size**2, 1)
    wrong = np.any(list(compared.wrong_edges.values()), axis=0)
    wrong |= compared.wrong_type[:, shape.sources] | compared.wrong_type[:, shape.targets]
    log_chances = np.zeros((len(compared.images), len(ends)))
    rows, edges = np.nonzero(compared.matched)
    each = np.where(wrong[rows, edges], np.maximum(mean_chance, chances[edges]), chances[edges])
    np.minimum.at(log_chances, (rows, pair_of[edges]), np.log(each))
    # An edge that closes a cycle is at least as likely as one that closes a triangle.
    linked, placed = np.count_nonzero(log_chances, axis=1), compared.present.sum(axis=1)
    closing, typical = np.maximum(linked - placed + 1, 0), log_chances.sum(axis=1) / np.maximum(linked, 1)
    clustering = index.remembered("clustering", lambda: _clustering(index.adjacency, _SAMPLE // 10))
    closed = closing * np.maximum(np.log(max(clustering, mean_chance)) - typical, 0)
    # Each difference could have been in several places.
    differences = len(ends) - linked + compared.wrong_type.sum(axis=1)
    ways = differences * (1 + np.log((len(ends) + shape.size) / np.maximum(differences, 1)))
    alike = np.maximum(ratios.edges[:, 1] - 2 * compared.edge_costs[..., 0], 0) * compared.matched / AMOUNT
    expected: FloatArray = (
        choices.sum(axis=1) + log_chances.sum(axis=1) + closed + ways - alike @ ratios.edges[:, 0]
    )
    return -expected


def _triples(index: Index) -> tuple[IntArray, FloatArray]:
    """The distinct (type, kind, neighbour's type) of a sample of the entries, and the number of each."""
    host = index.adjacency
    step = 1 + len(host.kinds) // _SAMPLE
    entries = np.arange(0, len(host.kinds), step)
    owners = np.searchsorted(host.starts, entries, "right") - 1
    extent = len(index.type_starts), index.n_kinds, len(index.type_starts)
    keys = np.ravel_multi_index(
        (host.types[owners], host.kinds[entries], host.types[host.neighbours[entries]]), extent
    )
    distinct, counts = np.unique(keys, return_counts=True)
    return np.array(np.unravel_index(distinct, extent)), counts * float(step)


@compiled
def _clustering(host: Adjacency, draws: int) -> float:
    """The share of a sample of two-edge paths whose ends are joined."""
    paths = closed = 0
    for draw in range(draws if len(host.kinds) else 0):
        middle = host.neighbours[mix(draw, 0) % len(host.kinds)]
        first = host.neighbours[host.starts[middle] + mix(draw, 1) % degree(host, middle)]
        last = host.neighbours[host.starts[middle] + mix(draw, 2) % degree(host, middle)]
        if first != last and first != middle and last != middle:
            entry = seek(host, first, last)
            paths, closed = (
                paths + 1,
                closed + (entry < host.starts[first + 1] and host.neighbours[entry] == last),
            )
    return closed / max(paths, 1)
