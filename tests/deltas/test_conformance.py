"""What every Δ must do. A Δ that another package offers is tested too, once it is installed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subnom_db.engine.deltas.learned import LearnedDelta, LearnedModel, evidence_kinds
from subnom_db.engine.deltas.registry import delta_summaries, make_delta
from subnom_db.engine.nominate.ranking import compare_blocks, rank, rank_each
from subnom_db.engine.simulate.brain import mirrored_brain
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module", params=[*delta_summaries(), "learned"])
def build(request):
    if request.param != "learned":
        return lambda **chosen: make_delta(request.param, DeltaSettings(**chosen))
    kinds = evidence_kinds(())
    model = LearnedModel(dict.fromkeys(kinds, 1 / len(kinds)), (-3, -1, 1, -1, 0))
    return lambda **chosen: LearnedDelta(model, DeltaSettings(**chosen))


def graph_of(size, edges, directed=False):
    sources, targets, weights = np.array(edges, dtype=float).reshape(-1, 3).T
    ids = object_array([f"v{number}" for number in range(size)])
    return Graph(ids, sources.astype(int), targets.astype(int), weights, directed)


def awkward_graphs(directed):
    def ring(weights):
        return graph_of(6, [(v, (v + 1) % 6, weight) for v, weight in enumerate(weights)], directed)

    return [
        graph_of(1, [], directed),
        graph_of(1, [(0, 0, 2)], directed),
        graph_of(2, [(0, 1, 1), (0, 1, 3), (1, 0, 1)], directed),
        graph_of(20, [], directed),
        graph_of(7, [(0, 1, 1), (2, 3, 1), (3, 4, 1), (4, 2, 1), (5, 5, 1)], directed),
        graph_of(18, [(u, v, 1) for u in range(18) for v in range(u)], directed),
        ring([-1, -2, 3, -4, 5, -6]),
        ring([1e300, 1e-300, 1, 1e150, 2, 1e300]),
        ring([0] * 6),
    ]


def side_by_side(graphs):
    """The graphs as the blocks of one hemisphere, and again as those of another."""
    starts = np.cumsum([0, *(graph.n_vertices for graph in graphs * 2)])
    edges = [
        (source + start, target + start, weight)
        for graph, start in zip(graphs * 2, starts, strict=False)
        for source, target, weight in zip(graph.sources, graph.targets, graph.weights, strict=True)
    ]
    host, half = graph_of(starts[-1], edges, graphs[0].directed), starts[-1] // 2
    sides = [Subgraph(host, np.arange(half) + offset) for offset in (0, half)]
    blocks = [
        Subgraph(host, np.arange(starts[number], starts[number + 1]), sides[number // len(graphs)])
        for number in range(2 * len(graphs))
    ]
    return blocks[: len(graphs)], blocks[len(graphs) :]


def brain_blocks(directed=False):
    graph, hierarchy = mirrored_brain(4, seed=1)
    graph = Graph(
        *(graph.ids, graph.sources, graph.targets, graph.weights, directed),
        graph.properties,
        {},
        ("x", "y", "z"),
    )
    return [hierarchy.subgraphs_under(graph, (side,)) for side in ("left", "right")]


def renumbered(blocks, seed):
    """The same blocks, with other ids, other names, and vertices and edges in another order."""
    rng, old = np.random.default_rng(seed), blocks[0].host
    order, rows = rng.permutation(old.n_vertices), rng.permutation(old.n_edges)
    place = np.argsort(order)
    ends = np.c_[place[old.sources], place[old.targets]][rows]
    ends = ends if old.directed else rng.permuted(ends, axis=1)
    ids = object_array([f"id{number}" for number in rng.permutation(old.n_vertices)])
    columns = {name: old.properties[name][order] for name in old.coordinate_names}
    host = Graph(ids, *ends.T, old.weights[rows], old.directed, columns, {}, old.coordinate_names)

    def moved(block):
        return block and Subgraph(
            host, np.sort(place[block.members]), moved(block.parent), (str(rng.random()),)
        )

    return list(map(moved, blocks))


def assert_sound(comparison, shape):
    assert comparison.used
    assert not np.isnan(comparison.delta).any()
    for values in (comparison.delta, *comparison.evidence.values()):
        assert values.shape == shape
        assert not ((values < 0) | (values > 1)).any()


@pytest.mark.parametrize("directed", [False, True])
def test_awkward_blocks_get_a_delta_in_range(build, directed):
    graphs = awkward_graphs(directed)
    alone = list(map(Subgraph.whole, graphs))
    for examples, candidates in ((alone, alone), side_by_side(graphs)):
        assert_sound(compare_blocks(examples, candidates, build()), (len(graphs), len(graphs)))


def test_directed_and_undirected_blocks_compare(build):
    for directed in (False, True):
        examples, candidates = brain_blocks(directed)[0][:1], brain_blocks(not directed)[1]
        assert_sound(compare_blocks(examples, candidates, build(use_coordinates=False)), (1, 4))


@settings(max_examples=12)
@given(
    st.lists(
        st.tuples(st.integers(0, 11), st.integers(0, 11), st.floats(-1e6, 1e6) | st.just(1.0)), max_size=40
    ),
    st.lists(st.sets(st.integers(0, 11), min_size=1), min_size=2, max_size=4),
    st.booleans(),
)
def test_any_small_query_gives_an_ordered_ranking(build, edges, sets, directed):
    host = graph_of(12, edges, directed)
    example, *candidates = (Subgraph(host, np.array(sorted(members))) for members in sets)
    ranking = rank([example], candidates, build())
    assert sorted(ranking.order) == [n for n, members in enumerate(sets[1:]) if members != sets[0]]
    assert (np.diff(ranking.delta) >= -1e-8).all()
    assert (np.diff(ranking.probability) <= 1e-6).all()
    assert ((ranking.probability >= 0) & (ranking.probability <= 1)).all()


@pytest.mark.parametrize(("directed", "use_coordinates"), [(False, True), (False, False), (True, False)])
def test_ids_names_and_order_change_nothing(build, directed, use_coordinates):
    left, right = brain_blocks(directed)
    before = compare_blocks(left[:2], right, build(use_coordinates=use_coordinates))
    blocks = renumbered([*left[:2], *right], seed=5)
    after = compare_blocks(blocks[:2], blocks[:1:-1], build(use_coordinates=use_coordinates))
    np.testing.assert_allclose(after.delta[:, ::-1], before.delta, atol=1e-4)


def test_a_repeat_gives_the_same_numbers(build):
    first, second = (
        compare_blocks(left[:1], right, build(seed=3, use_coordinates=False)).delta
        for left, right in (brain_blocks(), brain_blocks())
    )
    np.testing.assert_array_equal(first, second)


def test_an_example_is_scored_on_its_own(build):
    left, right = brain_blocks()
    together = rank_each(left[:2], right, build(use_coordinates=False))[1]
    alone = rank(left[1:2], right, build(use_coordinates=False))
    np.testing.assert_allclose(together.delta, alone.delta, atol=1e-5)
    np.testing.assert_allclose(together.probability, alone.probability, atol=1e-4)


def test_a_renumbered_copy_comes_first(build):
    example, *others = (Subgraph.whole(block.graph) for block in brain_blocks()[0])
    ranking = rank([example], [*others, *renumbered([example], seed=2)], build())
    assert ranking.order[0] == len(others)
    assert ranking.delta[0] < ranking.delta[1]
