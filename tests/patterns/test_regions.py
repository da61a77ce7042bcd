"""Search by example in graphs with no types."""

from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.planted import as_graph, background, jaccard, planted_case
from benchmarks.scoreboard.groups import five_teams
from subnom_db.engine.grow import search_graph
from subnom_db.engine.limits import MAX_FITTED_VERTICES
from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.engine.nominate.vertices import rank_vertices
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.graph import Subgraph
from subnom_db.model.requests import DeltaSettings

SETTINGS = DeltaSettings()
vertex = st.integers(0, 13)


def found(example, scope, **options):
    return find_occurrences([example], scope, SETTINGS, top=5, **options).members


@pytest.mark.parametrize(
    ("name", "kind", "options"),
    [
        ("three groups", "communities", {"same_graph": True}),
        ("ring lattice", "heavy-tailed", {}),
        ("4-regular", "uniform", {"same_graph": True}),
        ("bipartite", "uniform", {"directed": True}),
    ],
)
def test_a_planted_copy_comes_first(name, kind, options):
    example, scope, truth = planted_case(name, kind, 7, size=10_000, **options)
    assert jaccard(found(example, scope)[0], truth) >= 0.8


def test_every_copy_is_found_even_where_they_overlap():
    wheel = np.array(nx.wheel_graph(10).edges)
    copies = [np.arange(10), np.arange(9, 19), np.arange(100, 110)]
    edges = np.vstack(
        [background("uniform", 2_000, np.random.default_rng(0), 3), *(c[wheel] for c in copies)]
    )
    grown = found(Subgraph.whole(as_graph(wheel, 10)), Subgraph.whole(as_graph(edges, 2_000)))
    assert sorted(members.tolist() for members in grown[:3]) == [copy.tolist() for copy in copies]


def test_numbering_changes_no_candidate():
    example, scope, _ = planted_case("hubs", "uniform", 3, size=1_500)
    numbers = np.random.default_rng(0).permutation(scope.size)
    edges = numbers[np.column_stack([scope.host.targets, scope.host.sources])][::-1]
    first = found(example, scope)
    second = found(example, Subgraph.whole(as_graph(edges, scope.size)))
    assert [sorted(numbers[members]) for members in first] == [members.tolist() for members in second]


@settings(max_examples=40)
@given(
    st.lists(st.tuples(vertex, vertex), max_size=40),
    st.sets(vertex, min_size=1, max_size=6),
    st.sets(vertex, min_size=1),
    st.booleans(),
)
def test_candidates_are_distinct_sets_of_the_scope_that_hardly_meet_the_example(
    edges, ours, searched, directed
):
    host = as_graph(np.array(edges, dtype=int).reshape(-1, 2), 14, directed)
    example, scope = (Subgraph(host, np.array(sorted(members))) for members in (ours, searched))
    grown = found(example, scope, seeds=np.array_split(scope.members, 2))
    for members in grown:
        assert len(members) and (np.diff(members) > 0).all() and set(members) <= searched
        assert 3 * len(set(members) & ours) <= len(ours)
    assert len({members.tobytes() for members in grown}) == len(grown)


def test_cycle_counts_are_exact():
    edges = np.array(nx.powerlaw_cluster_graph(60, 4, 0.5, seed=0).edges)
    graph = search_graph.SearchGraph.of(as_graph(edges, 60), np.arange(60), directed=False)
    links = graph.links.toarray().astype(int)
    rows, columns = links.nonzero()
    squares = (links @ links @ links)[rows, columns] - graph.degree[rows] - graph.degree[columns] + 1
    np.testing.assert_array_equal(graph.cycles, np.column_stack([(links @ links)[rows, columns], squares]))


def test_degrees_alone_guide_a_scope_too_dense_for_counting_cycles(monkeypatch):
    monkeypatch.setattr(search_graph, "_STEP_ALLOWANCE", -1e12)
    example, scope, truth = planted_case("dense random", "uniform", 0, size=3_000)
    assert jaccard(found(example, scope)[0], truth) >= 0.8


def test_a_large_example_gets_a_cohesive_set():
    size, rng = MAX_FITTED_VERTICES + 50, np.random.default_rng(0)
    first, second = (np.argwhere(np.triu(rng.random((size, size)) < 0.1, 1)) for _ in range(2))
    scope = Subgraph.whole(as_graph(np.vstack([background("uniform", 5_000, rng), second]), 5_000))
    assert jaccard(found(Subgraph.whole(as_graph(first, size)), scope)[0], np.arange(size)) >= 0.9


def test_a_tree_is_found_and_its_vertices_come_first():
    paths = [np.array(nx.path_graph(6).edges) + 6 * block for block in range(200)]
    fork = np.array([[0, 1], [0, 2], [0, 3], [3, 4], [4, 5]])
    host = as_graph(np.vstack([*paths, fork + 1_200]), 1_206)
    example, scope = Subgraph.whole(as_graph(fork, 6)), Subgraph.whole(host)
    assert found(example, scope)[0].tolist() == list(range(1_200, 1_206))
    assert sorted(rank_vertices([example], scope).vertices[:6]) == list(range(1_200, 1_206))


def test_a_region_is_found_in_a_hemisphere_with_no_regions():
    graph, hierarchy = mirrored_brain()
    example, scope = hierarchy.subgraph(graph, ("left", "region_03")), hierarchy.subgraph(graph, ("right",))
    first = found(example, scope)[0]
    assert jaccard(first, hierarchy.blocks["right", "region_03"]) >= 0.7


def test_exact_copies_of_five_teams_come_first_with_no_chance_and_no_filler(data):
    for search in islice(five_teams(), 2):
        copies = find_occurrences(search.examples, search.scope, SETTINGS, top=5)
        assert copies.exact.all() and copies.delta.max() < 0.01
        assert np.isnan(copies.probability).all() and any("no probability" in note for note in copies.notes)
        assert not any((values == 1).any() for values in copies.evidence.values())
