"""Estimate the hierarchy of a scope."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np

from ...model.address import BlockPath
from ...model.arrays import IntArray
from ...model.errors import InputError, LimitError, NotFoundError
from ...model.graph import Subgraph
from ...model.hierarchy import Hierarchy
from ...model.limits import MAX_HIERARCHY_DEPTH
from ..kernels.colours import canonical_order
from .inputs import feature_matrix, link_strengths, type_columns, with_nearest_neighbours

METHODS = ("default", "leiden", "gmm", "autogmm")
ISOLATED = "isolated"
"""The name of the top-level block that holds the vertices with no edges."""
MAX_PARTS = 500
MAX_DIMENSIONS = 200
"""The most that a user can ask for."""

_MIXTURES = ("gmm", "autogmm")
_USUAL_DEPTH = 2
"""Of the methods that do not find their own."""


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
    """Divide a graph, or a part of one, into nested blocks. Every vertex is in one block at the top level.

    Parameters
    ----------
    scope
        The vertices to divide. `Subgraph.whole(graph)` gives all of them.
    method
        "default" finds communities, and keeps the splits and levels that the edges support. "leiden" keeps
        every split. "gmm" and "autogmm" cluster a spectral embedding by Gaussian mixtures.
    seed
        The result depends on this and on the graph, and not on the order of the vertices.
    depth
        The most levels. The default method finds its own depth, and the others go 2 levels down.
    min_size
        Blocks with fewer vertices stay whole.
    parts, dimensions
        For the mixture methods: the number of top-level blocks, and the embedding's dimension.
    features
        Numeric vertex properties to use too. Together they weigh as much as the edges.
    coordinates
        Whether to use the vertices' coordinates in the same way.

    Returns
    -------
    Hierarchy
        Blocks as positions in the scope's host, numbered from 1 by falling size.

    Examples
    --------
    >>> from subnom_db import Graph, Subgraph
    >>> two_cliques = Graph.from_adjacency(np.kron(np.eye(2), np.ones((12, 12))))
    >>> estimate_hierarchy(Subgraph.whole(two_cliques)).children()
    [('1',), ('2',)]

    References
    ----------
    Blondel, Guillaume, Lambiotte and Lefebvre (2008). Fast unfolding of communities in large networks.

    Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing well-connected communities.

    Al-Qadhi, Priebe, Helm and Lyzinski (2022). Subgraph nomination.
    """
    from . import communities, levels, mixtures
    from .csr import CsrGraph
    from .tree import Branch, Piece, Splitter, Tidier, grow, name_blocks

    _check(method, seed, depth, parts, dimensions)
    graph = scope.graph
    directed = graph.directed and method in _MIXTURES
    strengths = link_strengths(graph, directed=directed)
    values = feature_matrix(graph, features, coordinates)
    if method in _MIXTURES:
        values = np.hstack([values, type_columns(graph.vertex_types, scope.size)])
    # Neighbours are read in the order in which they are stored, so that order must not come from the file.
    order = canonical_order(reduce(lambda total, layer: np.pi * total + layer, strengths))
    strengths = [
        CsrGraph.of(layer.T.tocsr() if directed else layer).reordered_transpose(order).matrix()
        for layer in strengths
    ]
    values, members = values[order], scope.members[order]
    links = (
        reduce(add, strengths)
        if len(strengths) == 1 or directed
        else communities.weighted_sum(strengths, seed)
    )

    split: Splitter
    tidy: Tidier | None = None
    if method in _MIXTURES:
        split = partial(
            mixtures.split_by_mixture,
            mixture=mixtures.autogmm if method == "autogmm" else mixtures.best_by_bic,
            directed=directed,
            parts=parts,
            dimensions=dimensions,
            seed=seed,
        )
    else:
        links = with_nearest_neighbours(links, values)
        split = partial(communities.split_by_leiden, seed=seed)
    if method == "default":
        types = None if graph.vertex_types is None else graph.vertex_types.codes[order]
        split = partial(communities.split_where_supported, seed=seed, types=types)
        tidy = partial(levels.settle_levels, seed=seed)

    placed = (np.diff(links.indptr) > 0) | bool(values.any() and (features or coordinates))
    if directed:
        placed[links.indices] = True
    piece = Piece(np.arange(scope.size), CsrGraph.of(links), values)
    blocks: dict[BlockPath, IntArray] = {(): scope.members}
    if placed.any():
        piece = piece if placed.all() else replace(piece.split(placed.astype(int))[1], level=0)
        root = grow(piece, split, tidy, MAX_HIERARCHY_DEPTH if tidy else depth or _USUAL_DEPTH, min_size)
        root.children = root.children or [Branch(root.rows)]
        blocks |= name_blocks(root, members, depth or MAX_HIERARCHY_DEPTH)
    if not placed.all():
        blocks[(ISOLATED,)] = np.sort(members[~placed])
    return Hierarchy(blocks)


def labels_at(hierarchy: Hierarchy, level: int, n_vertices: int) -> IntArray:
    """Each vertex's block at `level`, counted from 0 in the hierarchy's order, or -1 if it has none."""
    labels = np.full(n_vertices, -1)
    for label, path in enumerate(path for path in hierarchy.blocks if len(path) == level):
        labels[hierarchy.blocks[path]] = label
    return labels


def cut_at(hierarchy: Hierarchy, level: int) -> list[BlockPath]:
    """The blocks at `level`, and the smallest ones where the hierarchy stops short of it."""
    return [
        path
        for path in hierarchy.blocks
        if len(path) == level or (len(path) < level and not hierarchy.children(path))
    ]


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
