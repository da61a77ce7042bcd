"""Estimate the hierarchy of a scope."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...model.errors import InputError, LimitError, NotFoundError
from ...model.graph import Subgraph
from ...model.hierarchy import Hierarchy
from ...model.limits import MAX_HIERARCHY_DEPTH
from ..describe.colours import canonical_order
from . import communities, mixtures
from .inputs import feature_matrix, link_strengths, with_nearest_neighbours
from .tree import Node, Piece, Splitter, Tidier, grow, name_blocks

METHODS = ("default", "leiden", "gmm", "autogmm")
ISOLATED = "isolated"
"""The name of the top-level block that holds the vertices with no edges."""
MAX_PARTS = 500
MAX_DIMENSIONS = 200

_MIXTURES = {"gmm": mixtures.best_by_bic, "autogmm": mixtures.autogmm}
_USUAL_DEPTH = 2


def estimate_hierarchy(
    scope: Subgraph,
    method: str = "default",
    *,
    seed: int = 0,
    depth: int | None = None,
    min_size: int = 10,
    parts: int | None = None,
    dimensions: int | None = None,
    features: Sequence[str] = (),
    coordinates: bool = False,
) -> Hierarchy:
    """Nested blocks of `scope`, as positions in its host. Every vertex is in one block at the top level.

    The default method finds its own depth, which `depth` can cap; the others go `depth` levels down (2).
    Blocks with fewer than `min_size` vertices stay whole. `parts` and `dimensions` fix the number of
    top-level blocks and the embedding's dimension for the two mixture methods.
    """
    _check(method, seed, depth, parts, dimensions)
    graph = scope.graph
    directed = graph.directed and method in _MIXTURES
    links = link_strengths(graph, directed=directed)
    values = feature_matrix(graph, features, coordinates)
    order = canonical_order(links)
    whole = Piece(order, links, values).take(order, 0)
    # Leiden reads neighbours in the order in which they are stored.
    whole.links.sort_indices()
    links, values, members = whole.links, whole.features, scope.members[order]

    split: Splitter
    tidy: Tidier | None = None
    if method in _MIXTURES:
        split = partial(
            mixtures.split_by_mixture,
            mixture=_MIXTURES[method],
            directed=directed,
            parts=parts,
            dimensions=dimensions,
            seed=seed,
        )
    else:
        links = with_nearest_neighbours(links, values)
        split = partial(communities.split_by_leiden, seed=seed)
    if method == "default":
        split = partial(communities.split_where_supported, seed=seed)
        tidy = partial(communities.settle_levels, seed=seed)

    placed = (links.sum(axis=0) + links.sum(axis=1) > 0) | values.any()
    piece = Piece(np.arange(scope.size), links, values)
    if not placed.all():
        piece = piece.take(np.flatnonzero(placed), 0)
    root = grow(piece, split, tidy, MAX_HIERARCHY_DEPTH if tidy else depth or _USUAL_DEPTH, min_size)
    if placed.any() and not root.children:
        root.children = [Node(root.rows)]
    blocks = {(): scope.members} | name_blocks(root, members, depth or MAX_HIERARCHY_DEPTH)
    if not placed.all():
        blocks[(ISOLATED,)] = np.sort(members[~placed])
    return Hierarchy(blocks)


def _check(method: str, seed: int, depth: int | None, parts: int | None, dimensions: int | None) -> None:
    if method not in METHODS:
        raise NotFoundError.among("partition method", method, METHODS)
    if method not in _MIXTURES and (parts is not None or dimensions is not None):
        raise InputError("Only the gmm and autogmm methods take a number of parts or of dimensions.")
    if not 0 <= seed < 2**32:
        raise InputError(f"A seed must be from 0 to {2**32 - 1}.")
    for name, value, most in (
        ("depth", depth, MAX_HIERARCHY_DEPTH),
        ("number of parts", parts, MAX_PARTS),
        ("number of dimensions", dimensions, MAX_DIMENSIONS),
    ):
        if value is not None and not 1 <= value <= most:
            raise (LimitError if value > most else InputError)(f"The {name} must be from 1 to {most}.")
