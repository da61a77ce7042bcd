import logging
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from sklearn.metrics import adjusted_rand_score

from subnom_db.engine.partition.estimate import estimate_hierarchy, labels_at
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import hsbm, paper_hsbm, planted, sbm
from subnom_db.loaders.graphs import read_graph
from subnom_db.model.errors import InputError, LimitError, MissingExtraError, NotFoundError
from subnom_db.model.graph import Subgraph
from subnom_db.model.reading import ReadOptions
from subnom_db.model.types import Types
from tests.partition.partition_graphs import graph_of, odd_graphs, shuffled

QUICK_METHODS = ["default", "leiden", "gmm"]


def estimate(graph, *arguments, **options):
    return estimate_hierarchy(Subgraph.whole(graph), *arguments, **options)


def agreement(hierarchy, labels, level=1):
    return adjusted_rand_score(labels, labels_at(hierarchy, level, len(labels)))


def test_the_papers_sixteen_blocks_are_found_without_being_counted():
    drawn = draw(paper_hsbm(1_000), seed=1_000)
    assert agreement(estimate(drawn.graph, depth=1), drawn.labels()) > 0.99


def test_every_level_of_a_deep_hierarchy_is_found_and_no_more():
    drawn = draw(hsbm([3, 4, 3], 30, [0.001, 0.01, 0.08, 0.6]), seed=1)
    found = estimate(drawn.graph)
    assert found.depth == 3
    assert min(agreement(found, drawn.labels(level), level) for level in (1, 2, 3)) > 0.98
    capped = estimate(drawn.graph, depth=2)
    assert list(capped.blocks) == [path for path in found.blocks if len(path) <= 2]


@pytest.mark.parametrize(
    "model",
    [
        planted([20] * 200, 0.5, 0.0005),
        planted([600, 200, 30, 15], 0.5, 0.01),
        sbm([100, 100], [[0.03, 0.3], [0.3, 0.03]]),
        sbm([50, 150], [[0.7, 0.3], [0.3, 0.05]]),
    ],
    ids=["many small", "uneven", "two-sided", "core and periphery"],
)
def test_the_default_finds_what_modularity_misses(model):
    drawn = draw(model, seed=2)
    plain = agreement(estimate(drawn.graph, "leiden"), drawn.labels())
    assert plain < 0.99 < agreement(estimate(drawn.graph), drawn.labels())


@pytest.mark.parametrize("seed", range(6))
def test_a_whole_block_is_not_grouped_with_the_halves_of_another(seed):
    drawn = draw(hsbm([3, 2], 25, [0.005, 0.08, 0.5]), seed=seed)
    assert agreement(estimate(drawn.graph), drawn.labels()) == 1


def test_noise_is_split_with_a_warning(caplog):
    with caplog.at_level(logging.INFO, "subnom_db"):
        found = estimate(draw(planted([200], 0.05, 0)).graph)
    assert found.depth == 1 and "little support" in caplog.text


@pytest.mark.parametrize("method", QUICK_METHODS)
def test_direction_loops_isolated_vertices_and_odd_weights(method):
    drawn = draw(planted([60, 60, 60], 0.4, 0.02), directed=True, seed=3)
    graph = drawn.graph
    weights = np.random.default_rng(0).lognormal(0, 60, graph.n_edges)
    edges = [
        *zip(graph.sources, graph.targets, weights, strict=True),
        (0, 0, 1e300),
        (180, 180, 1),
        (1, 2, -5),
    ]
    found = estimate(graph_of(183, edges, directed=True), method)
    assert found.blocks[("isolated",)].tolist() == [180, 181, 182]
    assert agreement(found, np.r_[drawn.labels(), 3, 3, 3]) > 0.95


@pytest.mark.parametrize("method", QUICK_METHODS)
def test_weights_alone_can_hold_the_blocks(method):
    drawn = draw(planted([40, 40, 40], 1, 1))
    graph, labels = drawn.graph, drawn.labels()
    noise = np.random.default_rng(0).normal(0, 0.3, graph.n_edges)
    correlations = 0.6 * (labels[graph.sources] == labels[graph.targets]) + noise
    assert agreement(estimate(replace(graph, weights=correlations), method), labels) > 0.95


@pytest.mark.parametrize("method", QUICK_METHODS)
@settings(max_examples=50)
@given(odd_graphs())
def test_children_divide_their_parent_whatever_the_order(method, graph):
    found = estimate(graph, method)
    assert found.children()
    for path, members in found.blocks.items():
        if children := [found.blocks[child] for child in found.children(path)]:
            assert all(len(child) and (np.diff(child) > 0).all() for child in children)
            assert np.sort(np.concatenate(children)).tolist() == members.tolist()
    other = estimate(shuffled(graph), method)
    assert {p: len(m) for p, m in found.blocks.items()} == {p: len(m) for p, m in other.blocks.items()}


@pytest.mark.parametrize("method", QUICK_METHODS)
def test_shuffled_rows_give_the_same_blocks(method):
    graph = draw(planted([50] * 4, 0.12, 0.05), seed=4).graph
    named = [
        {path: set(one.ids[members]) for path, members in estimate(one, method).blocks.items()}
        for one in (graph, shuffled(graph))
    ]
    assert named[0] == named[1]


def test_blocks_of_a_scope_are_positions_in_its_host():
    drawn = draw(hsbm([2, 3], 30, [0.01, 0.05, 0.6]), seed=5)
    scope = drawn.hierarchy.subgraph(drawn.graph, ("2",))
    found = estimate_hierarchy(scope)
    assert {tuple(found.blocks[path]) for path in found.children()} == {
        tuple(drawn.hierarchy.blocks[path]) for path in drawn.hierarchy.children(("2",))
    }


@pytest.mark.parametrize("method", ["default", "gmm"])
@pytest.mark.parametrize("option", [{"coordinates": True}, {"features": ["x", "y"]}])
def test_coordinates_or_features_separate_what_edges_do_not(method, option):
    drawn = draw(planted([40, 40], 0.2, 0.2), seed=6)
    x, y = np.random.default_rng(0).normal(size=(2, 80)) + 12 * drawn.labels()
    graph = replace(drawn.graph, properties={"x": x, "y": y}, coordinate_names=("x", "y"))
    found = labels_at(estimate(graph, method, **option), 1, 80)
    assert all(len(set(drawn.labels()[found == label])) == 1 for label in set(found))
    assert agreement(estimate(graph, method), drawn.labels()) < 0.1


@pytest.mark.parametrize("method", QUICK_METHODS)
def test_a_type_of_edge_that_ignores_the_blocks_does_not_hide_them(method):
    drawn = draw(planted([50] * 4, 0.15, 0.002), seed=8)
    ties, noise = drawn.graph, draw(planted([200], 0.3, 0), seed=9).graph
    both = [(a, b, 1) for graph in (ties, noise) for a, b in zip(graph.sources, graph.targets, strict=True)]
    plain = graph_of(200, both)
    typed = replace(plain, edge_types=Types.of([["KNOWS"]] * ties.n_edges + [["PASSED"]] * noise.n_edges))
    assert agreement(estimate(plain, method), drawn.labels()) < 0.5
    assert agreement(estimate(typed, method), drawn.labels()) > 0.8


@pytest.mark.parametrize("method", ["default", "gmm"])
def test_vertex_types_separate_what_edges_do_not(method):
    drawn = draw(planted([40, 40], 0.2, 0.2), seed=6)
    graph = replace(drawn.graph, vertex_types=Types.of([str(label)] for label in drawn.labels()))
    found = labels_at(estimate(graph, method), 1, 80)
    assert all(len(set(drawn.labels()[found == label])) == 1 for label in set(found))


def test_the_papers_eight_parts():
    graph = draw(paper_hsbm(2, scale=0.15), seed=2).graph
    assert len(estimate(graph, "gmm", parts=8, depth=1).blocks) == 1 + 8


def test_autogmm(graspologic):
    drawn = draw(planted([25, 25], 0.7, 0.05), seed=7)
    assert agreement(estimate(drawn.graph, "autogmm", dimensions=2, parts=2, depth=1), drawn.labels()) == 1


def test_autogmm_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "graspologic.cluster", None)
    with pytest.raises(MissingExtraError, match="graspologic"):
        estimate(draw(planted([25, 25], 0.7, 0.05)).graph, "autogmm")


def test_football_conferences(data):
    reading = read_graph(data / "graphs" / "football.gml", ReadOptions(levels=("value",)))
    assert agreement(estimate(reading.graph), labels_at(reading.hierarchy, 1, 115)) > 0.8


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"method": "lieden"}, NotFoundError, "leiden"),
        ({"parts": 3}, InputError, "gmm"),
        ({"depth": 0}, InputError, "depth"),
        ({"depth": 65}, LimitError, "64"),
        ({"method": "gmm", "parts": 10**6}, LimitError, "500"),
        ({"seed": -1}, InputError, "seed"),
        ({"coordinates": True}, InputError, "no coordinates"),
        ({"features": ["colur"]}, NotFoundError, "colour"),
        ({"features": ["colour"]}, InputError, "not numeric"),
    ],
)
def test_bad_settings_are_refused(options, error, message):
    graph = replace(graph_of(2, [(0, 1, 1)]), properties={"colour": np.array(["a", "b"], dtype=object)})
    with pytest.raises(error, match=message):
        estimate(graph, **options)


def test_a_noisy_hierarchy_is_pinned():
    """A change to these values needs partition_accuracy."""
    found = estimate(draw(hsbm([3, 3], 30, [0.01, 0.05, 0.3]), seed=1).graph)
    assert {"/".join(path): len(members) for path, members in found.blocks.items() if path} == {
        "1": 90,
        "1/1": 30,
        "1/2": 30,
        "1/3": 30,
        "2": 90,
        "2/1": 32,
        "2/2": 30,
        "2/3": 28,
        "3": 30,
        "4": 30,
        "5": 30,
    }
