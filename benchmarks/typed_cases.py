"""The public typed graphs, and the queries that are put to them."""

from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from subnom_db.api.loading.files import read_graph
from subnom_db.model.arrays import groups, object_array
from subnom_db.model.graph import Graph
from subnom_db.model.types import Types

from .harness import DATA

TYPED = DATA / "typed"


@cache
def typed_graph(name):
    if name == "hprd":
        return read_graph(TYPED / "hprd/edges.csv", nodes=TYPED / "hprd/nodes.csv", vertex_type="kind").graph
    if name == "mutag":
        return read_graph(TYPED / "mutag", vertex_type="atom", edge_type="bond").graph
    if name == "amlsim":
        # The accounts' columns give the answer away.
        return replace(read_graph(TYPED / "amlsim").graph, properties={})
    return read_graph(TYPED / "pole.zip").graph


def hprd_queries():
    """Each query, and its published number of mappings."""
    nodes, edges, counts = (
        pl.read_csv(TYPED / f"hprd/query_{part}.csv") for part in ("nodes", "edges", "counts")
    )
    for number, mappings in counts.rows():
        own, ends = nodes.filter(query=number).sort("id"), edges.filter(query=number)
        ids, types = object_array(own["id"].cast(str).to_list()), Types.of([kind] for kind in own["kind"])
        sources, targets = (ends[end].to_numpy() for end in ("source", "target"))
        yield Graph(ids, sources, targets, np.ones(len(ends)), vertex_types=types), mappings


def lad_mappings(graph):
    """A function that gives all the mappings of a query by igraph's LAD, with the graph in memory."""
    import igraph

    def converted(each):
        return igraph.Graph(each.n_vertices, np.column_stack([each.sources, each.targets]).tolist())

    host, types = converted(graph), graph.vertex_types
    of_type = {types.name(members[0]): members.tolist() for members in groups(types.codes)}

    def mappings(query):
        domains = [of_type[query.vertex_types.name(vertex)] for vertex in range(query.n_vertices)]
        return host.get_subisomorphisms_lad(converted(query), domains=domains, induced=False)

    return mappings


@lru_cache(4)
def links(graph):
    return sparse.csr_array(graph.adjacency + graph.adjacency.T)


def neighbours(graph, vertex):
    matrix = links(graph)
    return matrix.indices[matrix.indptr[vertex] : matrix.indptr[vertex + 1]]


def cut_out(graph, size, rng, *, walk):
    """Connected vertices: those of a random walk, or else each a neighbour of any of those before."""
    while True:
        members = [last := int(rng.integers(graph.n_vertices))]
        for _ in range(50 * size if len(neighbours(graph, last)) else 0):
            last = int(rng.choice(neighbours(graph, last if walk else rng.choice(members))))
            members += [last] * (last not in members)
            if len(members) == size:
                return np.sort(members)


def with_moved_edges(graph, share, rng):
    """That share of the edges moved to pairs that had none."""
    sources, targets = graph.sources.copy(), graph.targets.copy()
    joined = {frozenset(pair) for pair in zip(sources.tolist(), targets.tolist(), strict=True)}
    for edge in rng.choice(len(sources), round(share * len(sources)), replace=False):
        while frozenset(pair := rng.choice(graph.n_vertices, 2, replace=False).tolist()) in joined:
            pass
        joined.add(frozenset(pair))
        sources[edge], targets[edge] = pair
    return replace(graph, sources=sources, targets=targets)


def noisy_cut(graph, size, share, seed, *, walk):
    """Some of a graph with that share of its edges moved and types wrong, and where its vertices are."""
    rng = np.random.default_rng([seed, size])
    members = cut_out(graph, size, rng, walk=walk)
    example, everywhere = with_moved_edges(graph.induced(members), share, rng), graph.vertex_types.codes
    for vertex in rng.choice(size, round(share * size), replace=False):
        example.vertex_types.codes[vertex] = rng.choice(everywhere[everywhere != everywhere[members[vertex]]])
    return example, members


def person_with_ties(pole, person):
    """A person, their acquaintances, their phone and its calls; None if they lack any of those."""
    people, phones, calls = map(pole.vertex_types.having, ("Person", "Phone", "PhoneCall"))
    near = neighbours(pole, person)
    made = [call for phone in near[phones[near]] for call in neighbours(pole, phone) if calls[call]]
    return (
        np.unique([person, *near[people[near] | phones[near]], *made])
        if made and people[near].any()
        else None
    )


def has_make_up(pole, members):
    """Whether they are people, phones and calls, around a person who has acquaintances, a phone and calls."""
    part = pole.induced(members)
    people = np.flatnonzero(part.vertex_types.having("Person"))
    kinds = {part.vertex_types.name(vertex) for vertex in range(len(members))}
    return kinds == {"Person", "Phone", "PhoneCall"} and any(
        person_with_ties(part, p) is not None for p in people
    )


def laundering_groups(amlsim):
    """The connected sets of transfers of 20 or less, and which of them are plain cycles and fan-ins."""
    small = amlsim.weights <= 20
    ends = amlsim.sources[small], amlsim.targets[small]
    matrix = sparse.csr_array((np.ones(small.sum()), ends), (amlsim.n_vertices,) * 2) > 0
    found = [members for members in groups(connected_components(matrix)[1]) if len(members) > 1]
    incoming = matrix.sum(axis=0)
    cycles = [members for members in found if (incoming[members] == 1).all()]
    fans = [members for members in found if incoming[members].max() == len(members) - 1 >= 3]
    return found, cycles, fans


def groups_found(results, found):
    """How many different groups have a Jaccard index of a half or more with a result."""
    group_of = {vertex: number for number, members in enumerate(found) for vertex in members.tolist()}
    return len(
        {
            number
            for members in results
            for number in {group_of[vertex] for vertex in members.tolist() if vertex in group_of}
            if 2 * len(np.intersect1d(members, found[number])) >= len(np.union1d(members, found[number]))
        }
    )
