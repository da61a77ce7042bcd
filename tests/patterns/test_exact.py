"""Exact search lists every set of vertices once."""

from collections import Counter
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import typed_cases
from benchmarks.planted import as_graph
from subnom_db.engine.limits import MAX_EXACT_VERTICES
from subnom_db.engine.patterns.exact import exact_occurrences
from subnom_db.engine.patterns.shape import Shape
from subnom_db.engine.patterns.sketch import pattern_graph
from subnom_db.model.errors import InputError, LimitError, NotFoundError
from subnom_db.model.graph import Graph, Subgraph
from tests.patterns.graphs import exact, random_multigraph, sets_of


def plain(graph):
    return as_graph(np.array(nx.convert_node_labels_to_integers(graph).edges).reshape(-1, 2), len(graph))


def to_networkx(graph):
    converted = nx.MultiDiGraph() if graph.directed else nx.MultiGraph()
    types = graph.vertex_types
    converted.add_nodes_from(
        (vertex, {"labels": set(types.labels[code])}) for vertex, code in enumerate(types.codes)
    )
    for edge, ends in enumerate(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True)):
        converted.add_edge(*ends, kind=graph.edge_types.name(edge))
    return converted


@settings(max_examples=300)
@given(st.integers(0, 2**32), st.booleans(), st.integers(1, 3), st.sampled_from(["X", "XY"]))
def test_it_agrees_with_networkx_on_typed_multigraphs(seed, directed, n_labels, kinds):
    rng, labels = np.random.default_rng(seed), [["A"], ["A", "B"], ["C"]][:n_labels]
    graph = random_multigraph(rng, 8, rng.integers(8, 45), directed, labels, kinds)
    example = random_multigraph(rng, rng.integers(1, 6), rng.integers(0, 7), directed, labels, kinds)

    def counts(edges):
        return Counter(edge["kind"] for edge in edges.values())

    matcher = (nx.isomorphism.MultiDiGraphMatcher if directed else nx.isomorphism.MultiGraphMatcher)(
        to_networkx(graph),
        to_networkx(example),
        node_match=lambda theirs, ours: ours["labels"] <= theirs["labels"],
        edge_match=lambda theirs, ours: counts(ours) <= counts(theirs),
    )
    mappings = list(matcher.subgraph_monomorphisms_iter())
    found = exact(example, graph)
    assert found.complete and sets_of(found) == set(map(frozenset, mappings))
    assert all({image: vertex for vertex, image in enumerate(each)} in mappings for each in found.mapping)


@pytest.mark.parametrize(
    "example",
    [
        nx.cycle_graph(6),
        nx.balanced_tree(2, 2),
        nx.path_graph(7),
        nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3)),
    ],
)
def test_symmetries_and_long_searches_lose_no_set(example):
    import igraph

    graph = nx.gnp_random_graph(13, 0.4, seed=2)
    mappings = igraph.Graph.from_networkx(graph).get_subisomorphisms_lad(igraph.Graph.from_networkx(example))
    assert sets_of(exact(plain(example), plain(graph))) == set(map(frozenset, mappings))


@settings(max_examples=100)
@given(
    st.lists(
        st.sampled_from(["-[:X]->", "<-[:X]-", "-[:Y]->", "-[:X|Y]->", "-->", "--", "-[:Y]-"]),
        min_size=1,
        max_size=4,
    ),
    st.integers(0, 999),
)
def test_parallel_relationships_need_an_edge_each(written, seed):
    graph = random_multigraph(np.random.default_rng(seed), 3, 14, True, [["A"]], "XY")
    edges = [
        (s, t, graph.edge_types.name(e))
        for e, (s, t) in enumerate(zip(graph.sources, graph.targets, strict=True))
    ]

    def fits(text, edge, a, b):
        ways = [(a, b)] * ("<" not in text) + [(b, a)] * (">" not in text)
        return edge[:2] in ways and (":" not in text or edge[2] in text)

    expected = {
        frozenset((a, b))
        for a, b in permutations(range(3), 2)
        for chosen in permutations([edge for edge in edges if {*edge[:2]} == {a, b}], len(written))
        if all(fits(text, edge, a, b) for text, edge in zip(written, chosen, strict=True))
    }
    assert sets_of(exact(", ".join(f"(a){text}(b)" for text in written), graph)) == expected


def spider(legs):
    return nx.compose(nx.star_graph(legs), nx.Graph((leg, leg + legs) for leg in range(1, legs + 1)))


@pytest.mark.parametrize(
    ("example", "graph", "count", "whole"),
    [
        (nx.star_graph(30), lambda: nx.star_graph(100_000), 100, False),
        (nx.path_graph(4), lambda: nx.star_graph(100_000), 0, True),
        (nx.path_graph(16), lambda: nx.complete_graph(60), 100, False),
        (nx.path_graph(11), lambda: nx.complete_graph(11), 1, True),
        (nx.complete_graph(30), lambda: nx.complete_graph(31), 31, True),
        (spider(30), lambda: spider(31), 31, True),
    ],
)
def test_hubs_and_billions_of_mappings_take_little_work(example, graph, count, whole):
    host = plain(graph())
    shape = Shape(Subgraph.whole(plain(example)), host, np.ones(host.n_vertices, dtype=bool))
    found = exact_occurrences(shape, 100, steps=30_000_000)
    assert (len(found.images), found.complete, found.gave_up) == (count, whole, False)


def test_the_list_says_whether_it_is_whole():
    ring, edge = plain(nx.cycle_graph(5)), "()--()"
    assert exact(edge, ring, top=5).complete and "whole" in exact(edge, ring, top=5).notes[0]
    assert not exact(edge, ring, top=4).complete and "partial" in exact(edge, ring, top=4).notes[0]
    host = plain(nx.complete_bipartite_graph(3, 300))
    shape = Shape(Subgraph.whole(ring), host, np.ones(host.n_vertices, dtype=bool))
    assert exact_occurrences(shape, 5, steps=10_000)[1:] == (False, True)


def test_signs_count_only_where_the_example_has_weights():
    graph = Graph.from_adjacency([[0, 2, 0], [2, 0, -2], [0, -2, 0]])
    assert sets_of(exact(Graph.from_adjacency([[0, -5], [-5, 0]]), graph)) == {frozenset((1, 2))}
    assert len(exact("()--()", graph)) == 2


def test_conditions_and_allowed_vertices_narrow_it():
    graph = Graph.from_adjacency(1 - np.eye(4), properties={"age": np.array([30.0, 30, 40, np.nan])})
    assert sets_of(exact("({age: 30})--({age: 40})", graph)) == {frozenset((0, 2)), frozenset((1, 2))}
    assert sets_of(exact("({id: 3})--()", graph, allowed=np.arange(4) > 1)) == {frozenset((2, 3))}


def test_what_cannot_be_searched_for_is_refused():
    people = pattern_graph("(:Person)-[:KNOWS]->(:Person)")
    with pytest.raises(NotFoundError, match="Did you mean Person"):
        exact("(:Persn)", people)
    with pytest.raises(InputError, match="no vertex types"):
        exact(people, plain(nx.path_graph(3)))
    with pytest.raises(LimitError):
        exact(plain(nx.path_graph(MAX_EXACT_VERTICES + 1)), people)


def test_hprd_gives_the_sets_of_igraph(data):
    graph = typed_cases.typed_graph("hprd")
    peer = typed_cases.lad_mappings(graph)
    for query, count in typed_cases.hprd_queries():
        mappings = peer(query)
        assert len(mappings) == count and sets_of(exact(query, graph)) == set(map(frozenset, mappings))


@pytest.mark.parametrize(
    ("pattern", "count"),
    [("(:C)--(n:N)--(:O), (n)--(:O)", 188), ("(:Cl)--(c:C)" + "--(:C)" * 5 + "--(c)", 11)],
)
def test_mutag_gives_every_molecule(data, pattern, count):
    graph = typed_cases.typed_graph("mutag")
    assert (
        len({graph.properties["molecule"][members[0]] for members in exact(pattern, graph).members}) == count
    )
