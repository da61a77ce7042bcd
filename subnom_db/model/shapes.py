"""What a small graph looks like to a person: a ring, a chain, a fan or layers. For display only."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np

from .graph import Graph
from .text import listed

MAX_SHAPED_VERTICES = 60
"""Past this, people no longer see a shape."""
_CYCLES_TRIED = 200
_NAMED = 3
_NAME_LENGTH = 22


@dataclass(frozen=True)
class Outline:
    kind: Literal["ring", "chain", "star", "layers", "other"]
    name: str
    """Such as "Ring of 6"."""
    layers: list[list[int]]
    """Vertex positions in reading order. A ring has one layer, without what hangs on it."""


def shape_of(graph: Graph) -> Outline:
    """The shape of a graph's edges, with loops and repeats left aside.

    >>> shape_of(Graph.from_adjacency([[0, 1, 1], [0, 0, 0], [0, 0, 0]])).name
    'Fan-out of 3'
    """
    import networkx

    size = graph.n_vertices
    other = Outline("other", f"Group of {size:,}", [list(range(min(size, MAX_SHAPED_VERTICES)))])
    if not 2 <= size <= MAX_SHAPED_VERTICES:
        return other
    network = networkx.DiGraph() if graph.directed else networkx.Graph()
    network.add_nodes_from(range(size))
    # In order of time, so that a shape is read from where it starts.
    order = np.arange(graph.n_edges) if graph.times is None else np.argsort(graph.times, kind="stable")
    ends = np.column_stack([graph.sources, graph.targets])[order]
    network.add_edges_from(ends[ends[:, 0] != ends[:, 1]].tolist())
    if not networkx.is_connected(plain := network.to_undirected()):
        return other
    if ring := _ring(network):
        start = ring.index(next(vertex for vertex in ends[:, 0].tolist() if vertex in ring))
        return Outline("ring", f"Ring of {len(ring)}", [ring[start:] + ring[:start]])
    if networkx.is_tree(plain) and (found := _chain_or_star(network, plain)):
        return found
    if not (graph.directed and networkx.is_directed_acyclic_graph(network)):
        return other
    layers = _layers(network)
    one_type = graph.edge_types is None or len(np.unique(graph.edge_types.codes)) == 1
    sizes = listed([str(len(layer)) for layer in layers])
    return Outline("layers", f"Layers of {sizes}" if one_type and len(layers) <= 5 else other.name, layers)


def title_of(graph: Graph) -> str:
    """What a match is called: its shape and its first few members.

    >>> title_of(Graph.from_adjacency(np.roll(np.eye(4), 1, axis=1), ids=["Ann", "Bo", "Cy", "Di"]))
    'Ring of 4: Ann, Bo, Cy and Di'
    """
    if graph.n_vertices <= 1:
        return graph.caption(0) if graph.n_vertices else "No members left"
    shape = shape_of(graph)
    members = [vertex for layer in shape.layers for vertex in layer]
    count = len(members) if shape.kind == "ring" else graph.n_vertices
    names = [_shortened(graph.caption(vertex)) for vertex in members[: _NAMED + (count == _NAMED + 1)]]
    return f"{shape.name}: {listed(names + [f'{count - len(names):,} more'] * (count > len(names)))}"


def _shortened(name: str) -> str:
    return name if len(name) <= _NAME_LENGTH else name[: _NAME_LENGTH - 3] + "…"


def _ring(network: Any) -> list[int]:
    """The longest cycle, if it has few chords, no rival and a third of the vertices."""
    import networkx

    if network.is_directed():
        core = network.subgraph(max(networkx.strongly_connected_components(network), key=len))
    else:
        core = networkx.k_core(network, 2)
    if len(core) < max(3, len(network) / 3) or core.number_of_edges() > len(core) + len(core) // 4:
        return []
    cycle: list[int] = max(islice(networkx.simple_cycles(core), _CYCLES_TRIED), key=len)
    return cycle if len(cycle) == len(core) else []


def _chain_or_star(network: Any, tree: Any) -> Outline | None:
    import networkx

    size, hub = len(tree), max(tree, key=tree.degree)
    spokes = list(tree[hub])
    if len(spokes) == size - 1 > 1 and network.is_directed():
        if not network.in_degree(hub):
            return Outline("layers", f"Fan-out of {size}", [[hub], spokes])
        if not network.out_degree(hub):
            return Outline("layers", f"Fan-in of {size}", [spokes, [hub]])
    if len(spokes) <= 2:
        ends = [vertex for vertex in tree if tree.degree(vertex) == 1]
        first = max(ends, key=lambda vertex: len(network[vertex]))
        path = list(networkx.dfs_preorder_nodes(tree, first))
        return Outline("chain", "Pair" if size == 2 else f"Chain of {size}", [path])
    if len(spokes) == size - 1 and not network.is_directed():
        return Outline("star", f"Star of {size}", [[hub], spokes])
    return None


def _layers(network: Any) -> list[list[int]]:
    """Each vertex after all that lead to it, and beside the others that those lead to."""
    import networkx

    generations = list(networkx.topological_generations(network))
    depth = {vertex: number for number, layer in enumerate(generations) for vertex in layer}
    for source in generations[0]:
        depth[source] = min(depth[vertex] for vertex in network[source]) - 1
    layers = [[vertex for vertex in depth if depth[vertex] == number] for number in range(len(generations))]
    height: dict[int, float] = {}
    for layer in layers:
        layer.sort(key=lambda vertex: float(np.mean([height[each] for each in network.pred[vertex]] or 0.5)))
        height |= {vertex: (place + 0.5) / len(layer) for place, vertex in enumerate(layer)}
    return layers
