"""A block's part in its graph, in a few numbers that need no alignment."""

from collections.abc import Sequence

import numpy as np

from ...model.arrays import FloatArray
from ...model.graph import Graph, Subgraph
from .matrices import arcs_of, indicators, inverse

_OWN, _SET_IN = slice(0, 2), slice(2, None)


def role_delta(examples: Sequence[Subgraph], candidates: Sequence[Subgraph]) -> FloatArray:
    """Compares size and density and, where both have surroundings, how they are tied to the rest."""
    roles = _roles([*examples, *candidates])
    surrounded = np.array([block.size < block.host.n_vertices for block in (*examples, *candidates)])
    theirs, distance = roles[len(examples) :], np.empty((len(examples), len(candidates)))
    for row, squares in enumerate((theirs - ours) ** 2 for ours in roles[: len(examples)]):
        both = surrounded[row] & surrounded[len(examples) :]
        distance[row] = np.sqrt(np.where(both, squares[:, _SET_IN].sum(axis=1), squares[:, _OWN].sum(axis=1)))
    return (distance / (1 + distance)).round(6)


def _roles(blocks: Sequence[Subgraph]) -> FloatArray:
    rows_of: dict[Graph, list[int]] = {}
    for row, block in enumerate(blocks):
        rows_of.setdefault(block.host, []).append(row)
    found = np.zeros((len(blocks), 7))
    for host, rows in rows_of.items():
        whole = Subgraph.whole(host)
        arcs = arcs_of(whole).astype(np.float64).sqrt()
        sets = indicators(whole, [blocks[row] for row in rows]).astype(np.float64)
        size = np.maximum(sets.sum(axis=1), 1)
        leaving, entering = sets @ arcs.sum(axis=1), sets @ arcs.sum(axis=0)
        inside = (sets @ arcs).multiply(sets).sum(axis=1)
        per_volume = inverse(leaving + entering)
        found[rows] = np.column_stack(
            [
                np.log(size),
                np.log1p(inside / size),
                np.log(size / max(host.n_vertices, 1)),
                2 * np.sqrt(2 * inside * per_volume),
                np.log(0.1 + (leaving + entering) / size * inverse(2 * arcs.sum()) * host.n_vertices),
                2 * (leaving - entering) * per_volume,
                np.log1p(inside / size * inverse(arcs.sum()) * host.n_vertices),
            ]
        )
    return found
