"""A few communities as examples, and the others to be found."""

from collections.abc import Iterator
from functools import cache

import networkx as nx
import numpy as np

from subnom_db.model.graph import Graph, Subgraph

from ..harness import DATA
from .pairs import pair
from .tasks import (
    Case,
    Task,
    against,
    blocks_of,
    by_label,
    connected_set,
    graph_of,
    modules,
    sample,
    searched,
    table,
    unmatched,
)


@cache
def communities(name: str) -> list[Subgraph]:
    graph = graph_of(table(f"groups/{name}/edges.csv"), directed=name == "email")
    known = set(graph.ids)
    members = table(f"groups/{name}/truth.csv").group_by("group", maintain_order=True).agg("vertex")["vertex"]
    sets = (graph.positions(vertex for vertex in each if vertex in known) for each in members)
    return blocks_of(graph, dict.fromkeys(frozenset(each.tolist()) for each in sets if len(each) > 3))


@cache
def football() -> list[Subgraph]:
    text = (DATA / "graphs" / "football.gml").read_text().replace("graph\n[", "graph\n[\n multigraph 1", 1)
    network = nx.Graph(nx.parse_gml(text, label="id"))
    graph = Graph.from_adjacency(nx.to_scipy_sparse_array(network, weight=None))
    return blocks_of(graph, by_label(np.array([value for _, value in network.nodes(data="value")])))


def more_of(known: list[Subgraph], count: int, seeds, resolutions, top: int = 0) -> Iterator[Case]:
    """Among Louvain's communities, or with `top` among that many found candidates."""
    host = known[0].host
    for seed in seeds:
        examples = sample(known, count, seed)
        given = np.concatenate([example.members for example in examples])
        others, candidates = (
            [block for block in blocks if np.isin(block.members, given).mean() < 0.5]
            for blocks in (known, modules(host, *resolutions))
        )
        truths = [block.members for block in others]
        if top:
            yield searched(examples, Subgraph.whole(host), truths, candidates, top=top)
        else:
            yield against(examples, candidates, [truths] * count, together=True)


def _unrelated(found: bool) -> Iterator[Case]:
    amazon, email = communities("amazon"), communities("email")
    for ours, theirs in (amazon, email), (football(), amazon), (email, amazon), (amazon, football()):
        examples = sample([block for block in ours if 8 <= block.size <= 40], 3 if found else 10)
        if found:
            yield from (searched([each], theirs[0].parent, [], theirs[:1]) for each in examples)
        else:
            yield unmatched(examples, sample(theirs, 100))


def _among_other_sets() -> Iterator[Case]:
    """The candidates are in the examples' own graph, and are grown along random edges."""
    rng = np.random.default_rng(0)
    for known in communities("email"), football():
        host, examples = known[0].host, sample([block for block in known if 8 <= block.size <= 40], 10)
        sets = blocks_of(host, (connected_set(host, example.size, rng) for example in examples * 5))
        overlap = against(examples[:1], sets, [[block.members for block in known]]).truth[0]
        yield unmatched(examples, [block for block, each in zip(sets, overlap, strict=True) if each < 0.4])


def _samples() -> Iterator[Case]:
    """Three disjoint random samples, of unequal sizes, of the vertices of each of several networks."""
    networks = [communities("email")[0].host, *(pair(name)[0] for name in ("school", "voles", "yeast5"))]
    brains = ("bnu1/subjA_scan1", "celegans/cook_herm", "hcp/100307")
    networks += [graph_of(table(f"connectomes/{name}_edges.csv")) for name in brains]
    rng = np.random.default_rng(0)
    for _ in range(2):
        blocks = []
        for graph in networks:
            simple = Graph.from_adjacency((graph.adjacency + graph.adjacency.T) != 0)
            ends = np.cumsum(rng.uniform(0.2, 0.33, 3) * graph.n_vertices).astype(int)
            parts = np.split(rng.permutation(graph.n_vertices), ends)[:3]
            blocks += [Subgraph.whole(simple.induced(np.sort(members))) for members in parts]
        source = np.arange(len(blocks)) // 3
        yield Case(blocks, blocks, (source[:, None] == source) & ~np.eye(len(blocks), dtype=bool))


TASKS = [
    Task("Amazon, 10 examples", lambda: more_of(communities("amazon"), 10, range(5), [10]), "F1 at 50"),
    Task("Amazon, found", lambda: more_of(communities("amazon"), 10, range(3), [10], 100), "F1 at 50"),
    Task(
        "E-mail departments, 5 examples",
        lambda: more_of(communities("email"), 5, range(10), [1, 4]),
        "F1 at 5",
    ),
    Task(
        "Football conferences, 3 examples",
        lambda: more_of(football(), 3, range(10), [0.5, 1, 3, 8]),
        "F1 at 5",
    ),
    Task("Samples of one network", _samples, also_without=True),
    Task("Communities among other sets of their graph", _among_other_sets, "no match"),
    Task("Communities in an unrelated graph", lambda: _unrelated(False), "no match"),
    Task("Communities in an unrelated graph, found", lambda: _unrelated(True), "no match"),
]
