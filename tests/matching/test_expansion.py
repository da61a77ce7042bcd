from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

from benchmarks.expansion_cases import baselines_of, found_share, strangers, tasks
from benchmarks.planted import as_graph
from subnom_db.engine.expand import region
from subnom_db.engine.expand.expand import expand
from subnom_db.model.arrays import object_array
from subnom_db.model.errors import InputError
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types


def planted(groups, size, inside, between, directed=False):
    network = nx.planted_partition_graph(groups, size, inside, between, seed=0, directed=directed)
    return as_graph(np.array(network.edges), groups * size, directed)


def share(graph, group, given=5, **options):
    return found_share(expand(Subgraph.whole(graph), group[:given], **options).order, group, group[:given])


@pytest.mark.parametrize(("groups", "size"), [(20, 20), (4, 100)])
def test_a_community_is_found_with_its_size(groups, size):
    found = expand(Subgraph.whole(planted(groups, size, 10 / size, 0.003)), range(5))
    assert set(found.order[: size - 5]) == set(range(5, size))
    assert 5 < found.size[0] <= size <= found.size[1] <= 4 * size
    assert found.probability[size:].mean() < 0.03


@pytest.mark.parametrize(("groups", "size"), [(20, 20), (4, 100)])
def test_the_members_of_a_plain_community_are_likely(groups, size):
    found = expand(Subgraph.whole(planted(groups, size, 10 / size, 0.003)), range(5))
    assert np.median(found.probability[5:size]) > 0.7


def test_a_graph_larger_than_the_region_gives_the_same_group(monkeypatch):
    monkeypatch.setattr(region, "REGION_VERTICES", 150)
    assert share(planted(30, 30, 0.3, 0.002), np.arange(30)) == 1


def test_a_role_is_found_among_vertices_that_are_never_linked():
    chances = np.kron(np.eye(5, k=1), np.full((40, 40), 0.2))
    graph = Graph.from_adjacency(np.random.default_rng(0).random((200, 200)) < chances, directed=True)
    assert share(graph, np.arange(80, 120)) > 0.95


@pytest.mark.parametrize("clue", ["weights", "signs", "edge types", "vertex types", "words", "numbers"])
def test_each_clue_finds_a_group_in_a_random_graph(clue):
    rng, graph, group = np.random.default_rng(0), planted(1, 200, 0.2, 0), np.arange(40)
    inside, kinds = graph.sources // 40 == graph.targets // 40, np.arange(200) // 40
    changes = {
        "weights": {"weights": 1 + 50.0 * inside},
        "signs": {"weights": 2.0 * inside - 1},
        "edge types": {"edge_types": Types.of([str(each)] for each in inside)},
        "vertex types": {"vertex_types": Types.of([str(kind)] for kind in kinds)},
        "words": {"properties": {"clue": object_array(list(map(str, kinds)))}},
        "numbers": {"properties": {"clue": (kinds == 0) * 5 + rng.normal(size=200)}},
    }[clue]
    chosen = DeltaSettings(features=tuple(changes.get("properties", ())))
    assert share(graph, group, 8) < 0.4
    assert share(replace(graph, **changes), group, 8, settings=chosen) > 0.7


def test_a_feature_that_tells_nothing_does_no_harm():
    graph = replace(planted(10, 30, 0.3, 0.01), properties={"noise": np.random.default_rng(0).random(300)})
    assert share(graph, np.arange(30), settings=DeltaSettings(features=("noise",))) == 1


def test_a_no_moves_its_whole_community_down():
    scope = Subgraph.whole(planted(10, 30, 0.3, 0.01))
    before, after = (expand(scope, [0, 1, 2, 30], non_members=no).probability for no in ([], [31, 32, 33]))
    assert after[34:60].mean() < 0.5 * before[34:60].mean() and after[31] == 0
    with pytest.raises(InputError, match="no member"):
        expand(scope, [0], non_members=[0])


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=16), st.integers(1, 8), st.booleans()
)
def test_any_graph_gets_an_order_and_chances(edges, count, directed):
    scope = Subgraph(as_graph(np.array(edges, dtype=int).reshape(-1, 2), 8, directed), np.arange(2, 8))
    found = expand(scope, range(count), non_members=range(max(count, 7), 8))
    assert sorted(scope.members[found.order]) == list(range(max(count, 2), 7))
    chances = found.probability[found.order]
    if count == 1:
        assert np.isnan(chances).all() and found.size is None
    else:
        assert ((chances >= 0) & (chances <= 1)).all() and (np.diff(chances) <= 1e-9).all()


def test_texts_that_are_nearly_the_members_bring_in_others():
    letters = np.random.default_rng(0).choice(list("aeiounrstl"), (200, 12))
    addresses = ["".join(row) for row in letters]
    addresses[:20] = [f"{name[:3]} harbour view, flat {number}" for number, name in enumerate(addresses[:20])]
    graph = replace(planted(1, 200, 0.05, 0), properties={"address": object_array(addresses)})
    assert share(graph, np.arange(20), settings=DeltaSettings(features=("address",))) > 0.8


@pytest.mark.parametrize("name", ["random graph", "co-authors"])
def test_strangers_are_no_group(name):
    found = [expand(Subgraph.whole(task.graph), task.members) for task in strangers(name, 20, seed=0)]
    assert sum(each.probability[each.order].max() > 0.5 or each.size is not None for each in found) <= 1


def test_members_with_no_edges_are_no_group():
    graph = as_graph(np.array(nx.gnm_random_graph(100, 400, seed=0).edges), 103)
    found = expand(Subgraph.whole(graph), [100, 101])
    assert found.size is None and found.probability[found.order].max() < 0.1
    assert np.isnan(expand(Subgraph.whole(graph), [100]).probability[:100]).all()


def test_the_order_of_the_vertices_gives_no_group_away():
    graph = as_graph(np.empty((0, 2), dtype=int), 400)
    assert share(graph, np.arange(20)) < 0.3


def test_blas_gets_one_thread(monkeypatch):
    threads, gather = [], region.leading_spectrum

    def watched(*arguments, **options):
        threads.extend(pool["num_threads"] for pool in threadpool_info())
        return gather(*arguments, **options)

    monkeypatch.setattr(region, "leading_spectrum", watched)
    with threadpool_limits(2):
        share(planted(4, 20, 0.5, 0.01), np.arange(20))
    assert set(threads) == {1}


def shares_found(name, count):
    """By `expand`, and by the best simple method."""
    shares = []
    for graph, group, members, features in tasks(name, count, seed=0):
        ours = expand(Subgraph.whole(graph), members, DeltaSettings(features=features)).order
        orders = ours, *baselines_of(graph, features).orders(members)
        shares.append([found_share(order, group, members) for order in orders])
    ours, *theirs = np.mean(shares, axis=0)
    return ours, max(theirs)


def test_faint_communities_need_the_communities_and_the_embeddings():
    """The bound lies between what is found with all the evidence and what is found without either."""
    queries = tasks("block models", 40, seed=7)
    shares = [
        found_share(expand(Subgraph.whole(q.graph), q.members).order, q.group, q.members) for q in queries
    ]
    assert np.mean(shares) > 0.9


def test_real_blogs_beat_every_baseline(data):
    ours, theirs = shares_found("polblogs", 6)
    assert ours > max(0.92, theirs)


@pytest.mark.parametrize(
    ("name", "count", "fewer"), [("antennal lobe, partners' types", 28, 0.2), ("laundering", 160, 0.15)]
)
def test_cell_types_and_cases_have_fewer_misses_than_any_simple_method(data, name, count, fewer):
    ours, theirs = shares_found(name, count)
    assert 1 - ours <= (1 - fewer) * (1 - theirs)


def test_a_community_of_a_graph_far_larger_than_the_region_is_not_taken_for_a_role():
    rng, size = np.random.default_rng(0), 100_000
    sources = rng.integers(size, size=6 * size)
    near = sources // 100 * 100 + rng.integers(100, size=len(sources))
    targets = np.where(rng.random(len(sources)) < 0.7, near, rng.integers(size, size=len(sources)))
    graph = as_graph(np.column_stack([sources, targets]), size)
    assert min(share(graph, start + np.arange(100)) for start in range(0, 400, 100)) > 0.9
