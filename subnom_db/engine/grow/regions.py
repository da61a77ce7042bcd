"""Sets of vertices that may be like an example, found without mapping its vertices one by one.

All sets are of positions in the scope's host. `free` says which of those may be used.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ...model.arrays import BoolArray, IntArray, groups
from ...model.graph import Graph, Subgraph
from ...model.requests import DeltaSettings
from ..context.locate import locate
from ..describe.signature import signature_distances, signatures, signatures_of_graphs
from ..kernels.matrices import without_loops
from .grower import Grower
from .search_graph import SearchGraph

NEAR_DUPLICATE = 0.6
"""The Jaccard index from which two sets count as one."""


def aligned_place(
    example: Subgraph, scope: Subgraph, settings: DeltaSettings, free: BoolArray
) -> list[IntArray]:
    """The vertices that an alignment of the surroundings puts in the example's place, if it can."""
    scores = locate(example, scope, settings)
    if scores is None or not (scores := scores * free[scope.members]).any():
        return []
    # Each score is the chance of belonging, so they add up to the size to expect.
    return [scope.members[scores >= np.sort(scores)[-max(1, round(float(scores.sum())))]]]


def like_blocks(
    examples: Sequence[Subgraph], scope: Subgraph, blocks: Sequence[IntArray], free: BoolArray, seed: int
) -> list[IntArray]:
    """Of `blocks`, or else of an estimated partition, the nearest to an example in size first."""
    from ..partition.estimate import estimate_hierarchy

    if not blocks:
        blocks = [members for path, members in estimate_hierarchy(scope, seed=seed).blocks.items() if path]
    blocks = [*blocks, *_small_communities(examples, scope, seed)]
    # What is left of the block that held an example is its rim, and no match.
    kept = [block[free[block]] for block in blocks if 2 * np.count_nonzero(free[block]) > len(block)]
    sizes = np.array([example.size for example in examples])
    return sorted(kept, key=lambda block: np.abs(np.log(len(block) / sizes)).min())


def _small_communities(examples: Sequence[Subgraph], scope: Subgraph, seed: int) -> list[IntArray]:
    """Communities of the examples' size, where that is below what plain modularity resolves."""
    from ..partition.csr import CsrGraph
    from ..partition.modularity import modularity_communities

    links = without_loops(abs(scope.graph.adjacency) + abs(scope.graph.adjacency.T)) > 0
    volume = np.median([2 * max(example.graph.n_edges, 1) for example in examples])
    # At this resolution, two such communities stay apart if one edge joins them.
    resolution = links.nnz / volume**2
    if resolution < 2:
        return []
    labels = modularity_communities(CsrGraph.of(links.astype(np.float64)), seed, resolution=float(resolution))
    return [scope.members[members] for members in groups(labels) if len(members) > 2]


class CohesiveSets:
    """Sets grown in `graph`, a part of `host`, along edges on as many short cycles as an example's."""

    def __init__(self, example: Subgraph, graph: SearchGraph, host: Graph, seed: int) -> None:
        self.example, self.graph, self.host = example, graph, host
        own = SearchGraph.of(example.graph, np.arange(example.size), directed=graph.directed)
        self._grower = Grower(own, graph, seed) if own.links.nnz and graph.links.nnz else None

    def best(self, count: int) -> list[IntArray]:
        """Up to `count` of about the example's size, each ascending."""
        if self._grower is None:
            return []
        sets = [self.graph.in_host(members) for members in self._grower.starting_sets()]
        distances = signature_distances(
            signatures_of_graphs([self.example.graph]), signatures(self.host, sets)
        )
        # By turns the most promising set, and the nearest by signature.
        return distinct(
            (sets[row] for pair in enumerate(distances[0].argsort(kind="stable")) for row in pair), count
        )

    def around(self, members: IntArray, reach: int = 1) -> IntArray:
        """`members`, and then the vertices around them that are likeliest to belong to the same copy."""
        assert self._grower is not None
        return self.graph.positions.take(self._grower.surround(self.graph.vertices_at(members), reach))


def distinct(sets: Iterable[IntArray], count: int | None = None) -> list[IntArray]:
    """Up to `count` of the sets, in order, leaving out the empty and any near-duplicate of an earlier one."""
    kept: list[IntArray] = []
    holders: dict[int, list[int]] = {}
    for members in sets:
        vertices = members.tolist()
        shared = Counter(index for vertex in vertices for index in holders.get(vertex, ()))
        jaccards = (both / (len(members) + len(kept[index]) - both) for index, both in shared.items())
        if not vertices or any(jaccard >= NEAR_DUPLICATE for jaccard in jaccards):
            continue
        for vertex in vertices:
            holders.setdefault(vertex, []).append(len(kept))
        kept.append(members)
        if len(kept) == count:
            break
    return kept
