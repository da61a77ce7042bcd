import sys
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import quadratic_assignment
from scipy.stats import ortho_group

from benchmarks.planted import as_graph, rewired, structure
from subnom_db.engine.deltas.simple import MatchingDelta
from subnom_db.engine.deltas.spectral import MAX_SPECTRAL_VERTICES, MAX_TESTED_VERTICES, SpectralDelta
from subnom_db.engine.deltas.twosample import best_rotation, kernel_statistic
from subnom_db.engine.kernels.colours import in_canonical_order
from subnom_db.engine.match.padded import MAX_MATCHING_VERTICES, match_graphs, scaled_disagreement
from subnom_db.engine.nominate.ranking import rank
from subnom_db.engine.simulate.draw import draw
from subnom_db.engine.simulate.models import sbm
from subnom_db.model.errors import InputError, LimitError, MissingExtraError
from subnom_db.model.graph import Subgraph
from subnom_db.model.requests import DeltaSettings

ASSORTED, FLAT = [[0.7, 0.1], [0.1, 0.5]], [[0.35, 0.35], [0.35, 0.35]]
SPECTRAL = SpectralDelta(DeltaSettings())


def block_model(size, connectivity, seed):
    return Subgraph.whole(draw(sbm([size, size], connectivity), seed=seed).graph)


def edgeless(size):
    return Subgraph.whole(as_graph(np.empty((0, 2), dtype=int), size))


@pytest.mark.parametrize(
    "graph",
    [
        nx.grid_2d_graph(4, 5),
        nx.balanced_tree(3, 3),
        nx.disjoint_union_all([nx.path_graph(2)] * 20 + [nx.complete_graph(5), nx.empty_graph(3)]),
        nx.gn_graph(40, seed=1),
        nx.les_miserables_graph(),
    ],
)
def test_the_canonical_order_ignores_numbering(graph):
    adjacency = nx.to_scipy_sparse_array(graph, dtype=float)
    order = np.random.default_rng(0).permutation(len(graph))
    first, second = (in_canonical_order(each)[0] for each in (adjacency, adjacency[order][:, order]))
    assert (first != second).nnz == 0


@settings(max_examples=40)
@given(st.integers(1, 5), st.integers(1, 5), st.booleans(), st.integers(0, 10_000))
def test_method_2_is_the_minimum_over_the_mean(ours, theirs, directed, seed):
    rng, size = np.random.default_rng(seed), max(ours, theirs)
    matrices = [rng.choice([0, 0, 1, 2.5], (n, n)) for n in (ours, theirs)]
    matrices = matrices if directed else [each + each.T for each in matrices]
    first, second = (np.pad(each, (0, size - len(each))) for each in matrices)
    every = [((first - second[np.ix_(p, p)]) ** 2).sum() for p in permutations(range(size))]
    match = match_graphs(*map(sparse.csr_array, matrices))
    assert match.disagreement == pytest.approx(min(every) and min(every) / np.mean(every))
    assert len(set(match.partner.tolist()) - {-1}) == min(ours, theirs)
    assert match_graphs(*map(sparse.csr_array, matrices[::-1])).disagreement == pytest.approx(
        match.disagreement
    )


@pytest.mark.parametrize("name", ["dense random", "ring lattice", "grid", "hubs", "4-regular"])
def test_matching_recovers_a_small_noisy_copy(name):
    recovered = 0
    for seed in range(5):
        rng, edges = np.random.default_rng(seed), structure(name, seed)
        truth = rng.permutation(30)
        pair = [as_graph(each, 30).adjacency for each in (edges, truth[rewired(edges, 0.1, rng)])]
        planted = scaled_disagreement(*(each.toarray() for each in pair), truth)
        recovered += match_graphs(*pair).disagreement <= planted + 1e-9
    assert recovered >= 4


@pytest.mark.parametrize("directed", [False, True])
def test_matching_recovers_a_large_noisy_copy(directed):
    rng = np.random.default_rng(0)
    edges, truth = np.argwhere(np.triu(rng.random((200, 200)) < 0.06, 1)), rng.permutation(200)
    pair = [as_graph(each, 200, directed).adjacency for each in (edges, truth[rewired(edges, 0.1, rng)])]
    assert (match_graphs(*pair).partner == truth).mean() > 0.98


def test_matching_is_as_good_as_frank_wolfe_on_unrelated_graphs():
    pair = [block_model(100, FLAT, seed).graph.adjacency for seed in (1, 2)]
    dense = [each.toarray() for each in pair]
    peer = quadratic_assignment(*dense, options={"maximize": True, "rng": np.random.default_rng(0)}).col_ind
    assert match_graphs(*pair).disagreement <= scaled_disagreement(*dense, peer)


@pytest.mark.parametrize(("ours", "theirs"), [(40, 40), (31, 90), (150, 112)])
def test_the_statistic_is_the_one_graspologic_computes(graspologic, ours, theirs):
    from hyppo.ksample import KSample

    rng = np.random.default_rng(ours)
    first, second = rng.normal(0, 0.2, (ours, 3)), rng.normal(0.1, 0.25, (theirs, 3))
    found = kernel_statistic(first, second)
    assert found == pytest.approx(
        KSample("hsic", compute_distkern="gaussian").statistic(first, second), abs=1e-5
    )
    options = {"n_bootstraps": 0, "size_correction": False, "align_type": None, "input_graph": False}
    tested = graspologic.inference.latent_distribution_test(
        first, second, test="hsic", metric="gaussian", **options
    )
    # The test leaves the kernel's diagonal in, which adds a term that vanishes with the square of the size.
    assert found == pytest.approx(tested.stat, abs=25 / (ours + theirs) ** 2)


@pytest.mark.parametrize("seed", range(4))
def test_a_rotation_or_reflection_is_undone(seed):
    rng = np.random.default_rng(seed)
    centres = np.array([[0.8, 0.1, 0], [0.5, -0.4, 0.1], [0.4, 0.2, -0.5]])
    first, second = (centres.repeat([60, 40, 20], axis=0) + rng.normal(0, 0.04, (120, 3)) for _ in range(2))
    turned = first @ ortho_group.rvs(3, random_state=seed)
    assert kernel_statistic(turned, second) > 0.1
    assert kernel_statistic(turned @ best_rotation(turned[:, None], second[:, None]), second) < 0.01


def test_method_1_knows_a_model_at_another_size():
    candidates = [block_model(60, FLAT, 1), block_model(90, ASSORTED, 2), block_model(90, FLAT, 3)]
    assert rank([block_model(60, ASSORTED, 0)], candidates, SPECTRAL).order[0] == 1


def test_the_p_value_is_small_only_for_another_model(graspologic):
    example = block_model(25, ASSORTED, 0)
    assert SPECTRAL.p_value(example, block_model(30, ASSORTED, 1)) > 0.05
    assert SPECTRAL.p_value(example, block_model(30, [[0.9, 0.8], [0.8, 0.9]], 1)) < 0.01
    assert SPECTRAL.p_value(edgeless(5), edgeless(6)) > 0.05
    clique = Subgraph.whole(as_graph(np.array(nx.complete_graph(12).edges), 12))
    assert SPECTRAL.p_value(edgeless(10), clique) < 0.01


def test_a_p_value_that_cannot_be_had_says_why(monkeypatch):
    with pytest.raises(InputError, match="at least 4"):
        SPECTRAL.p_value(edgeless(3), edgeless(9))
    with pytest.raises(LimitError):
        SPECTRAL.p_value(edgeless(MAX_TESTED_VERTICES + 1), edgeless(9))
    monkeypatch.setitem(sys.modules, "graspologic.inference", None)
    with pytest.raises(MissingExtraError, match="graspologic"):
        SPECTRAL.p_value(edgeless(9), edgeless(9))


@pytest.mark.parametrize(
    ("delta", "limit"),
    [(SPECTRAL, MAX_SPECTRAL_VERTICES), (MatchingDelta(DeltaSettings()), MAX_MATCHING_VERTICES)],
)
def test_a_block_past_the_limit_is_refused(delta, limit):
    delta.describe(edgeless(limit))
    with pytest.raises(LimitError, match=f"{limit:,}"):
        delta.describe(edgeless(limit + 1))
