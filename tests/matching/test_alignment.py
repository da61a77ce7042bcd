from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.alignment_cases import (
    NONE,
    UNKNOWN,
    mirrored_copies,
    neighbourhood,
    noisy_copies,
    public_pair,
    small_weighted,
    with_hubs,
)
from benchmarks.planted import as_graph
from subnom_db.engine.align import sampler, starts
from subnom_db.engine.align.align import align
from subnom_db.engine.kernels.triangles import count_triangles
from subnom_db.engine.match import soft
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import InputError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types


def graph_of(network):
    return as_graph(np.array(network.edges).reshape(-1, 2), len(network), network.is_directed())


def aligned(case, *arguments, **options):
    return align(case.first, case.second, *arguments, **options)


def test_a_noisy_copy_is_paired_whatever_the_numbering():
    case = noisy_copies(with_hubs(200), seed=0, lost=0.1)
    found = aligned(case)
    sure = found.confidence >= 0.9
    assert case.accuracy(found.partners) > 0.95 and sure.mean() > 0.85
    assert np.mean(found.partners[sure] == case.truth[sure]) > 0.99
    np.testing.assert_array_equal(aligned(case).confidence, found.confidence)


def test_a_large_pair_grows_from_cells_and_look_alikes(monkeypatch):
    for module in soft, starts, sampler:
        monkeypatch.setattr(module, "MAX_DENSE_VERTICES", 100)
    monkeypatch.setattr(soft, "CELLS", 80)
    case = noisy_copies(graph_of(nx.gnm_random_graph(600, 3_000, seed=0)), seed=0, lost=0.03)
    assert case.accuracy(aligned(case).partners) > 0.98
    other = Subgraph.whole(graph_of(nx.gnm_random_graph(600, 3_000, seed=1)))
    assert (align(case.first, other).partners == -1).all()


def test_small_graphs_get_their_starts_from_permutations():
    cases = list(map(small_weighted, range(40)))
    assert np.mean([case.accuracy(aligned(case).likeliest) for case in cases]) > 0.77


def test_a_small_part_is_found_in_the_whole():
    whole = noisy_copies(graph_of(nx.powerlaw_cluster_graph(400, 4, 0.8, seed=0)), seed=0, lost=0)
    part = neighbourhood(whole.first.host, 25, seed=0)
    truth = whole.truth[whole.first.host.positions(part.ids)]
    assert np.mean(align(Subgraph.whole(part), whole.second).likeliest == truth) > 0.6


@pytest.mark.parametrize(("seed", "lost"), [(0, 0), (1, 0.1), (2, 0.1), (3, 0.15)])
def test_mirror_images_share_their_confidence_until_one_answer_settles_it(seed, lost):
    case = mirrored_copies(seed, lost=lost)
    found = aligned(case)
    assert found.confidence.max() < 0.9 and np.median(found.confidence) > 0.35
    vertex = found.mirror.vertex
    (wrong,) = {found.partners[vertex], found.mirror.other_partner} - {case.truth[vertex]}
    for answer in {"known": [(vertex, case.truth[vertex])]}, {"rejected": [(vertex, wrong)]}:
        settled = aligned(case, **answer)
        assert case.accuracy(settled.partners) > 0.9 and np.median(settled.confidence) > 0.85
        assert settled.mirror is None


def test_mistyped_names_pair_vertices_that_have_no_edges():
    names = ["".join(row) for row in np.random.default_rng(0).choice(list("aeiounrstlkm"), (100, 12))]
    mistyped, none = [f"{name[:5]}x{name[6:]}".upper() for name in names], np.arange(0)
    ids = object_array(list(map(str, range(100))))
    blocks = (
        Subgraph.whole(Graph(ids, none, none, np.ones(0), properties={"name": object_array(each)}))
        for each in (names, mistyped[::-1])
    )
    assert np.mean(align(*blocks, DeltaSettings(features=("name",))).partners == np.arange(100)[::-1]) > 0.95


def test_the_types_of_partners_outside_the_blocks_pair_them():
    rng = np.random.default_rng(0)
    rates = rng.lognormal(1, 1.5, (20, 12)).repeat(3, axis=1)
    blocks = []
    for _ in range(2):
        graph = Graph.from_adjacency(np.pad(rng.poisson(rates), ((0, 36), (20, 0))), directed=True)
        kinds = object_array([None] * 20 + [f"{kind:x}" for kind in np.arange(36) // 3])
        blocks.append(Subgraph(replace(graph, properties={"kind": kinds}), np.arange(20)))
    assert align(*blocks, DeltaSettings(features=("kind",))).likeliest.tolist() == list(range(20))


def test_vertices_that_the_other_graph_lacks_get_no_partner():
    case = noisy_copies(with_hubs(200), seed=1, lost=0, absent=(0.1, 0.1))
    found = aligned(case)
    alone = case.truth == NONE
    assert case.accuracy(found.partners) > 0.95
    assert np.mean(found.partners[alone] == -1) > 0.7 and found.confidence[alone].max() < 0.9


def test_unrelated_graphs_get_no_confident_pair():
    first, second = (Subgraph.whole(with_hubs(150, seed)) for seed in (1, 2))
    found = align(first, second)
    assert found.confidence.max() < 0.5 and np.mean(found.partners == -1) > 0.9


def test_interchangeable_vertices_share_their_confidence_until_one_is_known():
    network = nx.powerlaw_cluster_graph(40, 3, 0.3, seed=0)
    network.add_edges_from((0, leaf) for leaf in range(40, 44))
    case = noisy_copies(graph_of(network), seed=0, lost=0)
    leaves = np.flatnonzero(np.diff(case.first.graph.adjacency.indptr) == 1)
    found = aligned(case)
    assert found.confidence[leaves] == pytest.approx([0.25] * 4, abs=0.03)
    assert len(set(found.confidence[leaves])) == 1 and set(found.partners[leaves]) == set(case.truth[leaves])
    known = aligned(case, known=[(leaves[0], case.truth[leaves[0]])])
    assert known.confidence[leaves] == pytest.approx([1, 1 / 3, 1 / 3, 1 / 3], abs=0.04)


@pytest.mark.parametrize("network", [nx.cycle_graph(12), nx.grid_2d_graph(5, 5), nx.balanced_tree(2, 4)])
def test_a_symmetric_graph_is_laid_on_its_copy_in_one_piece(network):
    case = noisy_copies(graph_of(nx.convert_node_labels_to_integers(network)), seed=0, lost=0)
    partners = aligned(case).partners
    assert partners.min() == 0
    assert (case.second.graph.adjacency[partners][:, partners] != case.first.graph.adjacency).nnz == 0


@pytest.mark.parametrize(
    "clue", ["weights", "signs", "edge types", "vertex types", "words", "numbers", "directions"]
)
def test_each_clue_tells_apart_the_vertices_of_a_complete_graph(clue):
    rng, graph = np.random.default_rng(0), graph_of(nx.complete_graph(16))
    flipped = rng.random(graph.n_edges) < 0.5
    changes = {
        "weights": {"weights": rng.random(graph.n_edges)},
        "signs": {"weights": 1 - 2.0 * flipped},
        "edge types": {"edge_types": Types.of([str(each)] for each in flipped)},
        "vertex types": {"vertex_types": Types.of([vertex] for vertex in graph.ids)},
        "words": {"properties": {"clue": object_array(list("abcdefghijklmnop"))}},
        "numbers": {"properties": {"clue": rng.normal(size=16)}},
        "directions": {
            "directed": True,
            "sources": np.where(flipped, graph.sources, graph.targets),
            "targets": np.where(flipped, graph.targets, graph.sources),
        },
    }[clue]
    case = noisy_copies(replace(graph, **changes), seed=0, lost=0)
    found = aligned(case, DeltaSettings(features=tuple(changes.get("properties", ()))))
    assert case.accuracy(found.likeliest) >= (0.75 if clue == "numbers" else 1)


def test_edges_between_two_sides_pair_them_where_their_own_edges_cannot():
    crossing = np.random.default_rng(0).random((30, 30)) < 0.15
    graph = Graph.from_adjacency(np.kron([[0, 1], [1, 0]], crossing), directed=True)
    found = align(Subgraph(graph, np.arange(30)), Subgraph(graph, np.arange(30, 60)))
    assert found.partners.tolist() == list(range(30)) and "between the two" in found.used


def test_answers_are_obeyed_or_refused():
    case = small_weighted(0)
    wrong = int(case.truth[1])
    assert aligned(case, known=[(0, wrong)]).partners[0] == wrong
    assert aligned(case, rejected=[(1, wrong)]).likeliest[1] != wrong
    for answers in {"known": [(0, 1), (2, 1)]}, {"known": [(0, 1)], "rejected": [(0, 1)]}:
        with pytest.raises(InputError):
            aligned(case, **answers)


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=16), st.integers(1, 7), st.booleans()
)
def test_any_two_blocks_get_distinct_partners_and_chances(edges, cut, directed):
    graph = as_graph(np.array(edges, dtype=int).reshape(-1, 2), 8, directed)
    first, second = Subgraph(graph, np.arange(cut)), Subgraph(graph, np.arange(max(cut, 3), 8))
    found = align(first, second)
    taken = found.partners[found.partners >= 0]
    assert len(set(taken)) == len(taken) and (taken < second.size).all()
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
    assert not found.confidence[found.partners < 0].any()


def test_triangles_are_counted_exactly():
    links = with_hubs(100).adjacency
    np.testing.assert_array_equal(count_triangles(links).toarray(), (links @ links).multiply(links).toarray())


@pytest.mark.parametrize(("pair", "least"), [("voles", 0.9), ("worm_sides", 0.82)])
def test_public_pairs(data, pair, least):
    case = public_pair(pair)
    found = aligned(case)
    assert case.accuracy(found.partners) >= least
    assert np.mean((found.partners == case.truth)[found.confidence >= 0.9]) >= 0.9


def test_two_worms_are_not_sure_of_left_and_right_until_one_pair_is_known(data):
    case = public_pair("worms_3_4")
    found = aligned(case)
    assert (found.partners != case.truth)[found.confidence >= 0.9].sum() <= 5
    vertex = found.mirror.vertex
    assert (aligned(case, known=[(vertex, case.truth[vertex])]).partners == case.truth).sum() >= 150


@pytest.mark.parametrize("name", ["AWCR", "ADEL"])
def test_a_known_pair_whose_edges_fit_both_sides_does_not_make_the_mirror_image_sure(data, name):
    case = public_pair("worms_3_4")
    vertex = case.first.ids.tolist().index(name)
    found = aligned(case, known=[(vertex, case.truth[vertex])])
    assert (found.partners != case.truth)[found.confidence >= 0.9].sum() <= 5


def test_people_are_paired_through_typing_errors_and_strangers_are_not(data):
    case = public_pair("febrl")
    found = aligned(case, DeltaSettings(features=case.features))
    is_wrong = (found.partners != case.truth) & (case.truth != UNKNOWN)
    assert case.accuracy(found.partners) >= 0.99 and found.confidence[is_wrong].max() < 0.9
    assert is_wrong.sum() <= 30


def test_the_hubs_of_unrelated_graphs_are_no_likelier_partners_than_not():
    found = [align(*(Subgraph.whole(with_hubs(150, seed + step)) for step in (0, 50))) for seed in range(6)]
    assert max(each.confidence.max() for each in found) < 0.5
    assert not any(each.is_supported for each in found)
