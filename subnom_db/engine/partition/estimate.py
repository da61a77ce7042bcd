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

_MIXTURES = ("gmm", "autogmm")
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
    from . import communities, layers, levels, mixtures
    from .links import Links
    from .tree import Node, Piece, Splitter, Tidier, grow, name_blocks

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
        Links.of(layer.T.tocsr() if directed else layer).reordered_transpose(order).matrix()
        for layer in strengths
    ]
    values, members = values[order], scope.members[order]
    links = (
        reduce(add, strengths) if len(strengths) == 1 or directed else layers.weighted_sum(strengths, seed)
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
    piece = Piece(np.arange(scope.size), Links.of(links), values)
    blocks: dict[BlockPath, IntArray] = {(): scope.members}
    if placed.any():
        piece = piece if placed.all() else replace(piece.split(placed.astype(int))[1], level=0)
        root = grow(piece, split, tidy, MAX_HIERARCHY_DEPTH if tidy else depth or _USUAL_DEPTH, min_size)
        root.children = root.children or [Node(root.rows)]
        blocks |= name_blocks(root, members, depth or MAX_HIERARCHY_DEPTH)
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
